package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// filter is the way to run in which each batch is the input of a process, and
// succeeds or fails as a whole. The newest batch stays open while input flows.
type filter struct {
	*dealer
	want     quota.Quota // what the open batch still takes
	early    *event.Exit // of its command, if that did not wait for the rest
	opening  opening
	risk     retry.Risk
	balancer balancer

	asked   bool   // whether the input may be split
	decided func() // what waits for the answer
	stopped bool   // the first command has ended before that, with input unread
}

func (f *filter) deal() bool {
	f.steer()
	if f.fill(); f.opening.batch != nil {
		f.prepareOthers()
	}
	if !f.permitted() {
		return false
	}
	return f.dealRedo() || f.passMark(false) || f.dealFresh() || f.balancer.ask()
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
	if most := f.largest(); b.Records > most && !b.Narrowed && b != f.ledger.Filling {
		if rest := f.ledger.Divide(b, most); rest != nil {
			f.ledger.Requeue(rest)
		}
	}
	f.begin(b, w)
	if f.refeed(b, w); b != f.ledger.Filling {
		f.end(b)
	}
	return true
}

func (f *filter) dealFresh() bool {
	if !f.hasFresh() || !f.memory.RoomToDeal() {
		return false
	}
	w := f.pickFresh(f.inTurn(), f.takesMore)
	if w == nil || !f.worthDealing() {
		return false
	}
	opens := f.shouldOpen()
	if f.Undecided && (f.ledger.Dealt.Bytes > 0 || f.Earlier.Printed || f.ledger.Serial > 0 || !opens && !f.endless()) {
		f.ask()
		return false
	}
	f.want = f.quota(w, 0)
	b := f.fresh()
	if f.ledger.Filling = b; opens {
		f.opening, f.want = opening{batch: b, tried: true, alone: f.Undecided}, quota.Records(1)
	}
	if f.begin(b, w); opens {
		f.prepareOthers()
	}
	return true
}

// begin gives b to w, whose command may be waiting for it.
func (f *filter) begin(b *state.Batch, w *state.Worker) {
	b.Reclaim = state.Reclaim{Kept: f.Reclaims()}
	if f.crew.Assign(b, w); w.Command.Primed {
		b.Began, w.Command.Primed = f.Now-f.sizer.Startup, false
	} else {
		f.crew.Open(w, b.Number, f.opening.batch != nil || f.Timeout > 0 || f.Watch)
	}
}

// end says that b has all of its records.
func (f *filter) end(b *state.Batch) {
	w, open := b.Worker, b == f.ledger.Filling
	f.ledger.StopFilling(b)
	f.seal(b)
	if f.crew.CloseInput(w); open && f.early != nil {
		exit := f.early
		f.early = nil
		f.ended(w, exit)
	}
}

// endless reports whether a batch should run for as long as input flows. With one
// worker there is nothing to balance, but a small input still goes in batches,
// since they are all that shows progress.
func (f *filter) endless() bool {
	large := f.in.Offered+f.in.Unread > tuning.LeastBacklog
	alone := f.sizer.Slots == 1 && (large || f.Undecided) && !f.Holds()
	brief := f.Light && f.in.EOF && !large // a second start would take longer
	return f.Whole || (alone || brief) && f.Automatic() && f.Rate == 0
}

// worthDealing reports whether the backlog should go out now, or wait for more.
func (f *filter) worthDealing() bool {
	in := f.in
	enough := in.Backlog.Bytes >= tuning.LeastBacklog || f.sizer.Sure && in.Backlog.Records >= f.sizer.Size()
	return enough || in.CutOff() || f.Batch > 0 || f.Whole || !in.Wants(f.readAhead()) || in.Paused()
}

// quota returns the size of a batch for w, given records of which it has already.
func (f *filter) quota(w *state.Worker, given int64) quota.Quota {
	if f.endless() {
		return quota.Records(quota.Unlimited)
	}
	q, chosen := f.chosen()
	if !chosen {
		begins := f.Now // for the others, as seen from a command that has started
		if w.Command.Primed || given > 0 {
			begins -= f.sizer.Startup
		}
		o := f.outlook(w, given, func(other *state.Worker) int64 { return f.recordsLeft(other, begins) })
		o.Paused = !o.All && f.in.Paused() && f.in.Wants(f.readAhead())
		q = f.sizer.ForProcess(o)
	}
	q.Records = min(q.Records, f.largest())
	return f.limited(q, w)
}

// largest returns the most records that are worth risking in one batch.
func (f *filter) largest() int64 {
	most, limited := f.risk.Largest()
	switch {
	case !limited || f.Whole || !f.Automatic():
		return quota.Unlimited
	case f.sizer.Startup > tuning.CostlyStart:
		return max(most, f.sizer.Worth(f.sizer.Startup))
	}
	return most
}

