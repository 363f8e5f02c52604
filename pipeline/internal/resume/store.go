package resume

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fingerprint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Store keeps the results that wait for their turn, for a run whose outputs each
// account for themselves. It is a checkpoint with nothing but results, whose offsets
// count from the start of the records of their output. A nil one keeps nothing.
type Store struct {
	path    string
	state   checkpoint.State
	earlier map[string][]checkpoint.Result // by their Of, in order
	divided bool
	keeper  keeper

	saving sync.Mutex
	timer  *time.Timer // nil unless it has been started

	mu    sync.Mutex
	spent map[string]int64 // since the last save
}

// OpenStore reads what job has left at path, and changes nothing.
func OpenStore(path, job string) *Store {
	file, state, err := checkpoint.Load(path)
	if err != nil { // its records just run again
		file = checkpoint.New(path)
	} else if state.Job != job {
		file.Clear()
	}
	s := &Store{
		path: path, state: checkpoint.State{Job: job}, keeper: keeper{file: file, waiting: map[int64]*finished{}},
		earlier: map[string][]checkpoint.Result{}, spent: map[string]int64{},
	}
	results := file.Results()
	slices.SortFunc(results, func(a, b checkpoint.Result) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, r := range results {
		s.earlier[r.Of] = append(s.earlier[r.Of], r)
		s.divided = s.divided || r.Offset > 0
	}
	return s
}

// Earlier returns the results that earlier runs have left for an output, in order.
func (s *Store) Earlier(of string) []checkpoint.Result {
	if s == nil {
		return nil
	}
	return s.earlier[of]
}

// Divided reports whether earlier runs gave the records of some output to several commands.
func (s *Store) Divided() bool { return s != nil && s.divided }

// Recall returns the delivery of r, if that is the result of records.
func Recall(r checkpoint.Result, records span.Queue) (d sink.Delivery, ok bool) {
	got, err := stretchOf(r.Offset, records)
	return deliveryOf(r, records), err == nil && got.Bytes == r.Bytes && got.CRC == r.CRC
}

// Start begins to save. stop gets any later error.
func (s *Store) Start(stop func(error)) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := s.keeper.file.Rewrite(s.state); err != nil {
		return failure.Cannot("write", failure.Name(s.path), err)
	}
	s.timer = time.AfterFunc(saveEvery, func() {
		if err := s.tick(); err != nil {
			stop(err)
		}
	})
	return nil
}

// Keep takes a finished result of the output whose records start at base, and the files that its job was given.
func (s *Store) Keep(d sink.Delivery, of string, base int64, files fingerprint.Set) {
	if s != nil {
		s.keeper.keep(finished{Delivery: d, of: of, base: base, files: files})
	}
}

// Written says that the result at the run's offset need wait no more.
func (s *Store) Written(offset int64) {
	if s != nil {
		s.keeper.written(offset)
	}
}

// Spent says that an output durably has the results of so many bytes of records.
func (s *Store) Spent(of string, bytes int64) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.spent[of] = bytes
	}
}

func (s *Store) tick() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.timer == nil {
		return nil
	}
	s.timer.Reset(saveEvery)
	_, err := s.save(patience)
	return err
}

// save makes the results durable that have waited so long, and counts all that it has.
func (s *Store) save(age time.Duration) (left int, err error) {
	err = s.keeper.addWaiting(age)
	s.mu.Lock()
	left = s.keeper.file.Drop(func(r checkpoint.Result) bool { return r.End() <= s.spent[r.Of] })
	clear(s.spent)
	s.mu.Unlock()
	if err = cmp.Or(err, s.keeper.file.Save(s.state)); err != nil {
		return left, failure.Cannot("write", failure.Name(s.path), err)
	}
	return left, nil
}

// Close leaves the file only if it has results, and those are wanted.
func (s *Store) Close(wanted bool) error {
	if s == nil {
		return nil
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	if s.timer == nil {
		return s.keeper.file.Close()
	}
	s.timer.Stop()
	s.timer = nil
	left, err := s.save(0)
	if left == 0 || !wanted {
		err = os.Remove(s.path)
	}
	return cmp.Or(err, s.keeper.file.Close())
}
