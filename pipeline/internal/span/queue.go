package span

import (
	"iter"
	"slices"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
)

// nibble is the bytes below which a cut is taken for the first of many, so that a span of a
// file is worth keeping in memory. Otherwise it stays a range, which needs no copy.
const nibble = 32 << 10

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

// Size returns how much q holds.
func (q *Queue) Size() quota.Size { return quota.Size{Records: q.Records, Bytes: q.Bytes} }

// Guessed reports whether its number of records is an estimate.
func (q *Queue) Guessed() bool {
	return slices.ContainsFunc(q.Spans, func(s Span) bool { return s.Guessed })
}

// Hold returns the same records, with references of their own.
func (q *Queue) Hold() Queue { return Queue{HoldAll(q.Spans), q.Records, q.Bytes} }

// All yields each record of a queue that is in memory.
func (q *Queue) All(format *record.Format) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, s := range q.Spans {
			for rec := range format.All(s.Bytes()) {
				if !yield(rec) {
					return
				}
			}
		}
	}
}

// Take removes records from the front of q.
func (q *Queue) Take(want quota.Quota, pool *buffer.Pool, format *record.Format) (taken Queue, err error) {
	for len(q.Spans) > 0 {
		room, s := want.Less(taken.Size()), &q.Spans[0]
		enough := len(taken.Spans) > 0
		switch {
		case room.Met():
			return taken, nil
		case int64(s.Records) <= room.Records && int64(s.Len()) <= room.Bytes, want.Fit == quota.Unsplit && !enough:
			taken.Push(q.Pop())
			continue
		case enough && (want.Fit >= quota.Roughly || want.Fit == quota.Closely && taken.Bytes > 24*int64(s.Len())):
			return taken, nil
		}
		extent, err := q.measure(s, room, format)
		if err == nil && !enough && extent.Bytes < nibble {
			err = s.Load(pool, format)
		}
		switch {
		case err != nil:
			return taken, err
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

// measure measures s, which is in q, and whose count may change.
func (q *Queue) measure(s *Span, room quota.Quota, format *record.Format) (record.Extent, error) {
	q.tally(*s, -1)
	defer func() { q.tally(*s, 1) }()
	return s.measure(room, format)
}

// Reach returns how many records Take must take to have at least so many bytes, or all.
func (q *Queue) Reach(bytes int64, format *record.Format) (records int64, err error) {
	for i := 0; i < len(q.Spans) && bytes > 0; i++ {
		s := &q.Spans[i]
		if bytes >= int64(s.Len()) {
			records, bytes = records+int64(s.Records), bytes-int64(s.Len())
			continue
		}
		within, err := q.measure(s, quota.Quota{Records: quota.Unlimited, Bytes: bytes}, format)
		if int64(within.Bytes) < bytes {
			records++
		}
		return records + int64(within.Records), err
	}
	return records, nil
}
