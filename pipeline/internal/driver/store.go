package driver

import (
	"cmp"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// mostSpilled is the bytes of results that may wait in a temporary file just to
// keep workers busy, if that is no more than half of the free space.
const mostSpilled = 16 << 30

// A payload is the bytes of a batch.
type payload struct {
	input  span.Queue
	fed    int // spans of it
	place  span.Place
	output []span.Span
	routed *routed // with a key, in place of output

	section *Section // nil if the input has none
	leads   bool     // it has the first records of that

	status      int
	headerLines int  // if it is known
	known       bool // its result came with the input
	delivered   bool // some of it
}

// A repeat is a record that may have the result of an earlier one.
type repeat struct {
	rec    span.Span
	recall func() (result span.Span, status int, known bool)
}

// The store has the bytes of a run. It implements sched.Store.
type store struct {
	pool   *buffer.Pool
	format *record.Format
	keyOf  func(rec []byte) []byte

	backlog  span.Queue
	known    []payload  // that wait for Recall
	repeats  []repeat   // that wait for Repeat
	batches  []*payload // by id
	sections sections

	spillLimit *int64 // once it has been asked for
	keyless    int64  // records before the first that had a key; -1 after it
}

func (s *store) batch(id effect.ID) *payload {
	for int(id) >= len(s.batches) {
		s.batches = append(s.batches, new(payload))
	}
	return s.batches[id]
}

func (s *store) Take(id effect.ID, q quota.Quota) (taken, backlog quota.Size, err error) {
	records, err := s.backlog.Take(q, s.pool, s.format)
	if len(records.Spans) > 0 {
		b, place := s.batch(id), records.Place()
		s.sections.take(b, records.Bytes)
		b.place = span.Place{First: cmp.Or(b.place.First, place.First), Last: place.Last}
		for _, part := range records.Spans {
			b.input.Push(part)
		}
	}
	return records.Size(), s.backlog.Size(), err
}

func (s *store) Divide(id, restID effect.ID, records int64) (front, back quota.Size, err error) {
	b, rest := s.batch(id), s.batch(restID)
	if records >= b.input.Records && !b.input.Guessed() {
		return b.input.Size(), back, nil
	}
	first, err := b.input.Take(quota.Records(records), s.pool, s.format)
	b.input, rest.input, rest.section = first, b.input, b.section
	for _, p := range []*payload{b, rest} {
		if p.fed = len(p.input.Spans); p.fed > 0 {
			p.place = p.input.Place()
		}
	}
	return b.input.Size(), rest.input.Size(), err
}

func (s *store) Repeat(id effect.ID) (int64, bool) {
	b, r := s.batch(id), s.repeats[0]
	s.repeats[0], s.repeats = repeat{}, s.repeats[1:]
	b.input.Push(r.rec)
	result, status, known := r.recall()
	if b.place, b.status, b.known = r.rec.Place(), status, known; known {
		b.output = []span.Span{result}
	}
	return int64(result.Len()), known
}

func (s *store) InUse() int64 { return s.pool.Used() }

func (s *store) SpillLimit() int64 {
	if s.spillLimit == nil {
		var fs unix.Statfs_t
		_ = unix.Statfs(os.TempDir(), &fs) // without it there is no room
		s.spillLimit = new(min(int64(fs.Bavail)*int64(fs.Bsize)/2, mostSpilled))
	}
	return *s.spillLimit
}

// spill moves a span to a temporary file, if it is to go there.
func (s *store) spill(part *span.Span, how effect.Spill) (err error) {
	if how != effect.InMemory {
		part.Piece, err = s.pool.Spill(part.Piece)
	}
	if err != nil && how == effect.IfPossible {
		s.spillLimit, err = new(int64), nil
	}
	return err
}

func (s *store) apply(e *effect.Effect) (err error) {
	switch b := s.batch(e.Batch.ID); e.Kind {
	case effect.Empty:
		s.sections.takeEmpty(b)
	case effect.Recall:
		*b, s.known[0], s.known = s.known[0], payload{}, s.known[1:]
		for _, parts := range [][]span.Span{b.output, b.input.Spans} {
			for i := range parts {
				err = cmp.Or(err, s.spill(&parts[i], e.Spill))
			}
		}
	case effect.DropOutput:
		b.dropOutput()
	case effect.DropInput:
		b.dropFed()
	case effect.Free:
		b.release()
	}
	return err
}

func (s *store) clear() {
	s.backlog.Clear()
	for i := range s.known {
		s.known[i].release()
	}
	for _, b := range s.batches {
		b.release()
	}
	for _, r := range s.repeats {
		r.rec.Release()
	}
	s.known, s.repeats = nil, nil
}

func (b *payload) dropFed() {
	for ; b.fed > 0; b.fed-- {
		b.input.Pop().Release()
	}
}

// dropOutput drops the result of a try. What that wrote to stderr goes before the next.
func (b *payload) dropOutput() {
	b.output = slices.DeleteFunc(b.output, func(s span.Span) bool {
		if !s.Stderr {
			s.Release()
		}
		return !s.Stderr
	})
}

func (b *payload) release() {
	span.ReleaseAll(b.output)
	b.input.Clear()
	b.routed.release()
	*b = payload{}
}
