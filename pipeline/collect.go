package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// collector is the engine's view of the output.
type collector struct {
	held       int64    // bytes of memory that results, and batches that are done, take
	done       []*batch // with Unordered, in the order of finishing
	delivering *batch
	delivered  int64 // records
}

// finish marks b as ready to be collected.
func (e *engine) finish(b *batch) {
	if b.parent != nil {
		b.done, b = true, b.parent
		if b.weave.waiting--; b.weave.waiting > 0 || b.done {
			return
		}
	}
	if b.failure == nil && !e.sinkReadsInput {
		b.input.Clear()
	}
	e.held += b.weight()
	e.tally.Records += b.records
	e.tally.BytesIn += b.bytes
	// A result without its final delimiter would run into the next, so it waits
	// for its turn, which is the last. A doubt waits for the records before it.
	waits := b.doubt != nil || e.cutShort && b.bytes > 0 && b.offset+b.bytes == e.offered
	if b.done = true; e.Unordered && !e.afterCutoff(b) && !waits {
		e.done = append(e.done, b)
	}
}

// weight returns the memory that a batch takes while it waits, output apart.
func (b *batch) weight() int64 {
	weight := int64(unsafe.Sizeof(*b))
	for _, s := range b.input.Spans {
		weight += int64(unsafe.Sizeof(s)) + s.Footprint()
	}
	return weight
}

// collectable returns the batch that has something to deliver, if any does.
func (e *engine) collectable() *batch {
	b := e.order.head
	if len(e.done) > 0 {
		b = e.done[0]
	}
	switch {
	case b == nil || b == e.delivering:
	case b == e.cutoff:
		if !e.takesArguments() || e.active == 0 || len(b.output) > 0 {
			return b
		}
	case b.failure != nil && e.awaitsProof() && e.cutoff == nil && (e.active > 0 || len(e.redo) > 0 || e.backlog.Records > 0):
	case b.done, len(b.output) > 0 && !e.holds:
		return b
	}
	return nil
}

// collect is the goroutine that delivers results, and ends the run after the last.
func (e *engine) collect() {
	err := e.deliverAll()
	why := cmp.Or(err, context.Cause(e.ctx))
	err = cmp.Or(err, e.sink.Close(why))
	e.do(func() {
		if !e.over || err != nil {
			e.stop(err)
		}
	})
}

func (e *engine) deliverAll() (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for flushed := true; !e.over; {
		b := e.collectable()
		switch {
		case b != nil:
			err, flushed = e.deliver(b), false
		case e.finished && e.settled():
			return cmp.Or(e.inputErr, e.checkInput())
		case !flushed:
			e.mu.Unlock()
			err, flushed = e.sink.Flush(), true
			e.mu.Lock()
		default:
			e.hasOutput.Wait()
		}
		if err != nil {
			e.phase = flushing
			return err
		}
	}
	return nil
}

// deliver hands what there is of b to the sink, and gives up the lock meanwhile.
func (e *engine) deliver(b *batch) (err error) {
	d := sink.Delivery{Header: e.header.text, Output: b.output, Opens: b.opens, Last: b.done, Fatal: b == e.cutoff}
	if d.Fatal && e.takesArguments() && e.active > 0 {
		d.Last = false // its message waits for the jobs that are still running
	}
	var parts [][]span.Span
	if b.weave != nil && !e.loose {
		for _, part := range b.weave.parts {
			parts, part.output = append(parts, part.output), nil
		}
	}
	var size, held int64
	for _, output := range append(parts, d.Output) {
		for _, s := range output {
			size, held = size+int64(s.Len()), held+s.Footprint()
		}
	}
	if d.Last {
		d.Input, d.Failure = b.input, b.failure
	}
	b.output, b.opens, e.delivering = nil, false, b

	e.mu.Unlock()
	if parts != nil {
		d.Output = make([]span.Span, 1)
		d.Output[0], err = e.merge(b.weave.route, parts)
	}
	if d.Failure != nil {
		d.Failure = e.locate(b)
	}
	if err == nil {
		err = e.sink.Deliver(d)
	}
	span.ReleaseAll(d.Output)
	e.mu.Lock()

	e.delivering = nil
	b.held -= size
	e.held -= held
	e.tally.BytesOut += size
	if d.Last {
		e.order.remove(b)
		if len(e.done) > 0 && e.done[0] == b {
			e.done = e.done[1:]
		}
		e.held -= b.weight()
		b.input.Clear()
		if err == nil {
			err = e.account(b, d)
		}
	}
	if err == nil {
		e.advance()
	}
	return err
}

// locate returns the failure of b with its place. That may take reading a file,
// so it is done without the lock.
func (e *engine) locate(b *batch) *Error {
	failure := *b.failure
	failure.Where, failure.Record, failure.Records = b.place.String(), b.first, b.records
	if e.takesArguments() && b.records == 1 {
		const longest = 200
		text := string(e.format.Body(b.input.Spans[0].Bytes()))
		if len(text) > longest {
			text = text[:longest] + "..."
		}
		fields := []string{text}
		if e.spec.Arguments.Sources > 1 {
			fields = strings.Split(text, "\x00")
		}
		failure.Where += " (" + template.Quote(fields) + ")"
	}
	return &failure
}

// account counts a batch that has been delivered, and returns an error if the
// run ends with it.
func (e *engine) account(b *batch, d sink.Delivery) error {
	if d.Fatal {
		return d.Failure
	}
	if doubt := b.doubt; doubt != nil && doubt.echoed && doubt.failures == e.tally.Failures {
		return doubt.miscount
	}
	e.delivered += b.records
	if d.Failure == nil {
		if e.way != Persistent {
			e.statuses = e.statuses.Add(b.status)
		}
		return nil
	}
	e.tally.Failures += b.records
	// A share means little until there are some records to take it of.
	allowed := e.MaxFailurePercent / 100 * math.Max(float64(e.delivered), 100)
	if e.MaxFailures > 0 && e.tally.Failures >= int64(e.MaxFailures) || allowed > 0 && float64(e.tally.Failures) >= allowed {
		return &Error{Status: d.Failure.Status, What: fmt.Sprintf("stopped after %s failed", failure.Count(e.tally.Failures, "record")), Hint: "--max-failures"}
	}
	return nil
}

// verdict returns the error of a run that got through all of its input.
func (e *engine) verdict() error {
	switch {
	case e.tally.Failures > 0 && e.way != function:
		return &Error{Status: StatusSomeFailed, What: failure.Count(e.tally.Failures, "record") + " failed"}
	}
	return e.plan.Verdict(e.statuses)
}
