package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
)

// This file says what becomes of a filter's batch once its command has ended, stalled or been lost.

// ended acts on the exit of the command of the oldest batch of w.
func (f *filter) ended(w *state.Worker, exit *event.Exit) {
	b, ok := w.Batches[0], exit.Err == nil
	open := b == f.ledger.Filling
	mayBeWhole := f.Whole || f.Undecided && exit.Consumed > 0
	if open && (!f.Automatic() && (ok || f.Narrows()) || ok && mayBeWhole && f.Breaks) {
		f.early = new(*exit) // the batch still takes its records, so that the next starts where it should
		if f.skipRest(); f.Undecided && f.Automatic() {
			f.await(f.skipRest)
		}
		return
	}
	if open {
		f.crew.CloseInput(w)
	}
	f.judge(b, w, *exit, f.took(f.crew.Retire(w), w, exit))
}

// skipRest spares the producer what is left of a section whose only command has succeeded.
func (f *filter) skipRest() {
	if f.Whole && f.early != nil && f.early.Err == nil {
		f.in.SkipToBreak()
	}
}

// judge decides whether b, which has left w, succeeded.
func (f *filter) judge(b *state.Batch, w *state.Worker, exit event.Exit, took time.Duration) {
	open := b == f.ledger.Filling
	unread := f.ReadsAll && !f.Whole && b.Records > 0 && (open || exit.Consumed < b.Bytes)
	switch {
	case exit.Err != nil:
		failure := failureOf(w, &exit)
		f.recovery.Tried(b, w, exit.Status, failure)
		f.fail(b, failure, causeOf(&exit))
	case unread && f.Undecided && exit.Consumed > 0: // like head, it may need no more
		held := exit // so that only this case allocates
		f.await(func() { f.judge(b, w, held, took) })
	case unread:
		failure := &effect.Failure{Kind: effect.Unread, Slot: w.Slot, Batch: b.Batch, Through: b.Batch}
		f.recovery.Tried(b, w, exit.Status, failure)
		f.recovery.Halt(b, failure)
	default:
		if f.ledger.StopFilling(b); open && f.Whole {
			f.in.Refuse()
		}
		if sample := (sizing.Sample{Records: b.Records, Took: took}); f.Local() && f.Timeout == 0 {
			f.sizer.Weigh(f.Now, sample, exit.CPU, f.crew.Active+1, exit.Crowding)
		} else {
			f.sizer.Observe(sample)
		}
		f.risk.Passed(b.Records)
		f.recovery.Succeed(b, w, exit.Status)
	}
}

// await goes on once the question whether the input may be split is settled. Whatever
// the answer, a first command that has stopped by itself has done just what it would alone.
func (f *filter) await(then func()) {
	f.decided, f.stopped = then, f.Automatic()
	f.ask()
}

// fail takes a batch that failed. What may be done about it can depend on whether
// it may be split.
func (f *filter) fail(b *state.Batch, failure *effect.Failure, cause retry.Cause) {
	if f.Undecided && f.Reruns() && b.Records > 0 {
		f.decided = func() { f.fail(b, failure, cause) }
		f.ask()
		return
	}
	if f.Automatic() && !f.Whole && b.Records%f.ledger.Stride == 0 {
		f.ledger.StopFilling(b)
	}
	if f.Retries > 0 && cause == retry.CommandFailed && !b.Narrowed {
		f.risk.Failed()
	}
	f.recovery.Fail(b, failure, cause)
}

func (f *filter) silent(w *state.Worker, quiet time.Duration) bool {
	if w.Busy() && (w.Starved() || f.early != nil) && w.Batches[0] == f.ledger.Filling { // it is waiting for us
		w.Quiet = 0
		return false
	}
	return f.overdue(w, quiet)
}

func (f *filter) lose(w *state.Worker, failure *effect.Failure, cause retry.Cause) {
	if slices.Contains(w.Batches, f.ledger.Filling) {
		f.early = nil
	}
	f.fail(f.recovery.TakeBack(w), failure, cause)
}
