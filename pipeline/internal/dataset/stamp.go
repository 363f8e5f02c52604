package dataset

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// A stamp says what an output, finished or not, was made from.
type stamp struct {
	Job   string
	Input string // tells whether that has changed
	Bytes int64  // of its records that are done

	Output, Rejects checkpoint.Mark // as they were then
	// Modified is the time of a finished output, in nanoseconds. A stamp without it has
	// only the size of such an Output, and no checksum.
	Modified int64 `json:",omitempty"`

	Plain    int64 // bytes of output, before compression
	Failures int64
	Status   int // the lowest that a batch succeeded with
	Last     int `json:",omitempty"` // that of the last batch

	Program uint32 `json:",omitempty"` // the checksum of the command's own code
	// Files has a checksum of what identifies each file or folder that a job was given and left alone, under one of its path.
	Files map[uint32]uint32 `json:",omitempty"`
}

// identify returns the Input of a whole file.
func identify(info fs.FileInfo) string {
	return fmt.Sprintf("%s %d %d", info.Name(), info.Size(), info.ModTime().UnixNano())
}

// mostFiles keeps a stamp within its attribute.
const mostFiles = 32

// filesOf returns the Files of a job that is given words.
func filesOf(words []string) map[uint32]uint32 {
	files := map[uint32]uint32{}
	for _, word := range words {
		switch info, err := os.Stat(word); {
		case err != nil || len(files) == mostFiles:
		case info.Mode().IsRegular():
			files[crc32.ChecksumIEEE([]byte(word))] = crc32.ChecksumIEEE([]byte(identify(info)))
		case info.IsDir() && !slices.ContainsFunc(words, func(other string) bool { return isBelow(other, word) }): // many jobs share a {//}
			files[crc32.ChecksumIEEE([]byte(word))] = identifyFolder(word)
		}
	}
	return files
}

func isBelow(path, folder string) bool {
	inside, _ := filepath.Rel(folder, path) // it is empty if they cannot be compared
	return inside != "." && filepath.IsLocal(inside)
}

// mostEntries of a folder are looked at.
const mostEntries = 10_000

// identifyFolder returns a checksum of what identifies each file below folder.
func identifyFolder(folder string) uint32 {
	sum, left := crc32.NewIEEE(), mostEntries
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error { // what cannot be read is left out
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				_, _ = fmt.Fprintln(sum, path, identify(info)) // it never fails
			}
		}
		if left--; left == 0 {
			return fs.SkipAll
		}
		return nil
	})
	return sum.Sum32()
}

// outlived reports whether one of the Files has changed since, given those of now. One that has gone has not.
func (s *stamp) outlived(files map[uint32]uint32) bool {
	for path, now := range files {
		if then, given := s.Files[path]; given && then != now {
			return true
		}
	}
	return false
}

// finished returns the stamp of the output at path, or nil if there is no such file.
// It refuses a file that job did not leave as it is.
func finished(path, job string) (*stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil // writing it will say what is wrong, if anything is
	}
	var why string
	switch s, err := readStamp(path); {
	case err != nil:
		why = "it has no mark of having been written by gomap"
	case s.Job != job:
		why = "it was made with another command line"
	case !s.vouchesFor(path, info):
		why = "it has been changed"
	default:
		return &s, nil
	}
	return nil, fmt.Errorf("cannot resume %s: %s (to make it again, remove it)", failure.Name(path), why)
}

// vouchesFor reports whether a finished output is as it was left.
func (s stamp) vouchesFor(path string, info fs.FileInfo) bool {
	return s.Output.Bytes == info.Size() && (s.Modified == 0 || startsWith(path, s.Output))
}

// timeOf returns the Modified of a file. Some archives set all times to 0.
func timeOf(info fs.FileInfo) int64 { return cmp.Or(info.ModTime().UnixNano(), 1) }

// startsWith reports whether the file at path has the bytes of mark.
func startsWith(path string, mark checkpoint.Mark) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var sum checkpoint.Checksum
	_, err = io.CopyN(&sum, file, mark.Bytes)
	return err == nil && uint32(sum) == mark.CRC
}

// isOf reports whether there is an output, and it was made from input.
func (s *stamp) isOf(input string) bool { return s != nil && s.Input == input }

// partial returns the name that an output has until it is whole. It keeps the
// extensions, which say how it is compressed.
func partial(path string) string {
	folder, base := filepath.Split(path)
	return folder + ".gomap-part-" + base
}

// begun returns the stamp of the unfinished output for path, if that vouches for
// its start and goes with want. Otherwise it returns want.
func begun(path string, want stamp) stamp {
	s, err := readStamp(partial(path))
	if err != nil || s.Job != want.Job || s.Input != want.Input || s.Modified != 0 || !startsWith(partial(path), s.Output) {
		return want
	}
	return s
}
