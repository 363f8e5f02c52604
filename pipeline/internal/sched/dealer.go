package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// The dealer has what all ways to run have in common: whether a batch may go out
// now, which, to whom, and how large.
type dealer struct {
	*step
	in        *intake
	ledger    *ledger
	crew      *crew
	collector *collector
	memory    *memory
	recovery  *recovery
	sizer     *sizing.Sizer

	turn   int           // fresh batches so far, for RoundRobin
	nextAt time.Duration // when Rate allows the next batch
	onHold bool          // see Held
}

// permitted reports whether any batch may start now.
func (d *dealer) permitted() bool {
	_, until, outage := d.recovery.backoff.Outage()
	return !d.over() && d.due(d.nextAt) && (!outage || d.due(until))
}

// oneAtATime reports whether idle workers must stay so, because another is at work.
func (d *dealer) oneAtATime() bool {
	if d.RoundRobin && d.Way == Persistent { // that one may need input that comes only after their turn
		return false
	}
	since, _, outage := d.recovery.backoff.Outage()
	return d.onHold && d.crew.active > 0 || outage && d.crew.busySince(since)
}

// hasFresh reports whether records wait for their first try.
func (d *dealer) hasFresh() bool {
	return d.ledger.filling == nil && d.ledger.cutoff == nil && d.in.backlog.Records > 0 && d.in.beforeMark() > 0
}

// passMark deals with a mark that all records before it have passed. urgent says
// that the records after it are needed however full the memory is.
func (d *dealer) passMark(urgent bool) bool {
	l := d.ledger
	if d.in.beforeMark() > 0 || l.filling != nil || l.cutoff != nil {
		return false
	}
	m, spill := d.in.marks[0], InMemory
	if !d.memory.roomToDeal() && !urgent {
		return false
	} else if l.held.memory >= d.MaxMemory/2 {
		spill = IfPossible
	}
	d.in.marks = d.in.marks[1:]
	if m.empty {
		b := l.add()
		d.emit(Effect{Kind: Empty, Batch: b.Batch})
		d.recovery.isolate(b)
		l.requeue(b)
	} else if m.known.Records > 0 {
		b := l.add()
		l.grow(b, m.known)
		l.numbers += quota.Share(b.Records, max(d.Batch, 1)) - 1 // so that no number is given out twice
		if b.repeat = m.repeat; b.repeat {
			l.held.memory += batchWeight + b.Bytes
			return true
		}
		d.emit(Effect{Kind: Recall, Batch: b.Batch, Spill: spill})
		d.recall(b, m.result, m.err, spill)
	}
	return true
}

// recall finishes b, which has not run, with a result of so many bytes.
func (d *dealer) recall(b *batch, result int64, err error, spill Spill) {
	d.ledger.count(b, result, spill)
	if err != nil {
		b.failure = &Failure{Err: err, Batch: b.Batch, Through: b.Batch}
	} else {
		d.collector.commandInDoubt = false
	}
	d.collector.counts.Recalled = d.collector.counts.Recalled.Plus(b.Size)
	d.collector.finish(b)
}

// settleRepeat finishes the oldest batch if it is a repeat, or has it run.
func (d *dealer) settleRepeat() bool {
	b := d.ledger.head
	if b == nil || !b.repeat || d.collector.fatal != nil {
		return false
	}
	b.repeat = false
	d.ledger.held.memory -= batchWeight + b.Bytes
	if result, known := d.store.Repeat(b.ID); known {
		d.recall(b, result, nil, InMemory)
	} else {
		d.ledger.requeue(b)
	}
	return true
}

// nextRedo returns the oldest batch that may be tried again now. In an outage it
// prefers the one with most tries left. While the command is in doubt it prefers a
// sample, and else the largest batch to take one from.
func (d *dealer) nextRedo() (next *batch) {
	_, _, outage := d.recovery.backoff.Outage()
	for _, b := range d.ledger.redo {
		switch {
		case d.ledger.afterCutoff(b) || !d.due(b.notBefore):
		case outage:
			if next == nil || b.Tries < next.Tries {
				next = b
			}
		case !d.collector.commandInDoubt || !b.narrowed || !d.ledger.divisible(b):
			return b
		case next == nil || b.Records > next.Records:
			next = b
		}
	}
	return next
}

