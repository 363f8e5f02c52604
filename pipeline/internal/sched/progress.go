package sched

import (
	"iter"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// Counts are what has been done. Batches and Starts count those that have ended.
type Counts struct {
	Records, BytesIn, BytesOut, Batches, Starts, Retries, Failures int64

	Recalled      quota.Size    // of Records and BytesIn, what was Known
	Busy, Slowest time.Duration // the sum of the times of the batches, and the longest
}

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
	Counts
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
	p := Progress{Counts: s.collector.counts, Fraction: -1, Total: -1, InUse: s.sizer.InUse}
	if b := s.ledger.filling; b != nil && b.worker != nil && (s.Whole || s.sizer.Slots == 1) { // its end may be far off
		fed := max(b.Bytes-b.worker.unsent, 0)
		p.Records, p.BytesIn = p.Records+fed/s.sizer.RecordSize, p.BytesIn+fed
	}
	all := s.Earlier.Bytes + in.known + in.offered
	switch {
	case in.eof && all == 0:
		p.Fraction = 1
	case in.eof:
		p.Fraction = float64(s.Earlier.Bytes+p.BytesIn) / float64(all)
	case in.unread >= 0:
		p.Fraction = float64(s.Earlier.Bytes+p.BytesIn) / float64(all+in.unread)
	}
	if in.eof {
		p.Total = s.ledger.dealt.Records + in.backlog.Records
		for _, m := range in.marks {
			p.Total += m.known.Records
		}
	}
	for _, w := range s.inUse() {
		p.Doing[s.activity(w, now)]++
	}
	for _, n := range s.crew.nodes {
		p.Nodes = append(p.Nodes, NodeCounts{n.batches, n.bytes, n.lost})
	}
	return p
}

func (s *Scheduler) activity(w *worker, now time.Duration) Activity {
	in := s.in
	waitsForInput := in.backlog.Records == 0 && !in.eof
	switch {
	case w.started && !w.ready, w.command.primed, s.Undecided && !w.busy() && s.crew.active > 0:
		return Starting
	case !w.blocked() && (w.busy() || s.Unanswered && w.command.open):
		switch {
		case !s.Watch || !s.streams():
		case !w.command.reading:
			return Starting
		case w.starved() && waitsForInput && !s.flushes():
			return NoInput
		}
		return Working
	case s.collector.delivering != nil && (w.blocked() || !waitsForInput):
		return NoReader
	case waitsForInput:
		return NoInput
	case len(s.ledger.redo) > 0 || in.backlog.Records > 0 && now < s.nextAt:
		return Throttled
	case !in.eof && s.wantsInput():
		return NoInput
	}
	return Behind
}

func (s *Scheduler) flushes() bool {
	stream, ok := s.way.(*stream)
	return ok && stream.flushes
}

// Working returns the batch that the worker in a slot is on, if any.
func (s *Scheduler) Working(slot int) (b Batch, ok bool) {
	if w := s.crew.slots[slot]; w.busy() {
		return w.batches[0].stored(), true
	}
	return b, false
}

// Undelivered yields the batches that the sink has not had all of, in input order.
func (s *Scheduler) Undelivered() iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		for b := s.ledger.head; b != nil && yield(b.Batch); {
			b = b.next
		}
	}
}
