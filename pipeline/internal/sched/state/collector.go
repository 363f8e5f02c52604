package state

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// The Collector decides what is written next, and when the run is over.
type Collector struct {
	*Shared
	In     *Intake
	Ledger *Ledger
	Crew   *Crew

	Delivering *Batch
	delivery   amount        // of it, that the sink has
	last       bool          // that is all
	Delivered  int64         // records
	began      time.Duration // the delivery
	pace       sizing.Pace

	// While the command itself is in doubt, failed records are not set aside for good.
	CommandInDoubt bool
	Fatal          *effect.Failure // has been delivered

	untold   *Batch // has failed, and waits for its turn
	untoldAt time.Duration
	Counts   Counts
}

// Finish takes a batch whose result is final.
func (c *Collector) Finish(b *Batch) {
	if b.done = true; b.Parent != nil {
		if b = b.Parent; b.done || slices.ContainsFunc(b.Shares, func(share *Batch) bool { return !share.done }) {
			return
		}
		b.done = true
	}
	if b.Failure == nil || !c.Ledger.AfterCutoff(b) {
		c.Emit(effect.Effect{Kind: effect.Done, Batch: b.Batch, Failure: b.Failure})
	}
	if b.Failure == nil && !c.SinkReadsInput && (c.KeepsInput() || b.Reclaim.Kept) {
		c.About(effect.DropInput, b)
	}
	c.Ledger.Held.Memory += c.weight(b)
	c.Counts.Records += b.Records
	c.Counts.BytesIn += b.Bytes
	// A result without its final delimiter would run into the next, so it waits
	// for its turn, which is the last. A doubt waits for the records before it.
	waits := b.doubt != nil || c.In.unterminated && b.Bytes > 0 && c.IsLast(b)
	if c.Unordered && !waits && !c.Ledger.AfterCutoff(b) {
		c.Ledger.done = append(c.Ledger.done, b)
	}
}

// IsLast reports whether b holds the last record so far.
func (c *Collector) IsLast(b *Batch) bool {
	return c.In.Backlog.Records == 0 && len(c.In.Marks) == 0 && b.Before.Bytes+b.Bytes == c.Ledger.Dealt.Bytes
}

// weight returns the memory that a finished batch takes, its result apart.
func (c *Collector) weight(b *Batch) int64 {
	if (b.Failure != nil || c.SinkReadsInput) && !c.InputInFile {
		return tuning.BatchWeight + b.Bytes
	}
	return tuning.BatchWeight
}

// failed notes that b has failed for good, so that the user need not wait long to hear.
func (c *Collector) failed(b *Batch) {
	if c.untold == nil || b == c.Ledger.Cutoff {
		c.untold, c.untoldAt = b, c.Now
	}
}

// Writing reports whether the sink has work, and so will free memory.
func (c *Collector) Writing() bool { return c.Delivering != nil || c.next() != nil }

// next returns the batch that has something to deliver, if any does.
func (c *Collector) next() *Batch {
	l := c.Ledger
	b := l.Head
	if len(l.done) > 0 {
		b = l.done[0]
	}
	switch {
	case b == nil:
	case b.Failure != nil && c.CommandInDoubt && l.Cutoff == nil && (c.Crew.Active > 0 || len(l.Redo) > 0 || c.In.Backlog.Records > 0):
	case b.done, b.output.bytes() > 0 && !c.Holds():
		return b
	}
	return nil
}

// Collect gives the sink what is next, or ends the run.
func (c *Collector) Collect() {
	l := c.Ledger
	if b := c.untold; b != nil && b != l.Head && (b == l.Cutoff || !c.Unordered) && !c.Writing() && c.Due(c.untoldAt+tuning.FailureNotice) {
		early := *b.Failure
		early.Advice, c.untold = effect.Waiting, nil
		c.Emit(effect.Effect{Kind: effect.Notice, Failure: &early})
	}
	if c.Delivering != nil {
		return
	}
	for b := l.Head; c.Fatal != nil && b != nil && !b.done && b.Worker == nil; b = l.Head { // it never will run
		l.Dequeue(b)
		l.remove(b)
	}
	switch b := c.next(); {
	case b != nil:
		c.deliver(b)
	case c.Fatal != nil && l.Head == nil:
		c.conclude(c.Fatal)
	case c.In.finished && c.Settled() && c.In.err != nil:
		c.conclude(&effect.Failure{Err: c.In.err})
	case c.In.finished && c.Settled():
		c.conclude(nil)
	}
}

func (c *Collector) deliver(b *Batch) {
	c.Delivering, c.delivery, c.last, b.output = b, b.output, b.done, amount{}
	c.began = c.Now
	c.Emit(effect.Effect{Kind: effect.Deliver, Batch: b.Batch, Flag: b.done, N: c.standing(b), Failure: b.Failure})
}

func (c *Collector) standing(b *Batch) effect.Standing {
	switch {
	case c.Fatal != nil:
		return effect.Beyond
	case b == c.Ledger.Cutoff:
		return effect.Fatal
	}
	return effect.Counted
}

// Written takes the news that the sink has dealt with the delivery.
func (c *Collector) Written() {
	l, b := c.Ledger, c.Delivering
	l.Held.add(c.delivery, -1)
	c.Counts.BytesOut += c.delivery.bytes()
	c.pace.Observe(c.delivery.bytes(), c.Now-c.began)
	c.Delivering, c.delivery = nil, amount{}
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
	case effect.Fatal:
		c.stopAt(b.Failure)
	case effect.Counted:
		c.account(b)
		fallthrough
	default:
		l.Held.Memory -= c.weight(b)
	}
	l.remove(b)
}

// account counts a batch that has been delivered, which may end the run.
func (c *Collector) account(b *Batch) {
	if miscount := b.doubt.weigh(b); miscount != nil {
		c.stopAt(miscount)
	}
	if c.Delivered += b.Records; b.Failure == nil {
		return
	}
	c.Counts.Failures += b.Records
	failures, allowed := c.Counts.Failures, c.MaxFailurePercent/100*float64(max(c.Delivered, tuning.LeastSample))
	if c.MaxFailures > 0 && failures >= int64(c.MaxFailures) || allowed > 0 && float64(failures) >= allowed {
		c.Ledger.Cutoff = &Batch{} // before all others
		c.stopAt(&effect.Failure{Kind: effect.TooMany, Slot: b.Failure.Slot, Records: failures, Last: b.Failure})
	}
}

// stopAt ends the run with f, once the jobs that have run have been shown.
func (c *Collector) stopAt(f *effect.Failure) {
	if c.Fatal = f; !c.Arguments() {
		c.conclude(f)
	}
}

// Settled reports whether all input so far has been dealt, answered and delivered.
func (c *Collector) Settled() bool {
	return c.In.Exhausted() && c.Ledger.Head == nil && !slices.ContainsFunc(c.Crew.Used(), func(w *Worker) bool { return !w.Idle() && !w.Abandoned })
}

// Counts are what has been done. Batches and Starts count those that have ended.
type Counts struct {
	Records, BytesIn, BytesOut, Batches, Starts, Retries, Failures int64

	Recalled      quota.Size    // of Records and BytesIn, what was Known
	Busy, Slowest time.Duration // the sum of the times of the batches, and the longest
}
