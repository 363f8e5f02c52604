package fingerprint

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
)

// A Set has the Prints of the files and folders that a job is given, each under the checksum of its path.
type Set map[uint32]Print

// TakeAll returns the Set of a job with these words, of which few may name a file.
func TakeAll(words []string, mostEntries int) Set {
	set := Set{}
	for _, word := range words {
		info, err := os.Stat(word)
		shared := func(other string) bool { return isBelow(other, word) } // many jobs have one {//}
		if err == nil && (info.Mode().IsRegular() || info.IsDir() && !slices.ContainsFunc(words, shared)) {
			set[crc32.ChecksumIEEE([]byte(word))] = Take(word, info, mostEntries)
		}
	}
	return set
}

func isBelow(path, folder string) bool {
	inside, _ := filepath.Rel(folder, path) // it is empty if they cannot be compared
	return inside != "." && filepath.IsLocal(inside)
}

// Retake returns the Set as its job has left it, without the shared files that have been written meanwhile.
func (s Set) Retake(mostEntries int, shared func(path string) bool) Set {
	left := Set{}
	for key, before := range s {
		if info, err := os.Stat(before.path); err == nil {
			if now := Take(before.path, info, mostEntries); now.Look == before.Look || !shared(before.path) {
				left[key] = now
			}
		}
	}
	return left
}

// Holds reports whether a stored Set is true of the files in now. One that has gone has not changed.
func (s Set) Holds(now Set) bool {
	for key, then := range s {
		if file, exists := now[key]; exists && !then.Holds(file) {
			return false
		}
	}
	return true
}
