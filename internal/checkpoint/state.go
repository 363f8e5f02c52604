// Package checkpoint keeps the file that lets an interrupted job resume: how far
// its output has got, and the finished results that are not in the output yet.
// docs/resuming.md gives the format.
//
// The file is a head and a log. The head is one disk sector, and is overwritten
// in place by one write: no signal can split that, and disks write a sector whole
// or not at all. The log is only appended to, until the whole file is replaced by
// one without the entries that are no longer needed.
package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sort"
)

// State is how far a job has got.
type State struct {
	Version int    // of the format that it was loaded from
	Job     string // a [Digest] of the command line
	Program uint32 // a checksum of the command's own files

	// The input that the output accounts for: its start, whose checksum covers the
	// header too, and in an unordered job later stretches, with gaps between them.
	Prefix  Stretch
	Written []Stretch

	Failures int64     // records
	Failed   []Failure // in the order of output; version 1 does not list them
	Statuses []int     // the latest few that batches succeeded with, each once, the oldest first

	Output, Rejects Mark
	Plain           int64 // the length of the output before compression
	HeaderBytes     int64 // how much of that is its header
	Done            bool  // the job reached the end of its input
	Replacing       bool  // the marks are those of drafts, which may not be installed yet
}

// A Mark is the length and the checksum of a file.
type Mark struct {
	Bytes int64
	CRC   uint32
}

// A Failure is some failed records, and where their results belong in the output.
type Failure struct {
	Stretch
	At     int64 `json:"at"`               // before compression
	Length int64 `json:"length,omitempty"` // of what they printed
}

// Digest returns a short stand-in for data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Stretches returns all that the output accounts for, in order.
func (s *State) Stretches() []Stretch { return append([]Stretch{s.Prefix}, s.Written...) }

// Add accounts for more input. It leaves earlier copies of s as they were.
func (s *State) Add(more Stretch) {
	all := s.Stretches()
	i := max(s.search(more.Offset), 1)
	all = slices.Insert(all, i, more)
	for _, left := range []int{i, i - 1} {
		if left+1 < len(all) && all[left].End() == all[left+1].Offset {
			all = slices.Replace(all, left, left+2, all[left].Join(all[left+1]))
		}
	}
	s.Prefix, s.Written = all[0], all[1:]
}

// Overlaps reports whether the output accounts for any of some.
func (s *State) Overlaps(some Stretch) bool {
	i := s.search(some.Offset)
	return i == 0 || i <= len(s.Written) && s.Written[i-1].Offset < some.End()
}

// search returns the index in Stretches of the first that ends after offset.
func (s *State) search(offset int64) int {
	if offset < s.Prefix.Bytes {
		return 0
	}
	return 1 + sort.Search(len(s.Written), func(i int) bool { return s.Written[i].End() > offset })
}

// AddStatus notes the status that a batch succeeded with. It leaves earlier
// copies of s as they were.
func (s *State) AddStatus(status int) {
	const most = 4 // the head has room for them
	others := slices.DeleteFunc(slices.Clone(s.Statuses), func(old int) bool { return old == status })
	s.Statuses = append(others[max(len(others)+1-most, 0):], status)
}

// needs reports whether r has yet to reach the output.
func (s *State) needs(r Result) bool {
	return !s.Overlaps(r.Stretch) || r.Redone && r.Error == nil && !s.Replacing
}