// recordsLeft estimates how many of its records w has yet to get through at t.
func (f *filter) recordsLeft(w *state.Worker, t time.Duration) int64 {
	left := waitingRecords(w)
	if b := f.ledger.Filling; b != nil && b.Worker == w {
		left -= b.Records
	}
	if f.sizer.Sure {
		left -= f.sizer.Worth(max(t-w.Batches[0].Began, 0)) - 1
	}
	return max(left, 0)
}

func (f *filter) readAhead() int64 {
	s := f.sizer
	switch {
	case f.opening.batch != nil && f.opening.slow:
		return quota.Unlimited
	case f.endless():
		return tuning.Message
	case f.opening.batch != nil: // so that its share is enough to measure
		return max(int64(s.Slots)*tuning.LeastBacklog, tuning.EnoughMeasured)
	case s.Sure && s.Worth(2*tuning.ShortestBatch)*s.RecordSize > s.Usual:
		return max(s.Usual, tuning.LeastBacklog) // batches this quick cannot end very unevenly
	case f.Reclaims(): // it keeps the batches that run, and can mend an uneven end
		return f.in.UsualAhead() / 2
	}
	return f.in.UsualAhead()
}

// fill moves input to the open batch, and ends it when it has enough.
func (f *filter) fill() {
	b := f.ledger.Filling
	if b == nil || b.Worker == nil || f.fed(b.Worker) {
		return
	}
	keepsUp := f.keepsUp(b)
	if keepsUp || f.endless() { // there is no bound on what it would keep
		b.Reclaim.Kept = false
	}
	if keepsUp {
		f.want = quota.Quota{Records: quota.Unlimited, Bytes: f.sizer.Usual - b.Worker.Unsent, Fit: quota.Closely}
	}
	taken := f.take(b, f.want)
	if odd := b.Records % f.ledger.Stride; odd > 0 {
		taken = taken.Plus(f.take(b, quota.Records(f.ledger.Stride-odd)))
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
func (f *filter) fed(w *state.Worker) bool {
	if f.in.Backlog.Records == 0 || w.Unsent <= f.BlockSize || f.Automatic() && !f.endless() {
		return false
	}
	// Behind a Break there is work for others, which is worth memory.
	return f.endless() && !f.Breaks || f.Store.InUse() > f.in.InputMemory()
}

// keepsUp reports whether b is being written as fast as its input comes. Only
// memory limited its size, and it takes none, so it may as well go on.
func (f *filter) keepsUp(b *state.Batch) bool {
	_, endInSight := f.in.Remaining()
	return f.Automatic() && !f.endless() && !endInSight && !f.Holds() && f.opening.batch == nil &&
		b == f.ledger.Head && b.Bytes > f.sizer.Usual/2 && f.sizer.Usual >= tuning.OrdinaryBatch/2
}

// full reports whether b, which has taken what it could, should wait for no more.
func (f *filter) full(b *state.Batch) bool {
	switch {
	case f.in.AtEnd():
		return true
	case b.Records%f.ledger.Stride > 0:
		return false
	case f.in.Backlog.Records > 0, f.want.Met():
	case f.Whole, f.Batch > 0:
		return false
	case !f.stalled() && (f.endless() || !f.Due(b.Began+2*f.sizer.Goal())):
		return false
	}
	f.ask()
	return !f.Undecided
}

// stalled reports whether input has been silent for longer than another start would take.
func (f *filter) stalled() bool { return f.Due(f.in.Latest + max(tuning.BulkPause, f.sizer.Startup)) }

// ask has someone find out whether the input may be split, if that is not known.
func (f *filter) ask() {
	if f.Undecided && !f.asked {
		f.asked = true
		f.Emit(effect.Effect{Kind: effect.Ask})
	}
}

func (f *filter) handle(w *state.Worker, e *event.Event) {
	switch {
	case e.Kind == event.Decided:
		f.resume()
	case e.Kind == event.Rehearsed:
		f.opening.rehearsed = e.N
	case e.Kind == event.Promising:
		f.opening.promising = true
	case e.Kind == event.Reclaimed:
		f.balancer.share(w, e.N)
	case e.Kind == event.Printed && w.Busy():
		f.ledger.Keep(w.Batches[0], w, quota.Size{Bytes: e.Bytes})
	case e.Kind == event.Ended && w.Busy():
		f.ended(w, &e.Exit)
	case e.Kind == event.Ended: // it was primed, and got no batch
		f.crew.CloseInput(w)
		w.Command = state.Command{}
	}
}

// resume does what has waited for the answer to Ask.
func (f *filter) resume() {
	if f.Whole = f.Whole || f.stopped; f.Whole {
		f.opening.batch, f.want = nil, quota.Records(quota.Unlimited)
		for _, w := range f.crew.Used() {
			if w.Command.Primed { // at the end of its input it might complain of having had none
				f.crew.Abandon(w)
			}
		}
	} else if f.opening.batch != nil {
		f.prepareOthers()
	}
	if f.decided != nil {
		f.decided()
	}
}
