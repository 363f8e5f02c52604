package sched

import (
	"slices"
	"time"
)

// The collector decides what is written next, and when the run is over.
type collector struct {
	*step
	in     *intake
	ledger *ledger
	crew   *crew

	delivering *batch
	delivery   amount // of it, that the sink has
	last       bool   // that is all
	delivered  int64  // records

	// While the command itself is in doubt, failed records are not set aside for good.
	commandInDoubt bool
	fatal          *Failure // has been delivered

	untold   *batch // has failed, and waits for its turn
	untoldAt time.Duration
	counts   Counts
}

// finish takes a batch whose result is final.
func (c *collector) finish(b *batch) {
	if b.done = true; b.parent != nil {
		if b = b.parent; b.done || slices.ContainsFunc(b.shares, func(share *batch) bool { return !share.done }) {
			return
		}
		b.done = true
	}
	if b.failure == nil || !c.ledger.afterCutoff(b) {
		c.emit(Effect{Kind: Done, Batch: b.Batch, Failure: b.failure})
	}
	if b.failure == nil && !c.SinkReadsInput && c.KeepsInput() {
		c.about(DropInput, b)
	}
	c.ledger.held.memory += c.weight(b)
	c.counts.Records += b.Records
	c.counts.BytesIn += b.Bytes
	// A result without its final delimiter would run into the next, so it waits
	// for its turn, which is the last. A doubt waits for the records before it.
	waits := b.doubt != nil || c.in.unterminated && b.Bytes > 0 && c.isLast(b)
	if c.Unordered && !waits && !c.ledger.afterCutoff(b) {
		c.ledger.done = append(c.ledger.done, b)
	}
}

// isLast reports whether b holds the last record so far.
func (c *collector) isLast(b *batch) bool {
	return c.in.backlog.Records == 0 && len(c.in.marks) == 0 && b.Before.Bytes+b.Bytes == c.ledger.dealt.Bytes
}

// weight returns the memory that a finished batch takes, its result apart.
func (c *collector) weight(b *batch) int64 {
	if (b.failure != nil || c.SinkReadsInput) && !c.InputInFile {
		return batchWeight + b.Bytes
	}
	return batchWeight
}

// failed notes that b has failed for good, so that the user need not wait long to hear.
func (c *collector) failed(b *batch) {
	if c.untold == nil || b == c.ledger.cutoff {
		c.untold, c.untoldAt = b, c.now
	}
}

// writing reports whether the sink has work, and so will free memory.
func (c *collector) writing() bool { return c.delivering != nil || c.next() != nil }

// next returns the batch that has something to deliver, if any does.
func (c *collector) next() *batch {
	l := c.ledger
	b := l.head
	if len(l.done) > 0 {
		b = l.done[0]
	}
	switch {
	case b == nil:
	case b.failure != nil && c.commandInDoubt && l.cutoff == nil && (c.crew.active > 0 || len(l.redo) > 0 || c.in.backlog.Records > 0):
	case b.done, b.output.bytes() > 0 && !c.holds():
		return b
	}
	return nil
}

// collect gives the sink what is next, or ends the run.
func (c *collector) collect() {
	l := c.ledger
	if b := c.untold; b != nil && b != l.head && (b == l.cutoff || !c.Unordered) && !c.writing() && c.due(c.untoldAt+failureNotice) {
		early := *b.failure
		early.Advice, c.untold = Waiting, nil
		c.emit(Effect{Kind: Notice, Failure: &early})
	}
	if c.delivering != nil {
		return
	}
	for b := l.head; c.fatal != nil && b != nil && !b.done && b.worker == nil; b = l.head { // it never will run
		l.dequeue(b)
		l.remove(b)
	}
	switch b := c.next(); {
	case b != nil:
		c.deliver(b)
	case c.fatal != nil && l.head == nil:
		c.conclude(c.fatal)
	case c.in.finished && c.settled() && c.in.err != nil:
		c.conclude(&Failure{Err: c.in.err})
	case c.in.finished && c.settled():
		c.conclude(nil)
	}
}

func (c *collector) deliver(b *batch) {
	c.delivering, c.delivery, c.last, b.output = b, b.output, b.done, amount{}
	c.emit(Effect{Kind: Deliver, Batch: b.Batch, Flag: b.done, N: c.standing(b), Failure: b.failure})
}

func (c *collector) standing(b *batch) Standing {
	switch {
	case c.fatal != nil:
		return Beyond
	case b == c.ledger.cutoff:
		return Fatal
	}
	return Counted
}

// written takes the news that the sink has dealt with the delivery.
func (c *collector) written() {
	l, b := c.ledger, c.delivering
	l.held.add(c.delivery, -1)
	c.counts.BytesOut += c.delivery.bytes()
	c.delivering, c.delivery = nil, amount{}
	if !c.last {
		return
	}
	if len(l.done) > 0 && l.done[0] == b {
		l.done = slices.Delete(l.done, 0, 1)
	}
	if b == c.untold {
		c.untold = nil
	}
	switch c.standing(b) {
	case Fatal:
		c.stopAt(b.failure)
	case Counted:
		c.account(b)
		fallthrough
	default:
		l.held.memory -= c.weight(b)
	}
	l.remove(b)
}

// account counts a batch that has been delivered, which may end the run.
func (c *collector) account(b *batch) {
	if miscount := b.doubt.weigh(b); miscount != nil {
		c.stopAt(miscount)
	}
	if c.delivered += b.Records; b.failure == nil {
		return
	}
	c.counts.Failures += b.Records
	failures, allowed := c.counts.Failures, c.MaxFailurePercent/100*float64(max(c.delivered, leastSample))
	if c.MaxFailures > 0 && failures >= int64(c.MaxFailures) || allowed > 0 && float64(failures) >= allowed {
		c.ledger.cutoff = &batch{} // before all others
		c.stopAt(&Failure{Kind: TooMany, Slot: b.failure.Slot, Records: failures, Last: b.failure})
	}
}

// stopAt ends the run with f, once the jobs that have run have been shown.
func (c *collector) stopAt(f *Failure) {
	if c.fatal = f; !c.arguments() {
		c.conclude(f)
	}
}

// settled reports whether all input so far has been dealt, answered and delivered.
func (c *collector) settled() bool {
	return c.in.exhausted() && c.ledger.head == nil && !slices.ContainsFunc(c.crew.used(), func(w *worker) bool { return !w.idle() && !w.abandoned })
}
