package function

import (
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A queue is where the encoded values of a Map gather. One goroutine appends
// them, at the cost of one atomic write each, and another offers whatever is
// there, so a source that stops to wait leaves none behind.
type queue struct {
	run    *driver.Driver
	chunks chan *chunk   // in order; closed after the last
	more   chan struct{} // wakes the one that offers
	asleep atomic.Bool   // it wants that
	err    error         // why there are no more chunks
}

// A chunk is memory that fills from the front.
type chunk struct {
	data   []byte
	filled atomic.Uint64 // records << 32 | bytes
	full   chan struct{}
}

func newQueue(run *driver.Driver) *queue {
	return &queue{run: run, chunks: make(chan *chunk), more: make(chan struct{}, 1)}
}

// draw puts the values of source in the queue, until either ends.
func draw[In, Out any](q *queue, f *Func[In, Out], source iter.Seq2[In, error]) {
	var (
		drawn  int64
		c      = &chunk{full: make(chan struct{})}
		data   []byte // what c holds
		filled uint64
	)
	defer func() {
		if q.err != nil {
			q.err = fmt.Errorf("record %d: %w", drawn+1, q.err)
		}
		close(c.full)
		close(q.chunks)
	}()
	defer Explain("the source", &q.err)
	for v, err := range source {
		before := len(data)
		if err == nil {
			data, err = f.Encode(data, v, q.run.MaxRecord)
		}
		if q.err = err; err != nil {
			return
		}
		if len(data) > len(c.data) { // it outgrew the chunk, and starts the next
			close(c.full)
			c = &chunk{data: make([]byte, max(64<<10, len(data)-before)), full: make(chan struct{})}
			data, filled, before = append(c.data[:0], data[before:]...), 0, 0
			if !q.send(c) {
				return
			}
		}
		filled += 1<<32 | uint64(len(data)-before)
		c.filled.Store(filled)
		if drawn++; q.asleep.Load() && !q.wake() {
			return
		}
	}
}

func (q *queue) send(c *chunk) bool {
	select {
	case q.chunks <- c:
		return true
	case <-q.run.Ended():
		return false
	}
}

// wake reports whether the run is still on.
func (q *queue) wake() bool {
	q.asleep.Store(false)
	select {
	case q.more <- struct{}{}:
	default:
	}
	select {
	case <-q.run.Ended():
		return false
	default:
		return true
	}
}

// offerAll is the producer's goroutine.
func (q *queue) offerAll() {
	defer q.asleep.Store(true) // so that the source looks up, and sees the end
	at := span.Position{Origin: &span.Origin{Unit: "record"}, Line: 1}
	for {
		select {
		case c, ok := <-q.chunks:
			if !ok {
				q.run.Inlet.End(q.err)
				return
			}
			if q.offer(c, &at) != nil {
				return
			}
		case <-q.run.Ended():
			return
		}
	}
}

// offer offers the records of c as they come.
func (q *queue) offer(c *chunk, at *span.Position) error {
	for taken, full := uint64(0), false; ; {
		fresh := c.filled.Load() - taken
		from, size, records := int(uint32(taken)), int(uint32(fresh)), int(fresh>>32)
		switch {
		case records > 0:
			piece := q.run.Pool.Adopt(c.data[from : from+size : from+size])
			if err := q.run.Inlet.Offer(span.Span{Piece: piece, Records: records, Lines: records, At: *at}, -1); err != nil {
				return err
			}
			taken, *at = taken+fresh, at.After(size, records)
		case full:
			return nil
		case !q.asleep.Swap(true): // look once more, or a value could slip between
		default:
			select {
			case <-q.more:
			case <-c.full:
				full = true
			case <-q.run.Ended():
				return failure.ErrOver
			}
		}
	}
}
