package fingerprint

import (
	"hash/maphash"
	"io/fs"
	"sync"
	"time"
)

// A Watch follows the files that the jobs of one run are given. It knows which go to several: if
// jobs write such a file, say a common log, then no state of it is the one that an output was made from.
type Watch struct {
	mostEntries int
	large       sync.Map // the largeFolder at a path

	mu   sync.Mutex
	seed maphash.Seed
	jobs map[uint64]int64 // the number of the job that has a word, or several
}

const several = -1

// NewWatch returns a Watch that does not look into a folder of more than so many entries.
func NewWatch(mostEntries int) *Watch {
	return &Watch{mostEntries: mostEntries, seed: maphash.MakeSeed(), jobs: map[uint64]int64{}}
}

// Note takes the words of a job, which it may have had before.
func (w *Watch) Note(words []string, job int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, word := range words {
		key := maphash.String(w.seed, word)
		if first, seen := w.jobs[key]; !seen {
			w.jobs[key] = job
		} else if first != job {
			w.jobs[key] = several
		}
	}
}

func (w *Watch) shared(word string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.jobs[maphash.String(w.seed, word)] == several
}

// before returns the Print of a file whose job has yet to run.
func (w *Watch) before(path string, info fs.FileInfo) Print {
	const manyFiles = 1000 // take longer to look at than a command does to start
	if folder, ok := w.large.Load(path); ok {
		return folder.(*largeFolder).first
	}
	p := Take(path, info, w.mostEntries)
	if (p.files > manyFiles || p.Look == 0) && w.shared(path) {
		w.large.Store(path, &largeFolder{first: p})
	}
	return p
}

// after returns the Print of a file whose job has ended.
func (w *Watch) after(before Print, info fs.FileInfo) Print {
	take := func() Print { return Take(before.path, info, w.mostEntries) }
	if folder, ok := w.large.Load(before.path); ok {
		return folder.(*largeFolder).recheck(take)
	}
	if now := take(); now.Look == before.Look || !w.shared(before.path) {
		return now
	}
	return Print{Written: true}
}

// A largeFolder is shared, and too large to walk for each job. Until a change to it is seen, jobs get
// its first Print, which at worst has them done again.
type largeFolder struct {
	first Print

	mu      sync.Mutex
	due     time.Time // the next walk
	written bool
}

func (f *largeFolder) recheck(take func() Print) Print {
	const restPerWalk = 20
	f.mu.Lock()
	defer f.mu.Unlock()
	if began := time.Now(); !f.written && began.After(f.due) {
		f.written = take().Look != f.first.Look
		f.due = time.Now().Add(restPerWalk * time.Since(began))
	}
	if f.written {
		return Print{Written: true}
	}
	return f.first
}
