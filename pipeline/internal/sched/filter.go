package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// filter is the way to run in which each batch is the input of a process, and
// succeeds or fails as a whole. The newest batch stays open while input flows.
type filter struct {
	*dealer
	want    quota.Quota // what the open batch still takes
	early   *Exit       // of its command, if that did not wait for the rest
	opening opening
	risk    retry.Risk

	asked   bool   // whether the input may be split
	decided func() // what waits for the answer
}

func (f *filter) deal() bool {
	f.steer()
	f.fill()
	if !f.permitted() {
		return false
	}
	return f.dealRedo() || f.passMark(false) || f.dealFresh()
}

func (f *filter) dealRedo() bool {
	b := f.nextRedo()
	if b == nil {
		return false
	}
	w := f.pick(f.inUse(), notBusy)
	if w == nil {
		return false
	}
	if most := f.largest(); b.Records > most && !b.narrowed && b != f.ledger.filling {
		if rest := f.ledger.divide(b, most); rest != nil {
			f.ledger.requeue(rest)
		}
	}
	f.begin(b, w)
	if f.refeed(b, w); b != f.ledger.filling {
		f.end(b)
	}
	return true
}

func (f *filter) dealFresh() bool {
	if !f.hasFresh() || !f.memory.roomToDeal() {
		return false
	}
	w := f.pick(f.inTurn(), f.takesMore)
	if w == nil || !f.worthDealing() {
		return false
	}
	opens := f.shouldOpen()
	if f.Undecided && (f.ledger.dealt.Bytes > 0 || f.ledger.serial > 0 || !opens && !f.endless()) {
		f.ask()
		return false
	}
	f.want = f.quota(w, 0)
	b := f.fresh()
	if f.ledger.filling = b; opens {
		f.opening, f.want = opening{batch: b, tried: true}, quota.Records(1)
	}
	if f.begin(b, w); opens {
		f.prepareOthers()
	}
	return true
}

// begin gives b to w, whose command may be waiting for it.
func (f *filter) begin(b *batch, w *worker) {
	if f.crew.assign(b, w); w.command.primed {
		b.Began, w.command.primed = f.now-f.sizer.Startup, false
	} else {
		f.crew.open(w, b.Number, f.opening.batch != nil || f.Timeout > 0 || f.Watch)
	}
}

// end says that b has all of its records.
func (f *filter) end(b *batch) {
	w, open := b.worker, b == f.ledger.filling
	f.ledger.stopFilling(b)
	f.seal(b)
	if f.crew.closeInput(w); open && f.early != nil {
		exit := f.early
		f.early = nil
		f.ended(w, exit)
	}
}

// endless reports whether a batch should run for as long as input flows. With one
// worker there is nothing to balance, but a small input still goes in batches,
// since they are all that shows progress.
func (f *filter) endless() bool {
	large := f.in.offered+f.in.unread > leastBacklog
	return f.Whole || f.sizer.Slots == 1 && (large || f.Undecided) && f.automatic() && !f.holds() && f.Rate == 0
}

// worthDealing reports whether the backlog should go out now, or wait for more.
func (f *filter) worthDealing() bool {
	in := f.in
	enough := in.backlog.Bytes >= leastBacklog || f.sizer.Sure && in.backlog.Records >= f.sizer.Size()
	return enough || in.cutOff() || f.Batch > 0 || f.Whole || !in.wants(f.readAhead()) || in.paused()
}

// quota returns the size of a batch for w, given records of which it has already.
func (f *filter) quota(w *worker, given int64) quota.Quota {
	if f.endless() {
		return quota.Records(quota.Unlimited)
	}
	q, chosen := f.chosen()
	if !chosen {
		begins := f.now // for the others, as seen from a command that has started
		if w.command.primed || given > 0 {
			begins -= f.sizer.Startup
		}
		o := f.outlook(w, given, func(other *worker) int64 { return f.recordsLeft(other, begins) })
		o.Paused = !o.All && f.in.paused() && f.in.wants(f.readAhead())
		q = f.sizer.ForProcess(o)
	}
	q.Records = min(q.Records, f.largest())
	return f.limited(q, w)
}

