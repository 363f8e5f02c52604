package state

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// Recovery takes each batch that has left its worker, and decides what becomes of it.
type Recovery struct {
	*Shared
	Ledger    *Ledger
	Crew      *Crew
	Collector *Collector
	Sizer     *sizing.Sizer
	Backoff   *retry.Backoff

	trials   int64         // so far
	unproven int64         // records that failed while the command was in doubt
	Deadline time.Duration // for the batches before the cutoff, if they have one
}

// Tried reports a try of b on w.
func (r *Recovery) Tried(b *Batch, w *Worker, status int, f *effect.Failure) {
	if !b.probe {
		r.Emit(effect.Effect{Kind: effect.Tried, Slot: w.Slot, Batch: b.Stored(), N: int64(status), Failure: f})
	}
}

// Succeed takes a batch that w has run.
func (r *Recovery) Succeed(b *Batch, w *Worker, status int) {
	r.Tried(b, w, status, nil)
	r.Backoff.Succeeded()
	r.Collector.CommandInDoubt, w.idleDeaths = false, 0
	if b.probe {
		return
	}
	took, counts := r.Now-b.Began, &r.Collector.Counts
	counts.Batches++
	counts.Busy += took
	counts.Slowest = max(counts.Slowest, took-b.Blocked)
	w.Node.Batches++
	w.Node.Bytes += b.Bytes
	if b.Parent == nil {
		r.Sizer.Produced(b.Bytes, b.Produced)
	}
	r.Collector.Finish(b)
}

// Fail takes a batch that did not succeed: it is tried again, narrowed down, set
// aside, or it ends the run.
func (r *Recovery) Fail(b *Batch, f *effect.Failure, cause retry.Cause) {
	policy, try := r.Policy(), r.Try(b, cause)
	action := policy.Decide(try)
	f.Batch, f.Through = b.Batch, b.Batch
	switch {
	case r.Ledger.AfterCutoff(b):
		r.Halt(b, f)
	case action == retry.Again:
		r.Retry(b, cause)
	case action == retry.Narrow:
		r.narrow(b, cause.Parts())
	case b.probe && policy.Blames(cause):
		r.Abort(&effect.Failure{Kind: effect.CommandAtFault, Slot: f.Slot, Records: r.unproven, Last: f})
	case b.probe:
		r.Abort(f)
	case action == retry.SetAside && b.Records > 0, r.Pooled():
		r.setAside(b, f)
	default:
		if r.Whole && r.KeepGoing {
			f.Advice = effect.SplitInput
		} else if try.Several && policy.Blames(cause) && r.Streams() && !r.Whole {
			f.Advice = effect.FindRecord
		}
		r.Halt(b, f)
	}
}

// Try describes a failure of b to the policy.
func (r *Recovery) Try(b *Batch, cause retry.Cause) retry.Try {
	return retry.Try{Cause: cause, Earlier: b.Tries, Several: r.Ledger.Divisible(b), Narrowed: b.Narrowed}
}

// Retry queues b again, after a pause.
func (r *Recovery) Retry(b *Batch, cause retry.Cause) {
	r.Collector.Counts.Retries++
	if cause != retry.NodeLost {
		// Failures in a search, or of one batch alone, are to be expected.
		if !b.Narrowed && len(r.Ledger.Redo) > 0 {
			r.Backoff.Failed(r.Now, b.Began, r.Sizer.InUse)
		}
		b.NotBefore = r.Now + r.Backoff.Pause(b.Tries)
		b.Tries++
	}
	r.Ledger.Requeue(b)
}

// narrow queues b again in parts. While the command is in doubt, one record from
// the middle goes alone: those sample the input widely before it is blamed.
func (r *Recovery) narrow(b *Batch, parts int64) {
	l, size := r.Ledger, quota.Share(b.Records, parts)
	b.Narrowed, b.Tries = true, 0
	l.StopFilling(b)
	for i := 0; b != nil; i++ {
		records := size
		if i == 1 && r.Collector.CommandInDoubt {
			records = 1
		}
		rest := l.Divide(b, records)
		r.Isolate(b)
		l.Requeue(b)
		b = rest
	}
}

// Isolate has batches run together, in a process of their own. Only a persistent
// command needs telling.
func (r *Recovery) Isolate(batches ...*Batch) {
	r.trials++
	for _, b := range batches {
		b.Trial = r.trials
	}
}

// setAside gives up on the records of b, and lets the run go on.
func (r *Recovery) setAside(b *Batch, f *effect.Failure) {
	if !r.Arguments() { // a linter's findings are in its output
		r.Ledger.dropOutput(b)
	}
	r.Ledger.StopFilling(b)
	b.Failure = f
	r.Collector.failed(b)
	r.Collector.Finish(b)
	if !r.Collector.CommandInDoubt {
		return
	}
	if r.unproven++; r.unproven == tuning.Suspicious {
		probe := r.Ledger.Alloc()
		probe.probe = true
		r.Isolate(probe)
		r.Ledger.Requeue(probe)
	}
}

// Halt ends the run at b, which is no share, once the batches before it have been delivered.
func (r *Recovery) Halt(b *Batch, f *effect.Failure) {
	l := r.Ledger
	l.StopFilling(b)
	switch {
	case b == l.Cutoff, b.done:
	case l.AfterCutoff(b):
		b.Failure = f
		r.Collector.Finish(b)
	default:
		if earlier := l.Cutoff; earlier != nil { // it now is like any other that failed after the cutoff
			l.Held.Memory += r.Collector.weight(earlier)
		}
		b.Failure, b.done, l.Cutoff, l.Filling = f, true, b, nil
		r.Collector.failed(b)
	}
}

// HaltAfterAll ends the run once all that has been dealt is delivered.
func (r *Recovery) HaltAfterAll(f *effect.Failure) { r.Halt(r.Ledger.Add(), f) }

// StopLaterBatches ends the workers that have nothing before the cutoff to do.
// Jobs are left to finish, since each may be half done with a file.
func (r *Recovery) StopLaterBatches() {
	if r.Arguments() {
		return
	}
	for _, w := range r.Crew.Used() {
		wanted := !w.Busy()
		for _, b := range w.Batches {
			wanted = wanted || !r.Ledger.AfterCutoff(b)
		}
		if !wanted {
			r.Crew.Abandon(w)
		}
	}
	if r.Deadline > 0 && r.Crew.Active > 0 && r.Due(r.Deadline) {
		r.Abort(r.Ledger.Cutoff.Failure)
	}
}

// AbsorbIdleDeath lets the run go on, if it may, after w or its command has died
// with no batch. One that keeps dying is replaced later each time, and then not at all.
func (r *Recovery) AbsorbIdleDeath(w *Worker) bool {
	if r.Now-w.startedAt > tuning.ShortLife {
		w.idleDeaths = 0
	}
	if w.idleDeaths++; w.idleDeaths > 1 {
		w.NotBefore = r.Now + r.Backoff.Pause(w.idleDeaths-2)
	}
	return (r.Retries > 0 || r.Pooled()) && w.idleDeaths <= max(tuning.MostIdleDeaths, r.Retries)
}

// TakeBack takes all batches from w, and returns the first. The others never began.
func (r *Recovery) TakeBack(w *Worker) *Batch {
	first := r.Crew.Retire(w)
	for w.Busy() {
		if waiting := r.Crew.Retire(w); r.KeepsInput() {
			r.Ledger.Requeue(waiting)
		}
	}
	return first
}
