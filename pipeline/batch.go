package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// A batch is some consecutive records and their result. It waits in the redo
// queue, or is with a worker, or is done and waits to be collected.
type batch struct {
	prev, next *batch // in input order

	offset, first  int64 // the bytes and records before it
	bytes, records int64
	number         int64 // from 1, in the order of dealing
	place          span.Place
	input          span.Queue // kept only if it may be needed again

	worker    *worker
	began     time.Time     // when its worker could start on it
	blocked   time.Duration // how long its result has waited for room
	tries     int           // that failed
	notBefore time.Time
	narrowed  bool // it is part of a batch that failed

	// In persistent mode:
	owed  int64 // replies still due
	end   int64 // bytes that the process must read to have read it
	trial int64 // unless 0, the batches of this trial get a process to themselves
	doubt *doubt

	output   []span.Span
	held     int64 // bytes in output
	produced int64 // bytes that have ever been in output
	opens    bool  // output starts with the first bytes that a process printed
	done     bool
	failure  *Error
	status   int

	weave  *weave // with --key, the parts that go to each worker
	parent *batch // of such a part
	probe  bool   // it is the header alone
}

func (b *batch) dropOutput() {
	span.ReleaseAll(b.output)
	b.output, b.held, b.produced = nil, 0, 0
}

func (b *batch) release() {
	b.dropOutput()
	b.input.Clear()
	if b.weave != nil {
		for _, part := range b.weave.parts {
			part.dropOutput()
		}
	}
}

// order is the list of the batches that have not been collected, oldest first.
type order struct{ head, tail *batch }

// insertAfter adds b after prev, which is nil only if the list is empty.
func (o *order) insertAfter(prev, b *batch) {
	if b.prev = prev; prev == nil {
		o.head = b
	} else {
		b.next, prev.next = prev.next, b
	}
	if b.next == nil {
		o.tail = b
	} else {
		b.next.prev = b
	}
}

func (o *order) remove(b *batch) {
	if b.prev == nil {
		o.head = b.next
	} else {
		b.prev.next = b.next
	}
	if b.next == nil {
		o.tail = b.prev
	} else {
		b.next.prev = b.prev
	}
	b.prev, b.next = nil, nil
}

// newBatch adds an empty batch after all others.
func (e *engine) newBatch() *batch {
	e.dealt.batches++
	b := &batch{offset: e.dealt.bytes, first: e.dealt.records, number: e.dealt.batches, opens: e.way == Filter}
	e.order.insertAfter(e.order.tail, b)
	return b
}

// claim counts records from the backlog as the newest batch's.
func (e *engine) claim(b *batch, taken span.Queue) {
	if taken.Records == 0 {
		return
	}
	where := taken.Place()
	if b.records > 0 {
		where.First = b.place.First
	}
	b.place = where
	b.records += taken.Records
	b.bytes += taken.Bytes
	e.dealt.records += taken.Records
	e.dealt.bytes += taken.Bytes
}

// divide leaves b, whose input was kept, its first records. It returns a new
// batch of the rest, or nil if none are left.
func (e *engine) divide(b *batch, records int64) *batch {
	front, err := b.input.Take(span.Quota{records, span.Unlimited, span.Exactly}, e.pool, e.format)
	if err != nil {
		e.stop(err)
		front.Clear()
		return nil
	}
	rest := b.input
	b.input, b.records, b.bytes, b.place = front, front.Records, front.Bytes, front.Place()
	if len(rest.Spans) == 0 {
		return nil
	}
	e.dealt.batches++
	tail := &batch{
		offset: b.offset + b.bytes, first: b.first + b.records, bytes: rest.Bytes, records: rest.Records,
		number: e.dealt.batches, place: rest.Place(), input: rest,
		tries: b.tries, narrowed: b.narrowed, opens: e.way == Filter,
	}
	tail.doubt, b.doubt = b.doubt, nil
	e.order.insertAfter(b, tail)
	return tail
}
