package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Snapshot is how far a job has got, and what holds it back.
type Snapshot struct {
	// Fraction of the input is done. It is -1 while the input's size is unknown.
	Fraction float64
	// Records are done. For a plain file it is an estimate, unless Config.Measure.
	Records int64
	// Batches and Starts count those that have ended.
	BytesIn, BytesOut, Batches, Starts, Retries, Failures int64

	// Workers is how many slots are in use. The next six divide them by what they
	// are doing at this moment.
	Workers   int
	Starting  int // the worker or, with Config.Measure, its command has not read yet
	Working   int
	NoInput   int // waiting for input
	NoReader  int // waiting for the output to be read
	Behind    int // waiting for another worker's batch, or out of work near the end
	Throttled int // waiting because of Rate, or before a retry

	Busy    time.Duration // the sum of the times of the finished batches
	Slowest time.Duration // the longest of them
	Nodes   []NodeCount   // nil for a local run
}

// A NodeCount is one node's part in a job.
type NodeCount struct {
	Name             string
	Workers          int
	Batches, BytesIn int64
	Lost             bool
}

// Snapshot is cheap enough to call every few milliseconds, and after Wait too.
func (j *Job) Snapshot() Snapshot {
	e := j.e
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.tally
	s.Fraction, s.Workers = -1, e.width
	if b := e.filling; b != nil && b.worker != nil && e.endless() { // its end is far off
		fed := max(b.bytes-b.worker.unsent, 0)
		s.Records, s.BytesIn = s.Records+fed/e.meanSize, s.BytesIn+fed
	}
	if all := e.skipped + e.offered; e.eof && all == 0 {
		s.Fraction = 1
	} else if e.eof {
		s.Fraction = float64(e.skipped+s.BytesIn) / float64(all)
	} else if e.unread >= 0 {
		s.Fraction = float64(e.skipped+s.BytesIn) / float64(all+e.unread)
	}
	for _, slot := range e.slots[:e.width] {
		*e.activity(slot.worker, &s)++
	}
	for _, n := range e.nodes {
		if n.remote != nil {
			s.Nodes = append(s.Nodes, NodeCount{n.name, n.workers, n.batches, n.bytes, n.lost})
		}
	}
	return s
}

// activity returns the field of s that counts what w, which may be nil, is doing.
func (e *engine) activity(w *worker, s *Snapshot) *int {
	waitsForInput := e.backlog.Records == 0 && !e.eof
	switch {
	case w != nil && !w.ready:
		return &s.Starting
	case w != nil && !w.blocked && (len(w.batches) > 0 || e.loose && w.process.open):
		switch {
		case !e.measure || !e.streams():
		case w.process.consumed == 0:
			return &s.Starting
		case w.starved() && waitsForInput && (e.way == Filter || !e.pace.flushes):
			return &s.NoInput
		}
		return &s.Working
	case e.opening != nil:
		return &s.Starting
	case e.delivering != nil && (w != nil && w.blocked || !waitsForInput):
		return &s.NoReader
	case waitsForInput:
		return &s.NoInput
	case len(e.redo) > 0 || e.backlog.Records > 0 && time.Now().Before(e.nextAt):
		return &s.Throttled
	case !e.eof && e.wantsInput():
		return &s.NoInput
	}
	return &s.Behind
}

// A Holding is what one worker is working on.
type Holding struct {
	Slot, PID int
	Node      string
	Where     string // as in "in.jsonl lines 1-40"; empty if it is idle
	For       time.Duration
}

// Holdings describes each worker. It may have to count the lines of a file.
func (j *Job) Holdings() []Holding {
	var (
		holdings []Holding
		places   []span.Place
	)
	j.e.do(func() {
		for w := range j.e.workers {
			h, where := Holding{Slot: w.slot.number, PID: w.pid, Node: w.slot.node.name}, span.Place{}
			if len(w.batches) > 0 {
				h.For, where = time.Since(w.batches[0].began), w.batches[0].place
			}
			holdings, places = append(holdings, h), append(places, where)
		}
	})
	for i, where := range places {
		holdings[i].Where = where.String()
	}
	return holdings
}
