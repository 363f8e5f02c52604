package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// fill moves input to the newest batch, and seals it when it has enough. Only a
// filter's batch stays open while it waits for input.
func (e *engine) fill(now time.Time) {
	b := e.filling
	if b == nil || b.worker == nil || e.feedBlocked(b.worker) {
		return
	}
	if e.keepsUp(b) {
		e.want = span.Quota{span.Unlimited, e.usual - b.worker.unsent, span.Closely}
	}
	taken, err := e.backlog.Take(e.want, e.pool, e.format)
	e.give(b, taken)
	e.want = e.want.Less(taken)
	switch {
	case err != nil:
		e.stop(err)
	case e.opening != nil:
		e.want.Records = 0 // until steerOpening says otherwise
	case e.full(b, now):
		e.stopFilling(b)
		e.seal(b, now)
	}
}

// full reports whether b, which has taken what it could, should wait for no more.
func (e *engine) full(b *batch, now time.Time) bool {
	switch {
	case e.backlog.Records > 0, e.want.Met(), e.eof, e.way != Filter:
		return true
	case e.whole, e.Batch > 0:
		return false
	}
	paused := e.due(e.latest.Add(max(breath, e.sizer.startup)), now)
	return paused || !e.endless() && e.due(b.began.Add(2*e.sizer.goal()), now)
}

// stopFilling gives b no more input, if it was getting any.
func (e *engine) stopFilling(b *batch) {
	if b == e.filling {
		e.filling, e.opening = nil, nil
	}
}

// keepsUp reports whether b is being written as fast as its input comes. Only
// memory limited its size, and it takes none, so it may as well go on.
func (e *engine) keepsUp(b *batch) bool {
	_, endInSight := e.remaining()
	return e.way == Filter && e.automatic() && !e.endless() && !endInSight && !e.holds && e.opening == nil &&
		b == e.order.head && b.bytes > e.usual/2 && e.usual >= ordinaryBatch/2
}

// give sends records from the backlog to the worker of b.
func (e *engine) give(b *batch, taken span.Queue) {
	e.claim(b, taken)
	for _, s := range taken.Spans {
		if !e.keepsInput {
			b.worker.feed(s.Piece)
			continue
		}
		b.worker.feed(s.Hold())
		if e.pool.Used() > e.MaxMemory/8*7 && e.streams() {
			e.spill(&s)
		}
		b.input.Push(s)
	}
}
