package span

import (
	"math"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
)

// A Queue is a sequence of spans, which it owns.
type Queue struct {
	Spans          []Span
	Records, Bytes int64
}

// Push adds s at the end.
func (q *Queue) Push(s Span) {
	q.Spans = append(q.Spans, s)
	q.tally(s, 1)
}

// Pop removes the first span, which there must be.
func (q *Queue) Pop() Span {
	s := q.Spans[0]
	q.Spans[0] = Span{}
	q.Spans = q.Spans[1:]
	q.tally(s, -1)
	return s
}

func (q *Queue) tally(s Span, sign int64) {
	q.Records += sign * int64(s.Records)
	q.Bytes += sign * int64(s.Len())
}

// Clear releases all spans.
func (q *Queue) Clear() {
	ReleaseAll(q.Spans)
	*q = Queue{}
}

// Place returns where the records of a queue that has some came from.
func (q *Queue) Place() Place {
	return Place{q.Spans[0].Place().First, q.Spans[len(q.Spans)-1].Place().Last}
}

// A Fit says how closely a cut must meet its quota.
type Fit int

// The fits, from the strictest.
const (
	Exactly Fit = iota
	Closely     // within a few percent, if that saves reading a file
	Roughly     // only the first span may be split
	Unsplit     // no span may be
)

// Unlimited is a quota that is never met, and that is safe to add to.
const Unlimited = math.MaxInt64 / 4

// A Quota is the most that a batch should take. It always takes one record.
type Quota struct {
	Records, Bytes int64
	Fit            Fit
}

// Less returns what is left of q.
func (q Quota) Less(taken Queue) Quota {
	return Quota{q.Records - taken.Records, q.Bytes - taken.Bytes, q.Fit}
}

// Met reports whether nothing is left of q.
func (q Quota) Met() bool { return q.Records <= 0 || q.Bytes <= 0 }

// Take removes records from the front of q.
func (q *Queue) Take(want Quota, pool *buffer.Pool, format *record.Format) (taken Queue, err error) {
	for len(q.Spans) > 0 {
		room, s := want.Less(taken), &q.Spans[0]
		enough := len(taken.Spans) > 0
		switch {
		case room.Met():
			return taken, nil
		case int64(s.Records) <= room.Records && int64(s.Len()) <= room.Bytes, want.Fit == Unsplit && !enough:
			taken.Push(q.Pop())
			continue
		case enough && (want.Fit >= Roughly || want.Fit == Closely && taken.Bytes > 24*int64(s.Len())):
			return taken, nil
		}
		q.tally(*s, -1)
		err := s.Load(pool, format)
		q.tally(*s, 1)
		if err != nil {
			return taken, err
		}
		extent := format.Prefix(s.Bytes(), int(room.Records), int(room.Bytes))
		switch {
		case enough && int64(extent.Bytes) > room.Bytes:
			return taken, nil
		case extent.Bytes == s.Len():
			taken.Push(q.Pop())
			continue
		}
		front, rest := s.Split(extent)
		*s = rest
		q.tally(front, -1)
		taken.Push(front)
		break
	}
	return taken, nil
}
