package fingerprint

import (
	"hash/crc32"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// A Set has the Prints of the files and folders of a job, each under the checksum of its path.
type Set map[uint32]Print

func keyOf(path string) uint32 { return crc32.ChecksumIEEE([]byte(path)) }

// Given is the words of a job, of which few may name a file, and how those were before it ran.
// The zero value has none.
type Given struct {
	watch  *Watch
	words  []string
	before Set
}

// Give looks at the files of a job that has yet to run.
func (w *Watch) Give(words []string, job int64) Given {
	w.Note(words, job)
	g := Given{watch: w, words: words, before: Set{}}
	for path, info := range g.files() {
		g.before[keyOf(path)] = w.before(path, info)
	}
	return g
}

// files yields the words that name a regular file or a folder now.
func (g Given) files() iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		for _, word := range g.words {
			info, err := os.Stat(word)
			inside := func(other string) bool { return isBelow(other, word) } // a {//} also holds the files of other jobs
			if err == nil && (info.Mode().IsRegular() || info.IsDir() && !slices.ContainsFunc(g.words, inside)) && !yield(word, info) {
				return
			}
		}
	}
}

func isBelow(path, folder string) bool {
	inside, _ := filepath.Rel(folder, path) // it is empty if they cannot be compared
	return inside != "." && filepath.IsLocal(inside)
}

// Left returns the files as the job has left them, and those that it has removed as they were.
func (g Given) Left() Set {
	left := Set{}
	for key, before := range g.before {
		if !g.watch.shared(before.path) {
			left[key] = before
		}
	}
	for path, info := range g.files() {
		if before, existed := g.before[keyOf(path)]; existed {
			left[keyOf(path)] = g.watch.after(before, info)
		} else {
			left[keyOf(path)] = Print{Written: true}
		}
	}
	return left
}

// IsAs reports whether the files are as an earlier run of the job has left them. One that has gone
// has not changed. One that has appeared has, unless another job may have made it.
func (g Given) IsAs(left Set) bool {
	for key, now := range g.before {
		if then, existed := left[key]; existed && !then.Holds(now) || !existed && !g.watch.shared(now.path) {
			return false
		}
	}
	return true
}
