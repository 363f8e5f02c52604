package sched

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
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
func (s *search) splitAnswered(w *worker) {
	b := w.batches[0]
	answered := b.Records - b.owed
	if answered == 0 || !s.KeepsInput() || s.Keyed {
		return
	}
	if rest := s.ledger.divide(b, answered); rest != nil {
		rest.worker, rest.Began, rest.Tries = w, s.now, 0
		rest.owed, rest.end, rest.trial = b.owed, b.end, b.trial
		w.batches[0], b.worker = rest, nil
		s.recovery.succeed(b, w, 0)
	}
}

// start takes the batches of a process that failed.
func (s *search) start(w *worker, f *Failure, cause retry.Cause, flushes bool) {
	s.splitAnswered(w)
	var suspects []*batch
	for w.busy() {
		b := s.crew.retire(w)
		if len(suspects) == 0 || b.end-b.Bytes < w.command.consumed {
			suspects = append(suspects, b)
		} else if s.KeepsInput() {
			s.release(b)
		}
	}
	first, others := suspects[0], suspects[1:]
	alone := first.trial != 0 && len(others) == 0
	searches := !s.Keyed && (cause == retry.TimedOut || cause == retry.CommandFailed && s.KeepGoing)
	switch {
	case first.Records == 0, searches && alone && !s.ledger.divisible(first):
		s.recovery.fail(first, f, cause)
	case searches && cause == retry.TimedOut && flushes && s.automatic(): // it has had its whole time
		s.singleOut(first, others)
		s.recovery.fail(first, f, cause)
	case searches && cause == retry.CommandFailed && (flushes || !s.misled):
		s.singleOut(first, others)
		first.guess = true
		s.ledger.requeue(first)
	case searches && alone:
		s.recovery.fail(first, f, cause)
	case searches:
		for group := range slices.Chunk(suspects, int(quota.Share(int64(len(suspects)), cause.Parts()))) {
			s.recovery.isolate(group...)
			for _, b := range group {
				s.ledger.requeue(b)
			}
		}
	case s.policy().Allows(s.recovery.try(first, cause)):
		s.recovery.retry(first, cause)
		for _, b := range others {
			b.notBefore = first.notBefore
			s.release(b)
		}
		if first.trial = 0; !flushes { // the end of its input will make it answer
			s.recovery.isolate(suspects...)
		}
	default:
		f.Batch, f.Through = first.Batch, suspects[len(suspects)-1].Batch
		s.recovery.halt(first, f)
	}
}

// singleOut leaves first one record, to be tried alone, and releases all others.
func (s *search) singleOut(first *batch, others []*batch) {
	if rest := s.ledger.divide(first, 1); rest != nil {
		s.release(rest)
	}
	for _, b := range others {
		s.release(b)
	}
	s.recovery.isolate(first)
}

// release lets any process have b.
func (s *search) release(b *batch) {
	b.trial = 0
	s.ledger.requeue(b)
}

// nextOf returns a batch of the trial that has not been dealt, if there is one.
func (s *search) nextOf(trial int64) *batch {
	if i := slices.IndexFunc(s.ledger.redo, func(b *batch) bool { return b.trial == trial }); trial != 0 && i >= 0 {
		return s.ledger.redo[i]
	}
	return nil
}

// awaitsTrial reports whether a trial is waiting for a process.
func (s *search) awaitsTrial() bool {
	return slices.ContainsFunc(s.ledger.redo, func(b *batch) bool { return b.trial != 0 && !s.ledger.afterCutoff(b) })
}

// makeWay ends a process for a trial, unless one is about to end anyway.
func (s *search) makeWay() {
	var chosen *worker
	for _, w := range s.crew.used() {
		if w.command.closing || w.leaving {
			return
		}
		if w.command.open {
			chosen = w
		}
	}
	if chosen != nil {
		s.crew.closeInput(chosen)
	}
}

// A doubt is about a command that exited with records unanswered. It may have
// skipped one earlier: then its later replies went to the wrong records, and some
// records only seem unanswered. That shows when the record just before where it
// truly stopped is run again, and gets the reply that was given last.
type doubt struct {
	miscount  *Failure
	lastReply uint32
	unique    bool  // an equal reply would be no coincidence
	end       int64 // where its input ended, if it read all that; else -1

	echoed bool // the latest record so far got that reply
}

// suspectSkip casts doubt on the batches of w, whose command has failed.
func suspectSkip(w *worker, readAll bool) {
	cmd, last := &w.command, w.batches[len(w.batches)-1]
	if cmd.replies == 0 {
		return
	}
	d := &doubt{miscount: miscount(w), lastReply: cmd.lastReply, unique: cmd.unique, end: -1}
	if readAll {
		d.end = last.Before.Bytes + last.Bytes
	}
	for _, b := range w.batches {
		if b.lastReply = 0; b.doubt == nil {
			b.doubt = d
		}
	}
}

// weigh takes the doubted batches in order, and returns a Failure if they prove the doubt.
func (d *doubt) weigh(b *batch) *Failure {
	if d == nil {
		return nil
	}
	proven := d.echoed && d.unique
	if b.failure != nil {
		d.echoed, d.end = false, -1
	} else {
		d.echoed = b.lastReply == d.lastReply
		proven = d.echoed && b.Before.Bytes+b.Bytes == d.end
	}
	if proven {
		return d.miscount
	}
	return nil
}
