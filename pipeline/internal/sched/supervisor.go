package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/retry"
)

// The supervisor looks after workers that start, stall and die.
type supervisor struct {
	*dealer
	way way

	dealing   bool // the workers that had to be ready are
	suspended bool
	nextTick  time.Duration
}

func (s *supervisor) handle(w *worker, e *Event) {
	switch e.Kind {
	case Suspended:
		s.suspended = e.Flag
	case Ready:
		w.ready, w.falseStarts = true, 0
		s.crew.progressed(w)
		for _, b := range w.batches {
			if b.Began = s.now; !s.KeepsInput() && !s.Keyed {
				s.about(DropInput, b)
			}
		}
	case Gone:
		if e.Loss != Dismissed && !w.abandoned {
			s.lost(w, e)
		}
		s.crew.abandon(w)
	case Vacated:
		w.life = life{}
	}
}

func (s *supervisor) advance() {
	if s.UpFront && s.ledger.cutoff == nil {
		for _, w := range s.crew.slots {
			if !w.started && w.usable() && s.due(w.notBefore) {
				s.crew.start(w)
			}
		}
	}
	if !s.dealing && (!s.UpFront || !slices.ContainsFunc(s.crew.slots, func(w *worker) bool { return w.usable() && !w.ready })) {
		s.dealing = true
		s.emit(Effect{Kind: Dealing})
	}
	if tick := s.tick(); tick > 0 && s.due(s.nextTick) {
		s.nextTick = s.now + tick
		s.due(s.nextTick)
		s.watch(tick)
	}
}

// lost acts on a worker that went without being told to.
func (s *supervisor) lost(w *worker, e *Event) {
	f, cause := &Failure{Err: e.Err, Slot: w.slot}, retry.WorkerLost
	switch e.Loss {
	case NoResources:
		s.shrink(w, f)
		return
	case NodeLost:
		if cause, w.node.lost = retry.NodeLost, true; !slices.ContainsFunc(s.crew.slots, (*worker).usable) {
			s.abort(f)
		}
	case Died:
		if !w.ready {
			w.falseStarts++
		}
	}
	if s.Retries == 0 && s.Way != Function {
		f.Advice = Retry
	}
	switch {
	case w.falseStarts > s.Retries: // or it might be replaced for ever
		s.abort(f)
	case w.busy():
		s.fail(w, int(e.N), f, cause)
		if b := s.ledger.cutoff; b != nil && b.failure == f && cause == retry.WorkerLost && s.streams() {
			s.recovery.deadline = s.now + lossGrace
		}
	case !s.recovery.absorbIdleDeath(w):
		s.abort(f)
	}
}

// shrink goes on without the slot of w, which could get no worker, if others can.
func (s *supervisor) shrink(w *worker, f *Failure) {
	w.closed = true
	others := slices.DeleteFunc(slices.Clone(s.crew.used()), func(w *worker) bool { return !w.usable() || !w.started })
	if len(others) == 0 || s.Keyed {
		s.abort(f)
		return
	}
	if !s.crew.shrunk {
		if len(others) > 2 { // files and pipes need descriptors too
			others[len(others)-1].closed = true
		}
		s.crew.shrunk, f.Kind = true, FewerWorkers
		s.emit(Effect{Kind: Notice, Failure: f})
	}
	for _, unused := range s.crew.slots[s.crew.reached:] {
		unused.closed = true
	}
	for w.busy() {
		s.ledger.requeue(s.crew.retire(w))
	}
}

// fail abandons w, and fails what it was working on.
func (s *supervisor) fail(w *worker, status int, f *Failure, cause retry.Cause) {
	s.recovery.tried(w.batches[0], w, status, f)
	s.way.lose(w, f, cause)
	s.crew.abandon(w)
}

// tick returns how often to look for commands that are stuck, or 0 for never.
func (s *supervisor) tick() time.Duration {
	if s.Timeout == 0 && s.InitTimeout == 0 && s.Way != Persistent {
		return 0
	}
	limit := min(cmp.Or(s.Timeout, s.InitTimeout, time.Hour), cmp.Or(s.InitTimeout, time.Hour))
	return min(max(limit/ticksPerLimit, shortestTick), longestTick)
}

// watch counts a tick against each worker that should be making progress. It
// counts ticks, not the clock, so that time spent suspended is not held against them.
func (s *supervisor) watch(tick time.Duration) {
	for _, w := range s.crew.used() {
		expected := !w.ready || w.busy() || w.command.closing
		if !w.started || w.leaving || !expected || w.blocked() || w.ready && w.inHook || s.suspended {
			continue
		}
		quiet := w.quiet // the first tick may have been a short one
		w.quiet += tick
		switch {
		case !w.ready:
			if s.InitTimeout > 0 && quiet >= s.InitTimeout {
				s.abort(&Failure{Kind: NotReady, Slot: w.slot, Limit: s.InitTimeout})
			}
		case !s.way.silent(w, quiet):
		case w.busy():
			s.fail(w, 0, &Failure{Kind: TimedOut, Slot: w.slot, Limit: s.timeLimit(w.batches[0])}, retry.TimedOut)
		default:
			s.recovery.haltAfterAll(&Failure{Kind: NotExiting, Slot: w.slot, Limit: s.Timeout})
			s.crew.abandon(w)
		}
	}
}
