package pipeline

import (
	"slices"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// dealer is the engine's view of what goes out to the workers.
type dealer struct {
	resumed      bool // an earlier run did some of the input
	sawKey       bool // some record has had a value for the key
	ranOnNothing bool // the command has been started for an empty input

	order   order
	dealt   total
	turn    int        // fresh batches so far, for RoundRobin
	active  int        // batches that are with a worker
	redo    []*batch   // by offset
	filling *batch     // the newest, while it still takes input
	want    span.Quota // how much more
	opening *opening
	opened  bool
	nextAt  time.Time // when Rate allows the next batch

	sizer   sizer
	swell   float64 // bytes of result for each of input
	usual   int64   // bytes in a batch that is far from the end of the input
	width   int     // slots in use; see widen
	widenAt time.Time
	reached int // slots that have ever had a worker
	pace    pace
}

// deal gives out as much work as the workers will take.
func (e *engine) deal(now time.Time) {
	e.widen(now)
	if e.opening != nil {
		e.steerOpening(now)
	}
	for progress := true; progress && !e.over; {
		e.fill(now) // this may end the run too
		progress = !e.over && e.due(e.nextAt, now) && (e.dealRedo(now) || e.dealFresh(now))
	}
	if e.cutoff != nil || e.eof && e.backlog.Records == 0 && !e.owesEmptyRun() {
		e.windDown()
	}
	if e.cutoff != nil {
		e.stopLaterBatches()
	}
}

// windDown acts on there being nothing fresh to deal. Commands get the end of their
// input, and the idle ones of a crowd of workers exit while the others work.
func (e *engine) windDown() {
	for w := range e.workers {
		switch {
		case w.process.open && (e.filling == nil || e.filling.worker != w):
			w.closeInput()
		case e.crowded && !e.upFront && len(e.redo) == 0 && w.ready && w.idle():
			w.dismiss()
		}
	}
}

// dealRedo gives a batch that is waiting for another try to a worker.
func (e *engine) dealRedo(now time.Time) bool {
	b := e.nextRedo(now)
	if b == nil {
		return false
	}
	s := e.slotFor(b, now)
	if s == nil {
		return false
	}
	var together []*batch
	e.redo = slices.DeleteFunc(e.redo, func(other *batch) bool {
		if other == b || b.trial != 0 && other.trial == b.trial {
			together = append(together, other)
			return true
		}
		return false
	})
	for _, b := range together {
		e.assign(b, s, now)
		for _, part := range b.input.Spans {
			b.worker.feed(part.Hold())
		}
		if b != e.filling {
			e.seal(b, now)
		}
	}
	if b.trial != 0 {
		s.worker.closeInput()
	}
	return true
}

// dealFresh starts a new batch.
func (e *engine) dealFresh(now time.Time) bool {
	if e.filling != nil || e.cutoff != nil || e.backlog.Records == 0 && !e.owesEmptyRun() {
		return false
	}
	empty := e.backlog.Records == 0
	switch {
	case e.header.needsProbe && (!empty || e.way == Persistent):
		return e.dealProbe(now)
	case e.header.probing && e.Retries > 0: // results wait for the probe, whose next try needs a worker
		return false
	case empty && e.way == Persistent:
		return e.runOnNothing(now)
	case e.keyOf != nil:
		return e.dealByKey(now)
	}
	s := e.slotFor(nil, now)
	if s == nil || !e.worthDealing(now) {
		return false
	}
	opening := e.shouldOpen()
	e.want = e.quota(s, 0, now)
	e.filling = e.newBatch()
	e.turn, e.ranOnNothing = e.turn+1, empty
	if opening {
		e.open()
	}
	e.assign(e.filling, s, now)
	if opening {
		e.prime()
	}
	return true
}

// owesEmptyRun reports whether the input was empty, and the command has yet to
// run on it once, as it would alone.
func (e *engine) owesEmptyRun() bool {
	return e.eof && e.offered == 0 && !e.ranOnNothing && e.inputErr == nil && !e.resumed && e.streams()
}

// assign makes b the newest batch of the worker in s, which it starts if need be.
func (e *engine) assign(b *batch, s *slot, now time.Time) {
	w := e.workerIn(s)
	b.worker, b.began, b.blocked = w, now, 0
	if w.process.primed {
		b.began, w.process.primed = now.Add(-e.sizer.startup), false
	}
	if len(w.batches) == 0 {
		w.heard, w.quiet = now, 0
	}
	w.batches = append(w.batches, b)
	e.active++
	w.announce(b)
	if !w.process.open {
		w.begin(protocol.Begin{Number: b.jobNumber(e.way), Watch: e.watches()})
	}
	if e.way == Filter && len(e.inputHeader) > 0 && !e.plan.RepeatsHeader && b.offset <= 0 {
		w.feed(buffer.Static(e.inputHeader))
	}
}

// jobNumber is {#} for the first command of b.
func (b *batch) jobNumber(way Way) int64 {
	if way == Each {
		return b.first + 1
	}
	return b.number
}

func (e *engine) watches() bool {
	return e.way == Persistent || e.way == Filter && (e.opening != nil || e.Timeout > 0 || e.measure)
}

// seal says that b has all of its records.
func (e *engine) seal(b *batch, now time.Time) {
	w := b.worker
	if e.Rate > 0 {
		// A timer that fires late may be made up for, but idle time may not.
		from := now.Add(-2 * time.Millisecond)
		if e.nextAt.After(from) {
			from = e.nextAt
		}
		e.nextAt = from.Add(time.Duration(float64(b.records) / e.Rate * float64(time.Second)))
	}
	w.process.records += b.records
	w.served += b.records
	b.owed, b.end = b.records, w.process.given
	if e.way != Persistent || b.trial == 0 && e.Recycle > 0 && w.process.records >= int64(e.Recycle) {
		w.closeInput()
	}
	if status := w.endedEarly; status != nil {
		w.endedEarly = nil
		e.batchEnded(w, *status)
		w.stripper = stripper{}
	}
}

// retire takes the oldest batch from its worker.
func (w *worker) retire() *batch {
	b := w.batches[0]
	w.batches, b.worker = slices.Delete(w.batches, 0, 1), nil
	w.e.active--
	w.heard, w.quiet = time.Now(), 0
	if len(w.batches) > 0 && w.batches[0].began.Before(w.heard) {
		w.batches[0].began = w.heard
	}
	return b
}
