package dataset

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fingerprint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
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

	Source fingerprint.Print `json:",omitzero"`  // of an input file; without it, Input alone tells
	Files  fingerprint.Set   `json:",omitempty"` // that a job was given, as it left them
}

// stampOf returns the stamp of an output that nothing of the input file f has reached yet.
func stampOf(f source.File, job string) stamp {
	return stamp{Job: job, Input: fingerprint.Describe(f.Info), Source: fingerprint.Take(f.Path, f.Info, 0)}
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

// isOf reports whether there is an output, and it was made from the input that now describes.
func (s *stamp) isOf(now stamp) bool {
	return s != nil && s.Input == now.Input && (s.Source.Inodes == 0 || s.Source.Holds(now.Source))
}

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
	if err != nil || s.Job != want.Job || s.Modified != 0 || !s.isOf(want) || !startsWith(partial(path), s.Output) {
		return want
	}
	want.Source.Content = s.Source.Content
	s.Source = want.Source // it may be a copy
	return s
}
