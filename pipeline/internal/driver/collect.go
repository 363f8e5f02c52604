package driver

import (
	"slices"
	"sync"

	"github.com/gomap/gomap/pipeline/internal/driver/store"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// The collector gives results to the sink.
type collector struct {
	d      *Driver
	wake   sync.Cond
	tasks  []task
	header []byte  // of a persistent command
	fatal  *report // of the failure that was delivered as the run's last
	closed bool    // it takes no more tasks
}

// A task is a call of the sink. It owns the spans in it.
type task struct {
	sink.Delivery
	finished bool          // it is for a sink.Keeper
	aside    bool          // it is no part of a result, and the scheduler does not know of it
	done     chan struct{} // unless nil, is closed after it
	routed   *store.Routed
	failure  *report
}

func newCollector(d *Driver) *collector { return &collector{d: d, wake: sync.Cond{L: &d.mu}} }

// offerHeader takes the header of some process. The first is that of the output.
func (c *collector) offerHeader(header []byte) {
	if len(c.header) == 0 {
		c.header = header
	}
}

func (c *collector) apply(e *effect.Effect) {
	d, b := c.d, c.d.store.Batch(e.Batch.ID)
	b.Done = b.Done || e.Kind == effect.Done
	if e.Kind == effect.Done && (!d.settings.WholeResults || b.Known) {
		return
	}
	t := task{finished: e.Kind == effect.Done, Delivery: sink.Delivery{
		Header: c.header, Opens: !b.Delivered, Last: e.Flag || e.Kind == effect.Done, Fatal: e.N != effect.Counted, Known: b.Known,
		Number: e.Batch.Number, Offset: e.Batch.Before.Bytes, Status: b.Status, Size: e.Batch.Size, Place: b.Place,
	}}
	t.CutShort = e.N == effect.Beyond && !b.Done
	if d.settings.Way != config.Persistent { // whose header has been taken off
		t.HeaderLines = max(d.command.Split.HeaderLines, b.HeaderLines)
	}
	if e.Failure != nil && t.Last {
		t.failure = d.describe(e.Failure)
	}
	if t.Offset > 0 {
		t.Prefix = d.command.Split.Prefix
	}
	switch {
	case t.finished:
		t.Input, t.Output = b.Input.Hold(), span.HoldAll(slices.DeleteFunc(slices.Clone(b.Output), span.Span.IsStderr))
	case t.Last:
		b.Done = true // so that it is not ended again
		t.Input, t.routed, b.Input, b.Fed, b.Routed = b.Input, b.Routed, span.Queue{}, 0, nil
		if e.N == effect.Fatal {
			c.fatal = t.failure
		} else if t.failure == nil && !t.Skipped() && d.settings.Way != config.Persistent {
			d.command.note(b, e.Batch)
		}
		fallthrough
	default:
		t.Output, b.Output, b.Delivered = b.Output, nil, true
	}
	c.add(t)
}

func (c *collector) add(t task) {
	if c.closed {
		t.release()
		return
	}
	c.tasks = append(c.tasks, t)
	c.wake.Signal()
}

// drop releases output that belongs to no result. Stderr is written all the same.
func (c *collector) drop(output ...span.Span) {
	for _, s := range output {
		if s.Stderr {
			c.add(task{Delivery: sink.Delivery{Output: []span.Span{s}}, aside: true})
		} else {
			s.Release()
		}
	}
}

// addHeld adds what the jobs of a run that is over have printed, in input order,
// though they do not count as done.
func (c *collector) addHeld() {
	for w := range c.d.workers {
		w.jobs.handOver()
	}
	for batch := range c.d.sched.Undelivered() {
		if b := c.d.store.Batch(batch.ID); (len(b.Output) > 0 || b.Delivered && !b.Done) && !b.Known {
			c.apply(&effect.Effect{Kind: effect.Deliver, Batch: batch, Flag: true, N: effect.Beyond})
		}
	}
}

// reportOf describes the failure that ends the run. Its batch may be gone by then.
func (c *collector) reportOf(f *effect.Failure) *report {
	if c.fatal != nil && c.fatal.Failure == f {
		return c.fatal
	}
	return c.d.describe(f)
}

// run is the collector's goroutine.
func (c *collector) run(out Outlet) {
	d := c.d
	for flushed := true; ; {
		t, ok, over := c.next(flushed)
		var err error
		if ok {
			err, flushed = c.do(t, out.Sink), flushed && t.finished
		} else if over {
			break
		} else {
			err, flushed = out.Flush(), true
		}
		if err != nil {
			d.Stop(err)
		} else if ok && !t.finished && !t.aside {
			d.report(event.Event{Kind: event.Delivered})
		}
	}

	d.mu.Lock()
	why, failed, orderly, exam := d.err, d.failure, d.orderly, d.exam
	header := c.header
	d.mu.Unlock()
	switch {
	case failed != nil:
		why = failed.error()
	case why == nil && !orderly:
		why = failure.ErrOver
	case why == nil:
		if why = exam.wait(); why == nil && out.Verify != nil {
			why = out.Verify()
		}
		if why == nil && len(header) > 0 && d.settings.Unanswered { // no result need have followed it
			why = out.Deliver(sink.Delivery{Header: header})
		}
		if why != nil {
			d.Stop(why)
		}
	}
	if err := out.Close(why); err != nil {
		d.Stop(err)
	}
}

// next returns the next task, and waits for one if the sink has been flushed. Once
// the run is over, only a sink.Keeper has any, and the output of jobs.
// It takes the lock itself.
func (c *collector) next(flushed bool) (t task, ok, over bool) {
	d := c.d
	d.mu.Lock()
	defer d.mu.Unlock()
	for {
		jobs := d.sched != nil && d.spec.Arguments != nil
		if d.over && jobs && len(c.tasks) == 0 {
			c.addHeld()
		}
		for len(c.tasks) > 0 {
			t = c.tasks[0]
			if c.tasks = slices.Delete(c.tasks, 0, 1); t.finished || !d.over || jobs {
				return t, true, d.over
			}
			t.release()
		}
		if c.closed = d.over; d.over || !flushed {
			return task{}, false, d.over
		}
		c.wake.Wait()
	}
}

// do carries t out. It must be called without the lock.
func (c *collector) do(t task, to sink.Sink) (err error) {
	defer t.release()
	if t.failure != nil {
		t.Failure = t.failure.error()
	}
	if t.routed != nil {
		t.Output = make([]span.Span, 1)
		t.Output[0], err = t.routed.Merge(c.d.Pool, c.d.command.ReplyFormat)
		t.routed = nil
	}
	if keeper, keeps := to.(sink.Keeper); t.finished && keeps {
		return keeper.Finished(t.Delivery)
	} else if t.finished || err != nil {
		return err
	}
	return deliverApart(t.Delivery, to, c.d.Stderr)
}

func (t *task) release() {
	span.ReleaseAll(t.Output)
	t.Input.Clear()
	t.routed.Release()
	if t.done != nil {
		close(t.done)
	}
}