// inUse returns the slots that may take a batch.
func (d *dealer) inUse() []*worker { return d.crew.slots[:d.sizer.InUse] }

// inTurn returns those that may take a fresh one.
func (d *dealer) inTurn() []*worker {
	slots := d.crew.slots
	if !d.RoundRobin {
		return d.inUse()
	}
	for !slots[d.turn%len(slots)].usable() { // the run stops before none is
		d.turn++
	}
	return slots[d.turn%len(slots):][:1]
}

// pick returns the first of candidates that is idle, or else the least busy, among
// those that takes accepts.
func (d *dealer) pick(candidates []*worker, takes func(*worker) bool) (best *worker) {
	starting, crowded, noIdle := 0, d.Crowded(), d.oneAtATime()
	for _, w := range candidates {
		if w.started && !w.ready {
			starting++
		}
		switch {
		case !d.crew.available(w), !w.busy() && noIdle, !takes(w):
		case !w.started && crowded && starting >= startsPerCPU*d.CPUs: // or none would be ready until all were
		case !w.busy():
			return w
		case best == nil || len(w.batches) < len(best.batches):
			best = w
		}
	}
	return best
}

// queue returns how many batches should wait at w so that it never idles. Slow
// batches never wait: another worker may be free sooner.
func (d *dealer) queue(w *worker) (n int) {
	if d.Rate > 0 || d.pooled() || !d.sizer.Sure || d.store.InUse() > d.in.inputMemory() {
		return 0
	}
	if took := d.sizer.UsualTime(); roundTripRatio*w.node.RoundTrip > took {
		if n = 1; d.Way != Filter || d.sizer.Fitted {
			n += int(w.node.RoundTrip / took)
		}
	}
	if (d.Way == Persistent || d.Way == Function) && d.sizer.Cost() < float64(quickCost) {
		n += quickQueue
	}
	return min(n, longestQueue)
}

// outlook describes the work that is left to w, which has been given some of it.
// left says how many of its records a busy worker has yet to get through.
func (d *dealer) outlook(w *worker, given int64, left func(*worker) int64) sizing.Outlook {
	remaining, all := d.in.remaining()
	o := sizing.Outlook{Remaining: remaining + given, All: all, Idle: 1}
	for _, other := range d.inUse() {
		if other.busy() {
			o.Busy += left(other)
		} else if other != w && other.usable() {
			o.Idle++
		}
	}
	return o
}

