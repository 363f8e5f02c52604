package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// The supervisor looks after workers that start, stall and die.
type supervisor struct {
	*dealer
	way way

	dealing   bool // the workers that had to be ready are
	suspended bool
	nextTick  time.Duration
}

func (s *supervisor) handle(w *state.Worker, e *event.Event) {
	switch e.Kind {
	case event.Suspended:
		s.suspended = e.Flag
	case event.Ready:
		s.crew.Readied(w)
		for _, b := range w.Batches {
			if b.Began = s.Now; !s.keeps(b) && !s.Keyed {
				s.About(effect.DropInput, b)
			}
		}
	case event.Gone:
		if e.Loss != event.Dismissed && !w.Abandoned {
			s.lost(w, e)
		}
		s.crew.Abandon(w)
	case event.Vacated:
		s.crew.Vacate(w)
	}
}

func (s *supervisor) advance() {
	if s.UpFront && s.ledger.Cutoff == nil {
		for _, w := range s.crew.Slots {
			if !w.Started && w.Usable() && s.Due(w.NotBefore) {
				s.crew.Start(w)
			}
		}
	}
	if !s.dealing && (!s.UpFront || !slices.ContainsFunc(s.crew.Slots, func(w *state.Worker) bool { return w.Usable() && !w.Ready })) {
		s.dealing = true
		s.Emit(effect.Effect{Kind: effect.Dealing})
	}
	if tick := s.tick(); tick > 0 && s.Due(s.nextTick) {
		s.nextTick = s.Now + tick
		s.Due(s.nextTick)
		s.watch(tick)
	}
}

// lost acts on a worker that went without being told to.
func (s *supervisor) lost(w *state.Worker, e *event.Event) {
	f, cause := &effect.Failure{Err: e.Err, Slot: w.Slot}, retry.WorkerLost
	switch e.Loss {
	case event.NoResources:
		s.shrink(w, f)
		return
	case event.NodeLost:
		if cause, w.Node.Lost = retry.NodeLost, true; !slices.ContainsFunc(s.crew.Slots, (*state.Worker).Usable) {
			s.Abort(f)
		}
	case event.Died:
		if !w.Ready {
			w.FalseStarts++
		}
	}
	if s.Retries == 0 && s.Way != config.Function {
		f.Advice = effect.Retry
	}
	switch {
	case w.FalseStarts > s.Retries: // or it might be replaced for ever
		s.Abort(f)
	case w.Busy():
		s.fail(w, int(e.N), f, cause)
		if b := s.ledger.Cutoff; b != nil && b.Failure == f && cause == retry.WorkerLost && s.Streams() {
			s.recovery.Deadline = s.Now + tuning.LossGrace
		}
	case !s.recovery.AbsorbIdleDeath(w):
		s.Abort(f)
	}
}

// shrink goes on without the slot of w, which could get no worker, if others can.
func (s *supervisor) shrink(w *state.Worker, f *effect.Failure) {
	w.Closed = true
	others := slices.DeleteFunc(slices.Clone(s.crew.Used()), func(w *state.Worker) bool { return !w.Usable() || !w.Started })
	if len(others) == 0 || s.Keyed && s.dealing {
		s.Abort(f)
		return
	}
	if !s.crew.Shrunk {
		// Files and pipes need descriptors too. A worker that is not ready may yet fail to start.
		if ready := slices.DeleteFunc(others, func(w *state.Worker) bool { return !w.Ready }); len(ready) > 2 {
			ready[len(ready)-1].Closed = true
		}
		s.crew.Shrunk, f.Kind = true, effect.FewerWorkers
		s.Emit(effect.Effect{Kind: effect.Notice, Failure: f})
	}
	for _, unused := range s.crew.Slots[s.crew.Reached:] {
		unused.Closed = true
	}
	for w.Busy() {
		s.ledger.Requeue(s.crew.Retire(w))
	}
}

// fail abandons w, and fails what it was working on.
func (s *supervisor) fail(w *state.Worker, status int, f *effect.Failure, cause retry.Cause) {
	s.recovery.Tried(w.Batches[0], w, status, f)
	s.way.lose(w, f, cause)
	s.crew.Abandon(w)
}

// tick returns how often to look for commands that are stuck, or 0 for never.
func (s *supervisor) tick() time.Duration {
	if s.Timeout == 0 && s.InitTimeout == 0 && s.Way != config.Persistent {
		return 0
	}
	limit := min(cmp.Or(s.Timeout, s.InitTimeout, time.Hour), cmp.Or(s.InitTimeout, time.Hour))
	return min(max(limit/tuning.TicksPerLimit, tuning.ShortestTick), tuning.LongestTick)
}

// watch counts a tick against each worker that should be making progress. It
// counts ticks, not the clock, so that time spent suspended is not held against them.
func (s *supervisor) watch(tick time.Duration) {
	for _, w := range s.crew.Used() {
		expected := !w.Ready || w.Busy() || w.Command.Closing
		if !w.Started || w.Leaving || !expected || w.Blocked() || w.Ready && w.InHook || s.suspended {
			continue
		}
		quiet := w.Quiet // the first tick may have been a short one
		w.Quiet += tick
		switch {
		case !w.Ready:
			if s.InitTimeout > 0 && quiet >= s.InitTimeout {
				s.Abort(&effect.Failure{Kind: effect.NotReady, Slot: w.Slot, Limit: s.InitTimeout})
			}
		case !s.way.silent(w, quiet):
		case w.Busy():
			s.fail(w, 0, &effect.Failure{Kind: effect.TimedOut, Slot: w.Slot, Limit: s.timeLimit(w.Batches[0])}, retry.TimedOut)
		default:
			s.recovery.HaltAfterAll(&effect.Failure{Kind: effect.NotExiting, Slot: w.Slot, Limit: s.Timeout})
			s.crew.Abandon(w)
		}
	}
}