// largest returns the most records that are worth risking in one batch.
func (f *filter) largest() int64 {
	most, limited := f.risk.Largest()
	switch {
	case !limited || f.Whole || !f.automatic():
		return quota.Unlimited
	case f.sizer.Startup > sizing.CostlyStart:
		return max(most, f.sizer.Worth(f.sizer.Startup))
	}
	return most
}

// recordsLeft estimates how many of its records w has yet to get through at t.
func (f *filter) recordsLeft(w *worker, t time.Duration) int64 {
	left := waitingRecords(w)
	if b := f.ledger.filling; b != nil && b.worker == w {
		left -= b.Records
	}
	if f.sizer.Sure {
		left -= f.sizer.Worth(max(t-w.batches[0].Began, 0)) - 1
	}
	return max(left, 0)
}

func (f *filter) readAhead() int64 {
	s := f.sizer
	switch {
	case f.opening.batch != nil && f.opening.slow:
		return quota.Unlimited
	case f.endless():
		return sizing.Message
	case f.opening.batch != nil: // so that its share is enough to measure
		return max(int64(s.Slots)*leastBacklog, enoughMeasured)
	case s.Sure && s.Worth(2*sizing.ShortestBatch)*s.RecordSize > s.Usual:
		return max(s.Usual, leastBacklog) // batches this quick cannot end very unevenly
	}
	return f.in.usualAhead()
}

// fill moves input to the open batch, and ends it when it has enough.
func (f *filter) fill() {
	b := f.ledger.filling
	if b == nil || b.worker == nil || f.fed(b.worker) {
		return
	}
	if f.keepsUp(b) {
		f.want = quota.Quota{Records: quota.Unlimited, Bytes: f.sizer.Usual - b.worker.unsent, Fit: quota.Closely}
	}
	taken := f.take(b, f.want)
	if odd := b.Records % f.ledger.stride; odd > 0 {
		taken = taken.Plus(f.take(b, quota.Records(f.ledger.stride-odd)))
	}
	if f.want = f.want.Less(taken); taken.Bytes > 0 {
		f.feed(b, taken)
	}
	switch {
	case f.opening.batch != nil:
		f.want.Records = 0 // until its next step
		f.steer()
	case f.full(b):
		f.end(b)
	}
}

// fed reports whether the open batch of w has all the input that it should have waiting.
func (f *filter) fed(w *worker) bool {
	if f.in.backlog.Records == 0 || w.unsent <= f.BlockSize || f.automatic() && !f.endless() {
		return false
	}
	// Behind a Break there is work for others, which is worth memory.
	return f.endless() && !f.Breaks || f.store.InUse() > f.in.inputMemory()
}

// keepsUp reports whether b is being written as fast as its input comes. Only
// memory limited its size, and it takes none, so it may as well go on.
func (f *filter) keepsUp(b *batch) bool {
	_, endInSight := f.in.remaining()
	return f.automatic() && !f.endless() && !endInSight && !f.holds() && f.opening.batch == nil &&
		b == f.ledger.head && b.Bytes > f.sizer.Usual/2 && f.sizer.Usual >= sizing.OrdinaryBatch/2
}

// full reports whether b, which has taken what it could, should wait for no more.
func (f *filter) full(b *batch) bool {
	switch {
	case f.in.atEnd():
		return true
	case b.Records%f.ledger.stride > 0:
		return false
	case f.in.backlog.Records > 0, f.want.Met():
	case f.Whole, f.Batch > 0:
		return false
	case !f.stalled() && (f.endless() || !f.due(b.Began+2*f.sizer.Goal())):
		return false
	}
	f.ask()
	return !f.Undecided
}

// stalled reports whether input has been silent for longer than another start would take.
func (f *filter) stalled() bool { return f.due(f.in.latest + max(bulkPause, f.sizer.Startup)) }

// ask has someone find out whether the input may be split, if that is not known.
func (f *filter) ask() {
	if f.Undecided && !f.asked {
		f.asked = true
		f.emit(Effect{Kind: Ask})
	}
}

