// Package store has the bytes of a run: the backlog, and the input and result of each
// batch. The driver's lock guards it.
package store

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

// A Payload is the bytes of a batch.
type Payload struct {
	Input  span.Queue
	Fed    int // spans of it
	Place  span.Place
	Output []span.Span
	Routed *Routed // with a key, in place of output

	Section *Section // nil if the input has none
	Leads   bool     // it has the first records of that

	Status      int
	HeaderLines int  // if it is known
	Known       bool // its result came with the input
	Done        bool // it has all of its result
	Delivered   bool // some of it
}

// A Repeat is a record that may have the result of an earlier one.
type Repeat struct {
	Record span.Span
	Recall func() (result span.Span, status int, known bool)
}

// The Store has the bytes of a run. It implements state.Store.
type Store struct {
	Pool   *buffer.Pool
	Format *record.Format
	KeyOf  func(rec []byte) []byte

	Backlog  span.Queue
	Known    []Payload  // that wait for Recall
	Repeats  []Repeat   // that wait for Repeat
	batches  []*Payload // by id
	Sections sections

	spillLimit *int64 // once it has been asked for
	Keyless    int64  // records before the first that had a key; -1 after it
}

// Batch returns the bytes of a batch, which may have none yet.
func (s *Store) Batch(id effect.ID) *Payload {
	for int(id) >= len(s.batches) {
		s.batches = append(s.batches, new(Payload))
	}
	return s.batches[id]
}

// Take implements state.Store.
func (s *Store) Take(id effect.ID, q quota.Quota) (taken, backlog quota.Size, err error) {
	records, err := s.Backlog.Take(q, s.Pool, s.Format)
	if len(records.Spans) > 0 {
		b, place := s.Batch(id), records.Place()
		s.Sections.take(b, records.Bytes)
		b.Place = span.Place{First: cmp.Or(b.Place.First, place.First), Last: place.Last}
		for _, part := range records.Spans {
			b.Input.Push(part)
		}
	}
	return records.Size(), s.Backlog.Size(), err
}

// Divide implements state.Store.
func (s *Store) Divide(id, restID effect.ID, records int64) (front, back quota.Size, err error) {
	b, rest := s.Batch(id), s.Batch(restID)
	if records >= b.Input.Records && !b.Input.Guessed() {
		return b.Input.Size(), back, nil
	}
	first, err := b.Input.Take(quota.Records(records), s.Pool, s.Format)
	b.Input, rest.Input, rest.Section = first, b.Input, b.Section
	for _, p := range []*Payload{b, rest} {
		if p.Fed = len(p.Input.Spans); p.Fed > 0 {
			p.Place = p.Input.Place()
		}
	}
	return b.Input.Size(), rest.Input.Size(), err
}

// Reach implements state.Store.
func (s *Store) Reach(id effect.ID, bytes int64) (records int64, err error) {
	return s.Batch(id).Input.Reach(bytes, s.Format)
}

// Repeat implements state.Store.
func (s *Store) Repeat(id effect.ID) (int64, bool) {
	b, r := s.Batch(id), s.Repeats[0]
	s.Repeats[0], s.Repeats = Repeat{}, s.Repeats[1:]
	b.Input.Push(r.Record)
	result, status, known := r.Recall()
	if b.Place, b.Status, b.Known = r.Record.Place(), status, known; known {
		b.Output = []span.Span{result}
	}
	return int64(result.Len()), known
}

// InUse implements state.Store.
func (s *Store) InUse() int64 { return s.Pool.Used() }

// SpillLimit implements state.Store.
func (s *Store) SpillLimit() int64 {
	if s.spillLimit == nil {
		var fs unix.Statfs_t
		_ = unix.Statfs(os.TempDir(), &fs) // without it there is no room
		s.spillLimit = new(min(int64(fs.Bavail)*int64(fs.Bsize)/2, mostSpilled))
	}
	return *s.spillLimit
}

// Spill moves a span to a temporary file, if it is to go there.
func (s *Store) Spill(part *span.Span, how effect.Spill) (err error) {
	if how != effect.InMemory {
		part.Piece, err = s.Pool.Spill(part.Piece)
	}
	if err != nil && how == effect.IfPossible {
		s.spillLimit, err = new(int64), nil
	}
	return err
}

// Apply carries out an effect that is only about the bytes of a batch.
func (s *Store) Apply(e *effect.Effect) (err error) {
	switch b := s.Batch(e.Batch.ID); e.Kind {
	case effect.Empty:
		s.Sections.takeEmpty(b)
	case effect.Recall:
		*b, s.Known[0], s.Known = s.Known[0], Payload{}, s.Known[1:]
		for _, parts := range [][]span.Span{b.Output, b.Input.Spans} {
			for i := range parts {
				err = cmp.Or(err, s.Spill(&parts[i], e.Spill))
			}
		}
	case effect.DropOutput:
		b.dropOutput()
	case effect.DropInput:
		b.DropFed()
	case effect.Free:
		b.Release()
	}
	return err
}

// Clear drops all bytes.
func (s *Store) Clear() {
	s.Backlog.Clear()
	for i := range s.Known {
		s.Known[i].Release()
	}
	for _, b := range s.batches {
		b.Release()
	}
	for _, r := range s.Repeats {
		r.Record.Release()
	}
	s.Known, s.Repeats = nil, nil
}

// DropFed drops the input that has been sent.
func (b *Payload) DropFed() {
	for ; b.Fed > 0; b.Fed-- {
		b.Input.Pop().Release()
	}
}

// dropOutput drops the result of a try. What that wrote to stderr goes before the next.
func (b *Payload) dropOutput() {
	b.Output = slices.DeleteFunc(b.Output, func(s span.Span) bool {
		if !s.Stderr {
			s.Release()
		}
		return !s.Stderr
	})
}

// Release drops all of b.
func (b *Payload) Release() {
	span.ReleaseAll(b.Output)
	b.Input.Clear()
	b.Routed.Release()
	*b = Payload{}
}
