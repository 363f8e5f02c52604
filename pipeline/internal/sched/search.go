package sched

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
)

// A search finds the record that a persistent command failed on. The first
// unanswered one is the best guess, but replies may have died in a buffer, so every
// batch that the command had begun to read is a suspect. A trial runs suspects in a
// process of their own, whose input is then ended, and is divided until one record is left.
type search struct {
	*dealer
	misled bool // a guess has been wrong
}

// splitAnswered makes a finished batch of the records in the oldest of w that have
// their replies.
func (s *search) splitAnswered(w *state.Worker) {
	b := w.Batches[0]
	answered := b.Records - b.Owed
	if answered == 0 || !s.KeepsInput() || s.Keyed {
		return
	}
	if rest := s.ledger.Divide(b, answered); rest != nil {
		rest.Worker, rest.Began, rest.Tries = w, s.Now, 0
		rest.Owed, rest.End, rest.Trial = b.Owed, b.End, b.Trial
		w.Batches[0], b.Worker = rest, nil
		s.recovery.Succeed(b, w, 0)
	}
}

// start takes the batches of a process that failed.
func (s *search) start(w *state.Worker, f *effect.Failure, cause retry.Cause, flushes bool) {
	s.splitAnswered(w)
	var suspects []*state.Batch
	for w.Busy() {
		b := s.crew.Retire(w)
		if len(suspects) == 0 || b.End-b.Bytes < w.Command.Consumed {
			suspects = append(suspects, b)
		} else if s.KeepsInput() {
			s.release(b)
		}
	}
	first, others := suspects[0], suspects[1:]
	alone := first.Trial != 0 && len(others) == 0
	searches := !s.Keyed && (cause == retry.TimedOut || cause == retry.CommandFailed && s.KeepGoing)
	switch {
	case first.Records == 0, searches && alone && !s.ledger.Divisible(first):
		s.recovery.Fail(first, f, cause)
	case searches && cause == retry.TimedOut && flushes && s.Automatic(): // it has had its whole time
		s.singleOut(first, others)
		s.recovery.Fail(first, f, cause)
	case searches && cause == retry.CommandFailed && (flushes || !s.misled):
		s.singleOut(first, others)
		first.Guess = true
		s.ledger.Requeue(first)
	case searches && alone:
		s.recovery.Fail(first, f, cause)
	case searches:
		for group := range slices.Chunk(suspects, int(quota.Share(int64(len(suspects)), cause.Parts()))) {
			s.recovery.Isolate(group...)
			for _, b := range group {
				s.ledger.Requeue(b)
			}
		}
	case s.Policy().Allows(s.recovery.Try(first, cause)):
		s.recovery.Retry(first, cause)
		for _, b := range others {
			b.NotBefore = first.NotBefore
			s.release(b)
		}
		if first.Trial = 0; !flushes { // the end of its input will make it answer
			s.recovery.Isolate(suspects...)
		}
	default:
		first, last := first.Whole(), slices.MaxFunc(suspects, state.InputOrder).Whole()
		f.Batch, f.Through = first.Batch, last.Batch
		s.recovery.Halt(first, f)
		for _, b := range others {
			if !s.Keyed && !s.Unanswered && !s.ledger.AfterCutoff(b) { // it was dealt again, after later ones
				s.release(b)
			}
		}
	}
}

// singleOut leaves first one record, to be tried alone, and releases all others.
func (s *search) singleOut(first *state.Batch, others []*state.Batch) {
	if rest := s.ledger.Divide(first, 1); rest != nil {
		s.release(rest)
	}
	for _, b := range others {
		s.release(b)
	}
	s.recovery.Isolate(first)
}

// release lets any process have b.
func (s *search) release(b *state.Batch) {
	b.Trial = 0
	s.ledger.Requeue(b)
}

// nextOf returns a batch of the trial that has not been dealt, if there is one.
func (s *search) nextOf(trial int64) *state.Batch {
	if i := slices.IndexFunc(s.ledger.Redo, func(b *state.Batch) bool { return b.Trial == trial }); trial != 0 && i >= 0 {
		return s.ledger.Redo[i]
	}
	return nil
}

// awaitsTrial reports whether a trial is waiting for a process.
func (s *search) awaitsTrial() bool {
	return slices.ContainsFunc(s.ledger.Redo, func(b *state.Batch) bool { return b.Trial != 0 && !s.ledger.AfterCutoff(b) })
}

// makeWay ends a process for a trial, unless one is about to end anyway.
func (s *search) makeWay() {
	var chosen *state.Worker
	for _, w := range s.crew.Used() {
		if w.Command.Closing || w.Leaving {
			return
		}
		if w.Command.Open {
			chosen = w
		}
	}
	if chosen != nil {
		s.crew.CloseInput(chosen)
	}
}
