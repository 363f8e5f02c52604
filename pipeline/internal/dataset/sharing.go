package dataset

import (
	"hash/maphash"
	"sync"
)

// A sharing tells which words are given to several jobs. If jobs write such a file, say a
// common log, then no state of it is the one that an output was made from.
type sharing struct {
	mu   sync.Mutex
	seed maphash.Seed
	jobs map[uint64]int64 // the number of the job that has a word, or several
}

const several = -1

func newSharing() *sharing { return &sharing{seed: maphash.MakeSeed(), jobs: map[uint64]int64{}} }

// note takes the words of a job, which it may have had before.
func (s *sharing) note(words []string, job int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, word := range words {
		key := maphash.String(s.seed, word)
		if first, seen := s.jobs[key]; !seen {
			s.jobs[key] = job
		} else if first != job {
			s.jobs[key] = several
		}
	}
}

func (s *sharing) has(word string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.jobs[maphash.String(s.seed, word)] == several
}
