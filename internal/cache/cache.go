// Package cache stores results under keys, in a folder that several runs share.
// docs/resuming.md describes the folder.
//
// What is stored may be lost or damaged at any time. That costs a miss, and never
// gives a wrong result.
package cache

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	// MaxResult is the size of the largest result that is stored. Each passes
	// through memory whole.
	MaxResult = 64 << 20

	// writeDelay is how long results gather, to share one sync.
	writeDelay = 150 * time.Millisecond
	// maxPending is the memory that they may take meanwhile, at entryCost bytes
	// more than each result.
	maxPending = 16 << 20
	entryCost  = 128
	// maxKeys bounds a transaction. Each key may touch a page of its
	// own, which stays mapped, with 15 neighbours, until the transaction ends. Mapping
	// is most of its cost, so keys are taken in order, where they share pages.
	maxKeys = 512
	// maxRead is about how many bytes of results are read at once.
	maxRead = 4 << 20
)

// A Store is one run's use of a cache. It is safe for concurrent use.
type Store struct {
	run uint64 // marks what it stores

	dbMu sync.Mutex // held while results are on their way from pending to db
	db   *database

	mu           sync.Mutex
	pending      map[Key]value
	pendingBytes int
	timer        *time.Timer
	err          error // of the first write that failed
}

// Open opens the cache in dir, and creates it if need be.
func Open(dir string) (*Store, error) {
	db, err := openDatabase(dir)
	if err != nil {
		return nil, err
	}
	return &Store{run: rand.Uint64(), db: db, pending: map[Key]value{}}, nil
}

// A Ref leads to a result. The zero Ref leads to none.
type Ref struct {
	key    Key
	number uint64 // in the database
	size   uint32
	value  value // or else still in memory
}

// Found reports whether r leads to a result, as far as is known before reading it.
func (r Ref) Found() bool { return r.number != 0 || r.value != nil }

// Find returns a Ref for each key. The more keys, the less each costs.
func (s *Store) Find(keys []Key) []Ref {
	refs, sorted := make([]Ref, len(keys)), make([]*Ref, len(keys))
	for i, key := range keys {
		refs[i].key, sorted[i] = key, &refs[i]
	}
	slices.SortFunc(sorted, func(a, b *Ref) int { return a.key.compare(b.key) })
	s.dbMu.Lock()
	defer s.dbMu.Unlock()
	for some := range slices.Chunk(sorted, maxKeys) {
		s.db.find(some)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range refs {
		refs[i].value = s.pending[refs[i].key]
	}
	return refs
}

// Read returns the results of the first few refs, and of one at least. A miss is nil.
// It uses those refs up.
func (s *Store) Read(refs []Ref) [][]byte {
	var stored []*Ref
	n := 0
	for size := 0; n < len(refs) && size < maxRead; n++ {
		if r := &refs[n]; r.value == nil && r.number != 0 {
			stored, size = append(stored, r), size+int(r.size)
		}
	}
	slices.SortFunc(stored, func(a, b *Ref) int { return cmp.Compare(a.number, b.number) })
	for some := range slices.Chunk(stored, maxKeys) {
		s.db.read(some)
	}
	results := make([][]byte, n)
	for i := range results {
		if r := &refs[i]; r.value != nil {
			results[i], r.value = r.value.result(), nil
		}
	}
	return results
}

// Put stores a copy of result. Find finds it at once, and other runs in a moment.
// The error may be that of an earlier Put.
func (s *Store) Put(key Key, result []byte) error {
	s.mu.Lock()
	if len(s.pending) == 0 {
		s.timer = time.AfterFunc(writeDelay, func() { _ = s.flush() }) // s.err keeps it
	}
	s.pending[key] = newValue(key, s.run, result)
	s.pendingBytes += len(result) + entryCost
	full, err := s.pendingBytes > maxPending, s.err
	s.mu.Unlock()
	if full {
		return s.flush()
	}
	return err
}

func (s *Store) flush() error {
	s.dbMu.Lock()
	defer s.dbMu.Unlock()
	values := s.takePending()
	keys := slices.SortedFunc(maps.Keys(values), Key.compare)
	var err error
	for some := range slices.Chunk(keys, maxKeys) {
		err = cmp.Or(err, s.db.put(some, values))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	return s.err
}

func (s *Store) takePending() map[Key]value {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	values := s.pending
	s.pending, s.pendingBytes = map[Key]value{}, 0
	return values
}

// Revoke removes all that s has stored, which has turned out to be wrong.
func (s *Store) Revoke() error {
	s.dbMu.Lock()
	defer s.dbMu.Unlock()
	s.takePending()
	return s.db.revoke(s.run)
}

// Close writes the results that are pending. Put must not be called again.
func (s *Store) Close() error { return s.flush() }
