package sink

import (
	"hash/crc32"
	"math"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Replay checks that the input starts as it did before, and skips that part.
type Replay struct {
	*journal
	left  int64
	sum   checksum
	ready func(checkpoint.State) // called when the input is known to match
}

// Start takes the input's header.
func (r *Replay) Start(header []byte) error {
	r.sum.add(header)
	if r.left == 0 { // nothing counts yet, not even what was printed for empty input
		r.mu.Lock()
		r.state = checkpoint.State{Job: r.state.Job, InputCRC: r.sum.value}
		r.mu.Unlock()
		return r.check()
	}
	return nil
}

// Skipping emits what comes after the part that is done.
func (r *Replay) Skipping(emit func(span.Span) error) func(span.Span) error {
	return func(s span.Span) error {
		if r.left == 0 {
			return emit(s)
		}
		var rest span.Span
		if int64(s.Len()) > r.left {
			if err := s.Load(r.Pool, r.Format); err != nil {
				s.Release()
				return err
			}
			s, rest = s.Split(r.Format.Prefix(s.Bytes(), math.MaxInt, int(r.left)))
		}
		r.left -= int64(s.Len())
		err := r.sum.addPiece(s.Piece)
		s.Release()
		if err == nil && (r.left <= 0 || rest.Len() > 0) {
			err = r.check()
		}
		if err != nil {
			rest.Release()
			return err
		}
		return span.PassOn(rest, emit)
	}
}

func (r *Replay) check() error {
	if r.left != 0 || r.sum.value != r.state.InputCRC {
		return r.Refuse("the input that it was made from has changed")
	}
	state := r.state // from here on, others change it
	err := r.activate()
	if err == nil {
		r.ready(state)
	}
	return err
}

// End takes the end of the input.
func (r *Replay) End() error {
	if r.left > 0 {
		return r.Refuse("the input is shorter than the one that it was made from")
	}
	return nil
}

// A checksum is the IEEE CRC-32 of the input so far.
type checksum struct{ value uint32 }

func (c *checksum) add(p []byte) { c.value = crc32.Update(c.value, crc32.IEEETable, p) }

// Write implements io.Writer.
func (c *checksum) Write(p []byte) (int, error) {
	c.add(p)
	return len(p), nil
}

func (c *checksum) addPiece(piece buffer.Piece) error {
	_, err := piece.WriteTo(c)
	return err
}