func (f *filter) handle(w *worker, e *Event) {
	switch {
	case e.Kind == Decided:
		f.resume()
	case e.Kind == Printed && w.busy():
		f.ledger.keep(w.batches[0], w, quota.Size{Bytes: e.Bytes})
	case e.Kind == Ended && w.busy():
		f.ended(w, &e.Exit)
	case e.Kind == Ended: // it was primed, and got no batch
		f.crew.closeInput(w)
		w.command = command{}
	}
}

// resume does what has waited for the answer to Ask.
func (f *filter) resume() {
	if f.Whole {
		f.opening.batch, f.want = nil, quota.Records(quota.Unlimited)
	} else if f.opening.batch != nil {
		f.prepareOthers()
	}
	if f.decided != nil {
		f.decided()
	}
}

// ended acts on the exit of the command of the oldest batch of w.
func (f *filter) ended(w *worker, exit *Exit) {
	b, ok := w.batches[0], exit.Err == nil
	open := b == f.ledger.filling
	if open && (!f.automatic() && (ok || f.narrows()) || ok && f.Whole && f.Breaks) {
		f.early = new(*exit) // the batch still takes its records, so that the next starts where it should
		return
	}
	if open {
		f.crew.closeInput(w)
	}
	f.judge(b, w, *exit, f.took(f.crew.retire(w), w, exit))
}

// judge decides whether b, which has left w, succeeded.
func (f *filter) judge(b *batch, w *worker, exit Exit, took time.Duration) {
	open := b == f.ledger.filling
	unread := f.ReadsAll && !f.Whole && b.Records > 0 && (open || exit.Consumed < b.Bytes)
	switch {
	case exit.Err != nil:
		failure := exit.failure(w)
		f.recovery.tried(b, w, exit.Status, failure)
		f.fail(b, failure, exit.cause())
	case unread && f.Undecided && exit.Consumed > 0: // like head, it may need no more
		f.await(b, w, exit, took)
	case unread:
		failure := &Failure{Kind: Unread, Slot: w.slot, Batch: b.Batch, Through: b.Batch}
		f.recovery.tried(b, w, exit.Status, failure)
		f.recovery.halt(b, failure)
	default:
		if f.ledger.stopFilling(b); open && f.Whole {
			f.in.refuse()
		}
		if f.local() && f.Timeout == 0 {
			took = f.sizer.Weigh(f.now, exit.CPU, took, f.crew.active+1, exit.Crowding)
		}
		f.sizer.Observe(sizing.Sample{Records: b.Records, Took: took})
		f.risk.Passed(b.Records)
		f.recovery.succeed(b, w, exit.Status)
	}
}

// await has b judged once it is known whether the input may be split.
func (f *filter) await(b *batch, w *worker, exit Exit, took time.Duration) {
	f.decided = func() { f.judge(b, w, exit, took) }
	f.ask()
}

// fail takes a batch that failed. What may be done about it can depend on whether
// it may be split.
func (f *filter) fail(b *batch, failure *Failure, cause retry.Cause) {
	if f.Undecided && f.reruns() && b.Records > 0 {
		f.decided = func() { f.fail(b, failure, cause) }
		f.ask()
		return
	}
	if f.automatic() && !f.Whole && b.Records%f.ledger.stride == 0 {
		f.ledger.stopFilling(b)
	}
	if f.Retries > 0 && cause == retry.CommandFailed && !b.narrowed {
		f.risk.Failed()
	}
	f.recovery.fail(b, failure, cause)
}

func (f *filter) silent(w *worker, quiet time.Duration) bool {
	if w.busy() && w.starved() && w.batches[0] == f.ledger.filling { // it is waiting for us
		w.quiet = 0
		return false
	}
	return f.overdue(w, quiet)
}

func (f *filter) lose(w *worker, failure *Failure, cause retry.Cause) {
	if slices.Contains(w.batches, f.ledger.filling) {
		f.early = nil
	}
	f.fail(f.recovery.takeBack(w), failure, cause)
}
