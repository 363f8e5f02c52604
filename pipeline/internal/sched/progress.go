package sched

import (
	"iter"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
)

// An Activity is what a slot is doing.
type Activity int

// The activities.
const (
	Starting  Activity = iota // the worker or, if it is watched, its command has not read yet
	Working                   //
	NoInput                   // waiting for input
	NoReader                  // waiting for the output to be read
	Behind                    // waiting for another worker's batch, or out of work near the end
	Throttled                 // waiting because of Rate, or before a retry
	activities
)

// Progress is how far a run has got, and what holds it back.
type Progress struct {
	state.Counts
	Fraction float64 // of the input; -1 while its size is unknown
	Total    int64   // records; -1 until all have been offered
	InUse    int     // slots
	Doing    [activities]int
	Nodes    []NodeCounts
}

// NodeCounts are one node's part in a run.
type NodeCounts struct {
	Batches, BytesIn int64
	Lost             bool
}

// Progress describes the run at now, and changes nothing.
func (s *Scheduler) Progress(now time.Duration) Progress {
	in := s.in
	p := Progress{Counts: s.collector.Counts, Fraction: -1, Total: -1, InUse: s.sizer.InUse}
	if b := s.ledger.Filling; b != nil && b.Worker != nil && (s.Whole || s.sizer.Slots == 1) { // its end may be far off
		fed := max(b.Bytes-b.Worker.Unsent, 0)
		p.Records, p.BytesIn = p.Records+fed/s.sizer.RecordSize, p.BytesIn+fed
	}
	all := s.Earlier.Bytes + in.Known + in.Offered
	switch {
	case in.EOF && all == 0:
		p.Fraction = 1
	case in.EOF:
		p.Fraction = float64(s.Earlier.Bytes+p.BytesIn) / float64(all)
	case in.Unread >= 0:
		p.Fraction = float64(s.Earlier.Bytes+p.BytesIn) / float64(all+in.Unread)
	}
	if in.EOF {
		p.Total = s.ledger.Dealt.Records + in.Backlog.Records
		for _, m := range in.Marks {
			p.Total += m.Known.Records
		}
	}
	for _, w := range s.inUse() {
		p.Doing[s.activity(w, now)]++
	}
	for _, n := range s.crew.Nodes {
		p.Nodes = append(p.Nodes, NodeCounts{n.Batches, n.Bytes, n.Lost})
	}
	return p
}

func (s *Scheduler) activity(w *state.Worker, now time.Duration) Activity {
	in := s.in
	waitsForInput := in.Backlog.Records == 0 && !in.EOF
	switch {
	case w.Started && !w.Ready, w.Command.Primed, s.Undecided && !w.Busy() && s.crew.Active > 0:
		return Starting
	case !w.Blocked() && (w.Busy() || s.Unanswered && w.Command.Open):
		switch {
		case !s.Watch || !s.Streams():
		case !w.Command.Reading:
			return Starting
		case w.Starved() && waitsForInput && !s.flushes():
			return NoInput
		}
		return Working
	case s.collector.Delivering != nil && (w.Blocked() || !waitsForInput):
		return NoReader
	case waitsForInput:
		return NoInput
	case len(s.ledger.Redo) > 0 || in.Backlog.Records > 0 && now < s.nextAt:
		return Throttled
	case !in.EOF && s.wantsInput():
		return NoInput
	}
	return Behind
}

func (s *Scheduler) flushes() bool {
	stream, ok := s.way.(*stream)
	return ok && stream.flushes
}

// Working returns the batch that the worker in a slot is on, if any.
func (s *Scheduler) Working(slot int) (b effect.Batch, ok bool) {
	if w := s.crew.Slots[slot]; w.Busy() {
		return w.Batches[0].Stored(), true
	}
	return b, false
}

// Undelivered yields the batches that the sink has not had all of, in input order.
func (s *Scheduler) Undelivered() iter.Seq[effect.Batch] {
	return func(yield func(effect.Batch) bool) {
		for b := s.ledger.Head; b != nil && yield(b.Batch); {
			b = b.Next
		}
	}
}
