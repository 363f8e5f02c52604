package pipeline

import (
	"bytes"
	"math"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
)

// A span is a run of whole records or, in a filter's result, of bytes.
type span struct {
	buffer.Piece
	records int
	guessed bool // nobody has read the span, and records is an estimate
	lines   int  // that the records take up
	at      position
	numbers []int64 // the line of each record, if some between them were left out
}

// newSpan returns the span of piece, which extent measures.
func newSpan(piece buffer.Piece, extent record.Extent, format *record.Format, at position) span {
	s := span{Piece: piece, records: extent.Records, lines: extent.Lines, at: at}
	if !format.Options().Prefixed && !bytes.HasSuffix(piece.Bytes(), format.Delimiter()) {
		s.lines++
	}
	return s
}

func (s span) place() place {
	p := place{s.at, s.at.after(s.Len()-1, s.lines-1)}
	if s.numbers != nil {
		p.first.line, p.last.line = s.numbers[0], s.numbers[len(s.numbers)-1]
	}
	return p
}

// split divides s, which it releases, after the given extent.
func (s span) split(at record.Extent) (front, rest span) {
	defer s.Release()
	front = span{Piece: s.Slice(0, at.Bytes), records: at.Records, lines: at.Lines, at: s.at}
	rest = span{Piece: s.Slice(at.Bytes, s.Len()), records: s.records - at.Records, lines: s.lines - at.Lines, at: s.at.after(at.Bytes, at.Lines)}
	if s.numbers != nil {
		front.numbers, rest.numbers = s.numbers[:at.Records], s.numbers[at.Records:]
	}
	return front, rest
}

// load brings s into memory, and counts its records if they were guessed.
func (s *span) load(pool *buffer.Pool, format *record.Format) (err error) {
	if s.Piece, err = pool.Load(s.Piece); err == nil && s.guessed {
		*s = newSpan(s.Piece, format.Prefix(s.Bytes(), math.MaxInt, math.MaxInt), format, s.at)
	}
	return err
}

func releaseAll(spans []span) {
	for _, s := range spans {
		s.Release()
	}
}

// A queue is a sequence of spans, which it owns.
type queue struct {
	spans          []span
	records, bytes int64
}

func (q *queue) push(s span) {
	q.spans = append(q.spans, s)
	q.tally(s, 1)
}

func (q *queue) pop() span {
	s := q.spans[0]
	q.spans[0] = span{}
	q.spans = q.spans[1:]
	q.tally(s, -1)
	return s
}

func (q *queue) tally(s span, sign int64) {
	q.records += sign * int64(s.records)
	q.bytes += sign * int64(s.Len())
}

func (q *queue) clear() {
	releaseAll(q.spans)
	*q = queue{}
}

// place returns where the records of a queue that has some came from.
func (q *queue) place() place {
	return place{q.spans[0].place().first, q.spans[len(q.spans)-1].place().last}
}

// A fit says how closely a cut must meet its quota.
type fit int

const (
	exactly fit = iota
	closely     // within a few percent, if that saves reading a file
	roughly     // only the first span may be split
	unsplit     // no span may be
)

// unlimited is a quota that is never met, and that is safe to add to.
const unlimited = math.MaxInt64 / 4

// A quota is the most that a batch should take. It always takes one record.
type quota struct {
	records, bytes int64
	fit            fit
}

func (q quota) less(taken queue) quota {
	return quota{q.records - taken.records, q.bytes - taken.bytes, q.fit}
}

func (q quota) met() bool { return q.records <= 0 || q.bytes <= 0 }

// take removes records from the front of q.
func (q *queue) take(want quota, pool *buffer.Pool, format *record.Format) (taken queue, err error) {
	for len(q.spans) > 0 {
		room, s := want.less(taken), &q.spans[0]
		enough := len(taken.spans) > 0
		switch {
		case room.met():
			return taken, nil
		case int64(s.records) <= room.records && int64(s.Len()) <= room.bytes, want.fit == unsplit && !enough:
			taken.push(q.pop())
			continue
		case enough && (want.fit >= roughly || want.fit == closely && taken.bytes > 24*int64(s.Len())):
			return taken, nil
		}
		q.tally(*s, -1)
		err := s.load(pool, format)
		q.tally(*s, 1)
		if err != nil {
			return taken, err
		}
		extent := format.Prefix(s.Bytes(), int(room.records), int(room.bytes))
		switch {
		case enough && int64(extent.Bytes) > room.bytes:
			return taken, nil
		case extent.Bytes == s.Len():
			taken.push(q.pop())
			continue
		}
		front, rest := s.split(extent)
		*s = rest
		q.tally(front, -1)
		taken.push(front)
		break
	}
	return taken, nil
}
