package sched

import (
	"slices"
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

// The dealer has what all ways to run have in common: whether a batch may go out
// now, which, and how large.
type dealer struct {
	*parts
	picker
	recaller
	nextAt time.Duration // when Rate allows the next batch
}

// permitted reports whether any batch may start now.
func (d *dealer) permitted() bool {
	_, until, outage := d.recovery.Backoff.Outage()
	return !d.Over() && d.Due(d.nextAt) && (!outage || d.Due(until))
}

// hasFresh reports whether records wait for their first try.
func (d *dealer) hasFresh() bool {
	return d.ledger.Filling == nil && d.ledger.Cutoff == nil && d.in.Backlog.Records > 0 && d.in.BeforeMark() > 0
}

// nextRedo returns the oldest batch that may be tried again now. In an outage it
// prefers the one with most tries left. While the command is in doubt it prefers a
// sample, and else the largest batch to take one from.
func (d *dealer) nextRedo() (next *state.Batch) {
	_, _, outage := d.recovery.Backoff.Outage()
	for _, b := range d.ledger.Redo {
		switch {
		case d.ledger.AfterCutoff(b) || !d.Due(b.NotBefore):
		case outage:
			if next == nil || b.Tries < next.Tries {
				next = b
			}
		case !d.collector.CommandInDoubt || !b.Narrowed || !d.ledger.Divisible(b):
			return b
		case next == nil || b.Records > next.Records:
			next = b
		}
	}
	return next
}

// outlook describes the work that is left to w, which has been given some of it.
// left says how many of its records a busy worker has yet to get through.
func (d *dealer) outlook(w *state.Worker, given int64, left func(*state.Worker) int64) sizing.Outlook {
	remaining, all := d.in.Remaining()
	o := sizing.Outlook{Remaining: remaining + given, All: all, Idle: 1}
	for _, other := range d.inUse() {
		if other.Busy() {
			o.Busy += left(other)
		} else if other != w && other.Usable() {
			o.Idle++
		}
	}
	return o
}

func waitingRecords(w *state.Worker) (n int64) {
	for _, b := range w.Batches {
		n += b.Records
	}
	return n
}

// chosen returns the size of batch that the user chose, if any.
func (d *dealer) chosen() (q quota.Quota, ok bool) {
	switch {
	case d.Batch > 0:
		q = quota.Records(d.Batch)
	case d.Block > 0:
		q = quota.Quota{Records: quota.Unlimited, Bytes: d.Block}
	default:
		return q, false
	}
	d.sizer.Fixed(q)
	return q, true
}

// limited trims the quota of a batch for w to what Rate and Recycle allow.
func (d *dealer) limited(q quota.Quota, w *state.Worker) quota.Quota {
	if d.Rate > 0 && d.Automatic() {
		q.Records = min(q.Records, int64(max(min(d.Rate/tuning.RateSteps, quota.Unlimited), 1)))
	}
	q.Records = min(q.Records, d.crew.RecycleRoom(w))
	return q
}

// fresh returns an empty batch after all others.
func (d *dealer) fresh() *state.Batch {
	d.turn++
	return d.ledger.Add()
}

// take moves records from the backlog to b, which is the newest batch.
func (d *dealer) take(b *state.Batch, q quota.Quota) quota.Size {
	if q.Bytes = min(q.Bytes, d.in.BeforeMark()); q.Met() || d.in.Backlog.Records == 0 {
		return quota.Size{}
	}
	taken, backlog, err := d.Store.Take(b.ID, q)
	d.Check(err)
	d.in.Backlog = backlog
	d.ledger.Grow(b, taken)
	return taken
}

// feed sends the records that b has just taken. A worker that is not ready may
// never be, and then they go to another.
func (d *dealer) feed(b *state.Batch, size quota.Size) {
	w := b.Worker
	e := effect.Effect{Kind: effect.Feed, Slot: w.Slot, Batch: b.Stored(), Flag: d.keeps(b) || !w.Ready}
	if d.KeepsInput() && d.Streams() && d.Store.InUse() > d.MaxMemory/8*7 {
		e.Spill = effect.Required
	}
	d.send(w, e, size)
}

// keeps reports whether the records of b are needed after they were sent.
func (d *dealer) keeps(b *state.Batch) bool { return d.KeepsInput() || b.Reclaim.Kept }

// refeed sends all the records of b, which has waited for w.
func (d *dealer) refeed(b *state.Batch, w *state.Worker) {
	d.ledger.Dequeue(b)
	d.send(w, effect.Effect{Kind: effect.Refeed, Slot: w.Slot, Batch: b.Batch, Flag: d.keeps(b) || !w.Ready}, b.Size)
}

func (d *dealer) send(w *state.Worker, e effect.Effect, size quota.Size) {
	w.Command.Given, w.Unsent = w.Command.Given.Plus(size), w.Unsent+size.Bytes
	d.Emit(e)
}

// seal says that b, which is with a worker, has all of its records.
func (d *dealer) seal(b *state.Batch) {
	if d.Rate > 0 { // a timer that fires late may be made up for, but idle time may not
		d.nextAt = max(d.nextAt, d.Now-tuning.RateSlack) + time.Duration(float64(b.Records)/d.Rate*float64(time.Second))
	}
	b.Worker.Served += b.Records
}

// widen brings all slots into use, if records are few or slow; see sizing.Width.
func (d *dealer) widen() {
	s, backlog := d.sizer, d.in.Backlog.Records
	if s.InUse == s.Slots || backlog == 0 {
		return
	}
	few := d.in.EOF && d.ledger.Serial == 0 && backlog <= 2*int64(s.Slots)
	if few || !s.Quick() && d.Due(s.Patience(d.Now, s.Startup)) {
		s.Widen()
	}
}

// windDown ends the commands that will get no more. The idle ones of a crowd of
// workers exit while the others work.
func (d *dealer) windDown() {
	l := d.ledger
	noFresh := l.Cutoff != nil || d.in.Exhausted()
	if !noFresh && !d.crew.Shrunk {
		return
	}
	// A batch that waits for any process should find one running.
	more := !noFresh || slices.ContainsFunc(l.Redo, func(b *state.Batch) bool { return b.Trial == 0 && !l.AfterCutoff(b) })
	for _, w := range d.crew.Used() {
		switch {
		case more && !w.Closed, l.Filling != nil && l.Filling.Worker == w:
		case w.Command.Open:
			d.crew.CloseInput(w)
		case w.Closed, d.Crowded() && !d.UpFront && len(l.Redo) == 0:
			d.crew.Dismiss(w)
		}
	}
}

// timeLimit returns how long b may take. A batch that cannot be run in parts, or
// whose records the command may work on together, gets the time of them all.
func (d *dealer) timeLimit(b *state.Batch) time.Duration {
	if d.Whole || d.Policy().SplitsSlow && (d.Automatic() || d.Way != config.Persistent) {
		return d.Timeout
	}
	return d.Timeout * time.Duration(min(max(b.Records, 1), int64(quota.Unlimited/(d.Timeout+1))))
}

// took returns how long w worked on b.
func (d *dealer) took(b *state.Batch, w *state.Worker, exit *event.Exit) time.Duration {
	took := d.Now - b.Began - b.Blocked
	if w.Node.RoundTrip > tuning.FarAway && exit.Took > 0 {
		return min(took, exit.Took)
	}
	return took
}

// overdue reports whether the batch of w has had its time. The next are then smaller.
func (d *dealer) overdue(w *state.Worker, quiet time.Duration) bool {
	if d.Timeout == 0 || !w.Busy() || quiet < d.timeLimit(w.Batches[0]) {
		return false
	}
	d.sizer.Observe(sizing.Sample{Records: w.Batches[0].Records, Took: quiet})
	return true
}

func failureOf(w *state.Worker, e *event.Exit) *effect.Failure {
	return &effect.Failure{Err: e.Err, Slot: w.Slot}
}

func causeOf(e *event.Exit) retry.Cause {
	if e.Blameless {
		return retry.WorkerLost
	}
	return retry.CommandFailed
}
