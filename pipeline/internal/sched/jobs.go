package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// jobs is the way to run in which a worker gets a whole batch, takes its records
// one after another, and says how far it got: as arguments, or in a Go function.
type jobs struct{ *dealer }

func (j *jobs) deal() bool {
	if j.widen(); !j.permitted() || j.InTurn && j.crew.Active > 0 {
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
	if !j.hasFresh() || !j.memory.RoomToDeal() {
		return false
	}
	w := j.pickFresh(j.inTurn(), j.takesMore)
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

func (j *jobs) begin(b *state.Batch, w *state.Worker) {
	number := b.Number
	if j.Way == config.Each {
		number = b.Before.Records + 1
	}
	j.crew.Assign(b, w)
	j.crew.Open(w, number, false)
}

func (j *jobs) end(b *state.Batch) {
	j.seal(b)
	j.crew.CloseInput(b.Worker)
}

// fillsCommandLines reports whether one command runs after another, each with as many records as fit.
func (j *jobs) fillsCommandLines() bool { return j.Whole || j.InTurn && j.Way == config.Many }

// worthDealing reports whether the backlog should go out now, or wait for more.
func (j *jobs) worthDealing() bool {
	switch {
	case j.in.ShortOfBatch():
		return false
	case j.fillsCommandLines():
		return j.crew.Active == 0 && len(j.ledger.Redo) == 0 && (j.in.CutOff() || !j.in.Wants(j.readAhead()))
	}
	return j.Way != config.Many || j.Batch > 0 || j.in.CutOff() || !j.in.Wants(j.readAhead()) || j.in.Paused()
}

func (j *jobs) quota(w *state.Worker) quota.Quota {
	switch q, chosen := j.chosen(); {
	case j.OneByOne, j.Way == config.Each && (j.Retries > 0 || j.Timeout > 0 || j.BatchHooks):
		j.sizer.Fixed(quota.Records(1))
		return quota.Records(1)
	case j.Pooled():
		return j.Pool
	case j.fillsCommandLines():
		return quota.Records(quota.Unlimited)
	case chosen:
		return q
	case j.Way == config.Many:
		return j.sizer.ForCommandLine(j.outlook(w, 0, waitingRecords))
	}
	return j.sizer.ForMessage(j.outlook(w, 0, waitingRecords))
}

func (j *jobs) readAhead() int64 {
	switch {
	case j.Pooled():
		return quota.Unlimited
	case j.Way == config.Many:
		return 2 * tuning.CommandLine * int64(min(j.sizer.InUse, j.CPUs))
	}
	return j.in.UsualAhead()
}

func (j *jobs) handle(w *state.Worker, e *event.Event) {
	switch e.Kind {
	case event.Printed:
		j.ledger.Keep(w.Batches[0], w, quota.Size{Bytes: e.Bytes})
	case event.Ended:
		j.ended(w, &e.Exit)
	}
}

// ended divides a batch into the records that are done, those that failed, and
// those that were not tried.
func (j *jobs) ended(w *state.Worker, exit *event.Exit) {
	b := j.crew.Retire(w)
	began, took := b.Began, j.took(b, w, exit)
	if j.crew.RecycleRoom(w) <= 0 {
		j.crew.Dismiss(w)
	}
	if done := b; exit.Done > 0 {
		b = j.ledger.Divide(done, exit.Done)
		j.sizer.Observe(sizing.Sample{Records: done.Records, Took: took})
		status := exit.Status
		if exit.Err != nil {
			status = 0
		}
		j.recovery.Succeed(done, w, status)
	}
	if failed := b; failed != nil && exit.Err != nil {
		b, failed.Began = j.ledger.Divide(failed, max(exit.Failed, 1)), began
		f := failureOf(w, exit)
		j.recovery.Tried(failed, w, exit.Status, f)
		j.recovery.Fail(failed, f, causeOf(exit))
	}
	if b != nil {
		j.ledger.Requeue(b)
	}
}

func (j *jobs) silent(w *state.Worker, quiet time.Duration) bool { return j.overdue(w, quiet) }

func (j *jobs) lose(w *state.Worker, f *effect.Failure, cause retry.Cause) {
	j.recovery.Fail(j.recovery.TakeBack(w), f, cause)
}
