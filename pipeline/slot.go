package pipeline

import (
	"slices"
	"syscall"
)

// A slot is a place for one worker at a time.
type slot struct {
	number int // from 1
	local  int // from 0, on its node
	node   *node
	worker *worker // nil until needed, and again once it is gone

	falseStarts int // workers in a row that died before they were ready
}

// begin makes the slots, and starts the workers that must be ready before any
// record is dealt. It takes the lock itself.
func (e *engine) begin() {
	e.do(func() {
		if e.phase != planning || e.over {
			return
		}
		// The nodes take turns, so that a short input reaches all of them.
		for local, more := 0, true; more; local++ {
			more = false
			for _, n := range e.nodes {
				if local < n.workers {
					e.slots, more = append(e.slots, &slot{number: len(e.slots) + 1, local: local, node: n}), true
				}
			}
		}
		e.phase, e.width = warming, e.firstWidth(len(e.slots))
		if e.upFront {
			for _, s := range e.slots {
				e.workerIn(s)
			}
		}
		if e.Timeout > 0 || e.way == Persistent {
			e.running.Go(e.watch)
		}
		e.startDealingIfReady()
	})
}

func (e *engine) startDealingIfReady() {
	waiting := func(s *slot) bool { return !s.node.lost && (s.worker == nil || !s.worker.ready) }
	if e.phase == warming && (!e.upFront || !slices.ContainsFunc(e.slots, waiting)) {
		e.phase = dealing
		close(e.allReady)
	}
}

// workerIn returns the worker in s, and starts one if there is none. Batches may
// be queued for it at once.
func (e *engine) workerIn(s *slot) *worker {
	if s.worker == nil {
		w := &worker{e: e, slot: s}
		w.hasMail.L = &e.mu
		s.worker, e.reached = w, max(e.reached, s.number)
		if e.over { // the stop has passed it by
			w.abandon(syscall.SIGTERM)
		}
		e.running.Go(w.live)
	}
	return s.worker
}

// workers yields the workers that exist.
func (e *engine) workers(yield func(*worker) bool) {
	for _, s := range e.slots[:e.reached] {
		if s.worker != nil && !yield(s.worker) {
			return
		}
	}
}
