// Package span holds runs of whole records, and where in the input they lie.
package span

import (
	"bytes"
	"cmp"
	"math"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
)

// Size is the size of a span of a large input.
const Size = 1 << 20

// A Span is a run of whole records or, in a filter's result, of bytes.
type Span struct {
	buffer.Piece
	Records int
	Guessed bool // nobody has read the span, and records is an estimate
	Lines   int  // that the records take up
	At      Position
	Numbers []int64 // the line of each record, if some between them were left out
	Stderr  bool    // it is part of a job's stderr, which is kept with its result
}

// IsStderr reports whether s is.
func (s Span) IsStderr() bool { return s.Stderr }

// New returns the span of piece, which extent measures.
func New(piece buffer.Piece, extent record.Extent, format *record.Format, at Position) Span {
	s := Span{Piece: piece, Records: extent.Records, Lines: extent.Lines, At: at}
	if !format.Options().Prefixed && !bytes.HasSuffix(piece.Bytes(), format.Delimiter()) {
		s.Lines++
	}
	return s
}

// Place returns where the records of s came from.
func (s Span) Place() Place {
	p := Place{s.At, s.At.After(s.Len()-1, s.Lines-1)}
	if s.Numbers != nil {
		p.First.Line, p.Last.Line = s.Numbers[0], s.Numbers[len(s.Numbers)-1]
	}
	return p
}

// Split divides s, which it releases, after the given extent.
func (s Span) Split(at record.Extent) (front, rest Span) {
	defer s.Release()
	if at.Bytes == s.Len() {
		at.Lines = s.Lines // with a last line that has no end
	}
	front = Span{Piece: s.Slice(0, at.Bytes), Records: at.Records, Lines: at.Lines, At: s.At}
	rest = Span{Piece: s.Slice(at.Bytes, s.Len()), Records: s.Records - at.Records, Lines: s.Lines - at.Lines, At: s.At.After(at.Bytes, at.Lines)}
	if s.Numbers != nil {
		front.Numbers, rest.Numbers = s.Numbers[:at.Records], s.Numbers[at.Records:]
	}
	return front, rest
}

// Load brings s into memory, and counts its records if they were guessed.
func (s *Span) Load(pool *buffer.Pool, format *record.Format) (err error) {
	if s.Piece, err = pool.Load(s.Piece); err == nil {
		err = s.Count(format)
	}
	return err
}

// format returns the format of the records of s, given that of the run.
func (s *Span) format(run *record.Format) *record.Format {
	if s.At.Origin == nil {
		return run
	}
	return cmp.Or(s.At.Origin.Format, run)
}

// Count makes the number of records exact, and leaves them where they are.
func (s *Span) Count(format *record.Format) (err error) {
	if s.Guessed {
		_, err = s.measure(quota.Records(1), format)
	}
	return err
}

// measure is Count that also returns the extent of the first records that fit in room.
func (s *Span) measure(room quota.Quota, format *record.Format) (front record.Extent, err error) {
	format = s.format(format)
	err = s.Inspect(func(text []byte) {
		if s.Guessed {
			counted := New(buffer.Static(text), format.Prefix(text, math.MaxInt, math.MaxInt), format, s.At)
			s.Records, s.Lines, s.Guessed = counted.Records, counted.Lines, false
		}
		front = format.Prefix(text, int(room.Records), int(room.Bytes))
	})
	return front, err
}

// HoldAll returns the same spans, with references of their own.
func HoldAll(spans []Span) (held []Span) {
	for _, s := range spans {
		s.Piece = s.Hold()
		held = append(held, s)
	}
	return held
}

// ReleaseAll releases each span.
func ReleaseAll(spans []Span) {
	for _, s := range spans {
		s.Release()
	}
}
