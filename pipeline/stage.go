package pipeline

import (
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A stage is where the encoded values of a Map gather. One goroutine appends
// them, at the cost of one atomic write each, and another offers whatever is
// there, so a source that stops to wait leaves none behind.
type stage struct {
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

func newStage(run *driver.Driver) *stage {
	return &stage{run: run, chunks: make(chan *chunk), more: make(chan struct{}, 1)}
}

// draw puts the values of source on the stage, until either ends.
func draw[In, Out any](s *stage, f *Func[In, Out], source iter.Seq2[In, error]) {
	var (
		drawn  int64
		c      = &chunk{full: make(chan struct{})}
		data   []byte // what c holds
		filled uint64
	)
	defer func() {
		if s.err != nil {
			s.err = fmt.Errorf("record %d: %w", drawn+1, s.err)
		}
		close(c.full)
		close(s.chunks)
	}()
	defer explain("the source", &s.err)
	for v, err := range source {
		before := len(data)
		if err == nil {
			data, err = f.encode(data, v, s.run.MaxRecord)
		}
		if s.err = err; err != nil {
			return
		}
		if len(data) > len(c.data) { // it outgrew the chunk, and starts the next
			close(c.full)
			c = &chunk{data: make([]byte, max(64<<10, len(data)-before)), full: make(chan struct{})}
			data, filled, before = append(c.data[:0], data[before:]...), 0, 0
			if !s.send(c) {
				return
			}
		}
		filled += 1<<32 | uint64(len(data)-before)
		c.filled.Store(filled)
		if drawn++; s.asleep.Load() && !s.wake() {
			return
		}
	}
}

func (s *stage) send(c *chunk) bool {
	select {
	case s.chunks <- c:
		return true
	case <-s.run.Ended():
		return false
	}
}

// wake reports whether the run is still on.
func (s *stage) wake() bool {
	s.asleep.Store(false)
	select {
	case s.more <- struct{}{}:
	default:
	}
	select {
	case <-s.run.Ended():
		return false
	default:
		return true
	}
}

// offerAll is the producer's goroutine.
func (s *stage) offerAll() {
	defer s.asleep.Store(true) // so that the source looks up, and sees the end
	at := span.Position{Origin: &span.Origin{Unit: "record"}, Line: 1}
	for {
		select {
		case c, ok := <-s.chunks:
			if !ok {
				s.run.Inlet.End(s.err)
				return
			}
			if s.offer(c, &at) != nil {
				return
			}
		case <-s.run.Ended():
			return
		}
	}
}

// offer offers the records of c as they come.
func (s *stage) offer(c *chunk, at *span.Position) error {
	for taken, full := uint64(0), false; ; {
		fresh := c.filled.Load() - taken
		from, size, records := int(uint32(taken)), int(uint32(fresh)), int(fresh>>32)
		switch {
		case records > 0:
			piece := s.run.Pool.Adopt(c.data[from : from+size : from+size])
			if err := s.run.Inlet.Offer(span.Span{Piece: piece, Records: records, Lines: records, At: *at}, -1); err != nil {
				return err
			}
			taken, *at = taken+fresh, at.After(size, records)
		case full:
			return nil
		case !s.asleep.Swap(true): // look once more, or a value could slip between
		default:
			select {
			case <-s.more:
			case <-c.full:
				full = true
			case <-s.run.Ended():
				return failure.ErrOver
			}
		}
	}
}
