package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// deepest is the most batches that wait at a worker.
const deepest = 16

// slotFor returns the slot that should take b, or a fresh batch if b is nil. It
// returns nil if none should yet.
func (e *engine) slotFor(b *batch, now time.Time) *slot {
	candidates := e.slots[:e.width]
	if b == nil {
		if e.RoundRobin {
			candidates = e.pinned()
		}
		if !e.roomToDeal() {
			starved := e.starvedWorker()
			if starved == nil {
				return nil
			}
			if !e.RoundRobin {
				candidates = []*slot{starved.slot}
			}
		}
	}
	// A trial needs a worker with no process, so fresh batches must leave it one.
	alone := b != nil && b.trial != 0
	reserved := b == nil && e.awaitsTrial()

	var best *slot
	starting := 0
	for _, s := range candidates {
		w := s.worker
		if w != nil && !w.ready {
			starting++
		}
		fresh := w == nil || !w.process.open
		switch {
		case s.node.lost, w != nil && !w.available(), alone && !fresh, reserved && fresh:
		case w == nil && e.crowded && starting >= 2*e.cpus: // or none would be ready until all were
		case w == nil || len(w.batches) == 0:
			return s
		case b != nil && e.way != Persistent, !e.takesMore(w, now):
		case best == nil || len(w.batches) < len(best.worker.batches):
			best = s
		}
	}
	if alone {
		e.makeWayForTrial()
	}
	return best
}

// pinned returns the one slot whose turn it is.
func (e *engine) pinned() []*slot {
	for e.slots[e.turn%len(e.slots)].node.lost {
		e.turn++ // the run stops before all are lost
	}
	return e.slots[e.turn%len(e.slots):][:1]
}

// available reports whether w can be given a batch at all.
func (w *worker) available() bool {
	return !w.leaving && !w.process.closing && w.e.recycleRoom(w) > 0
}

// recycleRoom returns how many more records w may be given before a restart.
func (e *engine) recycleRoom(w *worker) int64 {
	switch {
	case e.Recycle == 0:
		return span.Unlimited
	case w == nil:
		return int64(e.Recycle)
	case e.way == Persistent:
		return int64(e.Recycle) - w.process.records
	}
	return int64(e.Recycle) - w.served
}

// takesMore reports whether w, which is at work, should be sent another batch.
func (e *engine) takesMore(w *worker, now time.Time) bool {
	switch {
	case e.filling != nil && e.filling.worker == w:
		return false
	case e.way == Persistent:
		return e.hungry(w, now)
	}
	return !e.announces && len(w.batches) <= e.ahead(w)
}

// ahead returns how many batches should wait at w so that it never idles. Slow
// batches never wait: another worker may be free sooner.
func (e *engine) ahead(w *worker) int {
	if e.Rate > 0 || e.pooled || !e.sizer.sure {
		return 0
	}
	took := e.sizer.startup + time.Duration(e.sizer.cost()*float64(e.usual/e.meanSize)) + 1
	ahead := 0
	if delay := w.slot.node.roundTrip; 30*delay > took {
		if ahead = 1; e.way != Filter || e.sizer.fitted {
			ahead += int(delay / took)
		}
	}
	if (e.way == Persistent || e.way == function) && e.sizer.cost() < float64(time.Millisecond) {
		ahead += 3
	}
	return min(ahead, deepest)
}
