package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// jobs is the way to run in which a worker gets a whole batch, takes its records
// one after another, and says how far it got: as arguments, or in a Go function.
type jobs struct{ *dealer }

func (j *jobs) deal() bool {
	if j.widen(); !j.permitted() {
		return false
	}
	if b := j.nextRedo(); b != nil {
		if w := j.pick(j.inUse(), notBusy); w != nil {
			j.begin(b, w)
			j.refeed(b, w)
			j.end(b)
			return true
		}
	}
	if j.passMark(false) {
		return true
	}
	if !j.hasFresh() || !j.memory.roomToDeal() {
		return false
	}
	w := j.pick(j.inTurn(), j.takesMore)
	if w == nil || !j.worthDealing() {
		return false
	}
	q := j.limited(j.quota(w), w)
	b := j.fresh()
	taken := j.take(b, q)
	j.begin(b, w)
	j.feed(b, taken)
	j.end(b)
	return true
}

func (j *jobs) begin(b *batch, w *worker) {
	number := b.Number
	if j.Way == Each {
		number = b.Before.Records + 1
	}
	j.crew.assign(b, w)
	j.crew.open(w, number, false)
}

func (j *jobs) end(b *batch) {
	j.seal(b)
	j.crew.closeInput(b.worker)
}

// worthDealing reports whether the backlog should go out now, or wait for more.
func (j *jobs) worthDealing() bool {
	switch {
	case j.in.shortOfBatch():
		return false
	case j.Whole: // one command line after another, each as long as can be
		return j.crew.active == 0 && len(j.ledger.redo) == 0 && (j.in.cutOff() || !j.in.wants(j.readAhead()))
	}
	return j.Way != Many || j.Batch > 0 || j.in.cutOff() || !j.in.wants(j.readAhead()) || j.in.paused()
}

func (j *jobs) quota(w *worker) quota.Quota {
	switch q, chosen := j.chosen(); {
	case j.OneByOne, j.Way == Each && (j.Retries > 0 || j.Timeout > 0 || j.BatchHooks):
		j.sizer.Fixed(quota.Records(1))
		return quota.Records(1)
	case j.pooled():
		return j.Pool
	case j.Whole:
		return quota.Records(quota.Unlimited)
	case chosen:
		return q
	case j.Way == Many:
		return j.sizer.ForCommandLine(j.outlook(w, 0, waitingRecords))
	}
	return j.sizer.ForMessage(j.outlook(w, 0, waitingRecords))
}

func (j *jobs) readAhead() int64 {
	switch {
	case j.pooled():
		return quota.Unlimited
	case j.Way == Many:
		return 2 * sizing.CommandLine * int64(min(j.sizer.InUse, j.CPUs))
	}
	return j.in.usualAhead()
}

func (j *jobs) handle(w *worker, e *Event) {
	switch e.Kind {
	case Printed:
		j.ledger.keep(w.batches[0], w, quota.Size{Bytes: e.Bytes})
	case Ended:
		j.ended(w, &e.Exit)
	}
}

// ended divides a batch into the records that are done, those that failed, and
// those that were not tried.
func (j *jobs) ended(w *worker, exit *Exit) {
	b := j.crew.retire(w)
	began, took := b.Began, j.took(b, w, exit)
	if j.crew.recycleRoom(w) <= 0 {
		j.crew.dismiss(w)
	}
	if done := b; exit.Done > 0 {
		b = j.ledger.divide(done, exit.Done)
		j.sizer.Observe(sizing.Sample{Records: done.Records, Took: took})
		status := exit.Status
		if exit.Err != nil {
			status = 0
		}
		j.recovery.succeed(done, w, status)
	}
	if failed := b; failed != nil && exit.Err != nil {
		b, failed.Began = j.ledger.divide(failed, max(exit.Failed, 1)), began
		f := exit.failure(w)
		j.recovery.tried(failed, w, exit.Status, f)
		j.recovery.fail(failed, f, exit.cause())
	}
	if b != nil {
		j.ledger.requeue(b)
	}
}

func (j *jobs) silent(w *worker, quiet time.Duration) bool { return j.overdue(w, quiet) }

func (j *jobs) lose(w *worker, f *Failure, cause retry.Cause) {
	j.recovery.fail(j.recovery.takeBack(w), f, cause)
}