func waitingRecords(w *worker) (n int64) {
	for _, b := range w.batches {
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
func (d *dealer) limited(q quota.Quota, w *worker) quota.Quota {
	if d.Rate > 0 && d.automatic() {
		q.Records = min(q.Records, int64(max(min(d.Rate/rateSteps, quota.Unlimited), 1)))
	}
	q.Records = min(q.Records, d.crew.recycleRoom(w))
	return q
}

// fresh returns an empty batch after all others.
func (d *dealer) fresh() *batch {
	d.turn++
	return d.ledger.add()
}

// take moves records from the backlog to b, which is the newest batch.
func (d *dealer) take(b *batch, q quota.Quota) quota.Size {
	if q.Bytes = min(q.Bytes, d.in.beforeMark()); q.Met() || d.in.backlog.Records == 0 {
		return quota.Size{}
	}
	taken, backlog, err := d.store.Take(b.ID, q)
	d.check(err)
	d.in.backlog = backlog
	d.ledger.grow(b, taken)
	return taken
}

// feed sends the records that b has just taken. A worker that is not ready may
// never be, and then they go to another.
func (d *dealer) feed(b *batch, size quota.Size) {
	w := b.worker
	e := Effect{Kind: Feed, Slot: w.slot, Batch: b.stored(), Flag: d.KeepsInput() || !w.ready}
	if d.KeepsInput() && d.streams() && d.store.InUse() > d.MaxMemory/8*7 {
		e.Spill = Required
	}
	d.send(w, e, size)
}

// refeed sends all the records of b, which has waited for w.
func (d *dealer) refeed(b *batch, w *worker) {
	d.ledger.dequeue(b)
	d.send(w, Effect{Kind: Refeed, Slot: w.slot, Batch: b.Batch, Flag: d.KeepsInput() || !w.ready}, b.Size)
}

func (d *dealer) send(w *worker, e Effect, size quota.Size) {
	w.command.given, w.unsent = w.command.given.Plus(size), w.unsent+size.Bytes
	d.emit(e)
}

// seal says that b, which is with a worker, has all of its records.
func (d *dealer) seal(b *batch) {
	if d.Rate > 0 { // a timer that fires late may be made up for, but idle time may not
		d.nextAt = max(d.nextAt, d.now-rateSlack) + time.Duration(float64(b.Records)/d.Rate*float64(time.Second))
	}
	b.worker.served += b.Records
}

// widen brings all slots into use, if records are few or slow; see sizing.Width.
func (d *dealer) widen() {
	s, backlog := d.sizer, d.in.backlog.Records
	if s.InUse == s.Slots || backlog == 0 {
		return
	}
	few := d.in.eof && d.ledger.serial == 0 && backlog <= 2*int64(s.Slots)
	if few || !s.Quick() && d.due(s.Patience(d.now, s.Startup)) {
		s.Widen()
	}
}

// windDown ends the commands that will get no more. The idle ones of a crowd of
// workers exit while the others work.
func (d *dealer) windDown() {
	l := d.ledger
	noFresh := l.cutoff != nil || d.in.exhausted()
	if !noFresh && !d.crew.shrunk {
		return
	}
	// A batch that waits for any process should find one running.
	more := !noFresh || slices.ContainsFunc(l.redo, func(b *batch) bool { return b.trial == 0 && !l.afterCutoff(b) })
	for _, w := range d.crew.used() {
		switch {
		case more && !w.closed, l.filling != nil && l.filling.worker == w:
		case w.command.open:
			d.crew.closeInput(w)
		case w.closed, d.Crowded() && !d.UpFront && len(l.redo) == 0:
			d.crew.dismiss(w)
		}
	}
}

// timeLimit returns how long b may take. A batch that cannot be run in parts, or
// whose records the command may work on together, gets the time of them all.
func (d *dealer) timeLimit(b *batch) time.Duration {
	if d.Whole || d.policy().SplitsSlow && (d.automatic() || d.Way != Persistent) {
		return d.Timeout
	}
	return d.Timeout * time.Duration(min(max(b.Records, 1), int64(quota.Unlimited/(d.Timeout+1))))
}

// took returns how long w worked on b.
func (d *dealer) took(b *batch, w *worker, exit *Exit) time.Duration {
	took := d.now - b.Began - b.blocked
	if w.node.RoundTrip > farAway && exit.Took > 0 {
		return min(took, exit.Took)
	}
	return took
}

// overdue reports whether the batch of w has had its time. The next are then smaller.
func (d *dealer) overdue(w *worker, quiet time.Duration) bool {
	if d.Timeout == 0 || !w.busy() || quiet < d.timeLimit(w.batches[0]) {
		return false
	}
	d.sizer.Observe(sizing.Sample{Records: w.batches[0].Records, Took: quiet})
	return true
}

func notBusy(w *worker) bool { return !w.busy() }

// takesMore reports whether w, which finishes one batch before it starts another,
// should be sent one.
func (d *dealer) takesMore(w *worker) bool {
	return !w.busy() || !d.BatchHooks && len(w.batches) <= d.queue(w)
}
