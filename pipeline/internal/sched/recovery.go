package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// recovery takes each batch that has left its worker, and decides what becomes of it.
type recovery struct {
	*step
	ledger    *ledger
	crew      *crew
	collector *collector
	sizer     *sizing.Sizer
	backoff   *retry.Backoff

	trials   int64         // so far
	unproven int64         // records that failed while the command was in doubt
	deadline time.Duration // for the batches before the cutoff, if they have one
}

// tried reports a try of b on w.
func (r *recovery) tried(b *batch, w *worker, status int, f *Failure) {
	if !b.probe {
		r.emit(Effect{Kind: Tried, Slot: w.slot, Batch: b.stored(), N: int64(status), Failure: f})
	}
}

// succeed takes a batch that w has run.
func (r *recovery) succeed(b *batch, w *worker, status int) {
	r.tried(b, w, status, nil)
	r.backoff.Succeeded()
	r.collector.commandInDoubt, w.idleDeaths = false, 0
	if b.probe {
		return
	}
	took, counts := r.now-b.Began, &r.collector.counts
	counts.Batches++
	counts.Busy += took
	counts.Slowest = max(counts.Slowest, took-b.blocked)
	w.node.batches++
	w.node.bytes += b.Bytes
	if b.parent == nil {
		r.sizer.Produced(b.Bytes, b.produced)
	}
	r.collector.finish(b)
}

// fail takes a batch that did not succeed: it is tried again, narrowed down, set
// aside, or it ends the run.
func (r *recovery) fail(b *batch, f *Failure, cause retry.Cause) {
	policy, try := r.policy(), r.try(b, cause)
	action := policy.Decide(try)
	f.Batch, f.Through = b.Batch, b.Batch
	switch {
	case r.ledger.afterCutoff(b):
		r.halt(b, f)
	case action == retry.Again:
		r.retry(b, cause)
	case action == retry.Narrow:
		r.narrow(b, cause.Parts())
	case b.probe && policy.Blames(cause):
		r.abort(&Failure{Kind: CommandAtFault, Slot: f.Slot, Records: r.unproven, Last: f})
	case b.probe:
		r.abort(f)
	case action == retry.SetAside && b.Records > 0, r.pooled():
		r.setAside(b, f)
	default:
		if r.Whole && r.KeepGoing {
			f.Advice = SplitInput
		} else if try.Several && policy.Blames(cause) && r.streams() && !r.Whole {
			f.Advice = FindRecord
		}
		r.halt(b, f)
	}
}

func (r *recovery) try(b *batch, cause retry.Cause) retry.Try {
	return retry.Try{Cause: cause, Earlier: b.Tries, Several: r.ledger.divisible(b), Narrowed: b.narrowed}
}

// retry queues b again, after a pause.
func (r *recovery) retry(b *batch, cause retry.Cause) {
	r.collector.counts.Retries++
	if cause != retry.NodeLost {
		// Failures in a search, or of one batch alone, are to be expected.
		if !b.narrowed && len(r.ledger.redo) > 0 {
			r.backoff.Failed(r.now, b.Began, r.sizer.InUse)
		}
		b.notBefore = r.now + r.backoff.Pause(b.Tries)
		b.Tries++
	}
	r.ledger.requeue(b)
}

// narrow queues b again in parts. While the command is in doubt, one record from
// the middle goes alone: those sample the input widely before it is blamed.
func (r *recovery) narrow(b *batch, parts int64) {
	l, size := r.ledger, quota.Share(b.Records, parts)
	b.narrowed, b.Tries = true, 0
	l.stopFilling(b)
	for i := 0; b != nil; i++ {
		records := size
		if i == 1 && r.collector.commandInDoubt {
			records = 1
		}
		rest := l.divide(b, records)
		r.isolate(b)
		l.requeue(b)
		b = rest
	}
}

// isolate has batches run together, in a process of their own. Only a persistent
// command needs telling.
func (r *recovery) isolate(batches ...*batch) {
	r.trials++
	for _, b := range batches {
		b.trial = r.trials
	}
}

// setAside gives up on the records of b, and lets the run go on.
func (r *recovery) setAside(b *batch, f *Failure) {
	if !r.arguments() { // a linter's findings are in its output
		r.ledger.dropOutput(b)
	}
	r.ledger.stopFilling(b)
	b.failure = f
	r.collector.failed(b)
	r.collector.finish(b)
	if !r.collector.commandInDoubt {
		return
	}
	if r.unproven++; r.unproven == suspicious {
		probe := r.ledger.alloc()
		probe.probe = true
		r.isolate(probe)
		r.ledger.requeue(probe)
	}
}

// halt ends the run at b, once the batches before it have been delivered.
func (r *recovery) halt(b *batch, f *Failure) {
	l := r.ledger
	if b.parent != nil {
		b = b.parent
		f.Batch, f.Through = b.Batch, b.Batch
	}
	l.stopFilling(b)
	switch {
	case b == l.cutoff, b.done:
	case l.afterCutoff(b):
		b.failure = f
		r.collector.finish(b)
	default:
		if earlier := l.cutoff; earlier != nil { // it now is like any other that failed after the cutoff
			l.held.memory += r.collector.weight(earlier)
		}
		b.failure, b.done, l.cutoff, l.filling = f, true, b, nil
		r.collector.failed(b)
	}
}

// haltAfterAll ends the run once all that has been dealt is delivered.
func (r *recovery) haltAfterAll(f *Failure) { r.halt(r.ledger.add(), f) }

// stopLaterBatches ends the workers that have nothing before the cutoff to do.
// Jobs are left to finish, since each may be half done with a file.
func (r *recovery) stopLaterBatches() {
	if r.arguments() {
		return
	}
	for _, w := range r.crew.used() {
		wanted := !w.busy()
		for _, b := range w.batches {
			wanted = wanted || !r.ledger.afterCutoff(b)
		}
		if !wanted {
			r.crew.abandon(w)
		}
	}
	if r.deadline > 0 && r.crew.active > 0 && r.due(r.deadline) {
		r.abort(r.ledger.cutoff.failure)
	}
}

// absorbIdleDeath lets the run go on, if it may, after w or its command has died
// with no batch. One that keeps dying is replaced later each time, and then not at all.
func (r *recovery) absorbIdleDeath(w *worker) bool {
	if r.now-w.startedAt > shortLife {
		w.idleDeaths = 0
	}
	if w.idleDeaths++; w.idleDeaths > 1 {
		w.notBefore = r.now + r.backoff.Pause(w.idleDeaths-2)
	}
	return (r.Retries > 0 || r.pooled()) && w.idleDeaths <= max(mostIdleDeaths, r.Retries)
}

// takeBack takes all batches from w, and returns the first. The others never began.
func (r *recovery) takeBack(w *worker) *batch {
	first := r.crew.retire(w)
	for w.busy() {
		if waiting := r.crew.retire(w); r.KeepsInput() {
			r.ledger.requeue(waiting)
		}
	}
	return first
}
