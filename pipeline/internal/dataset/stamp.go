package dataset

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// A stamp says what an output, finished or not, was made from.
type stamp struct {
	Job   string
	Input string // tells whether that has changed
	Bytes int64  // of its records that are done

	Output, Rejects checkpoint.Mark // as they were then; a finished Output has only its size
	Plain           int64           // bytes of output, before compression
	Failures        int64
	Status          int // the lowest that a batch succeeded with
}

// identify returns the Input of a whole file.
func identify(f source.File) string {
	return fmt.Sprintf("%s %d %d", f.Info.Name(), f.Info.Size(), f.Info.ModTime().UnixNano())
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
	case s.Output.Bytes != info.Size():
		why = "it has been changed"
	default:
		return &s, nil
	}
	return nil, fmt.Errorf("cannot resume %s: %s (to make it again, remove it)", failure.Name(path), why)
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
	if err != nil || s.Job != want.Job || s.Input != want.Input {
		return want
	}
	file, err := os.Open(partial(path))
	if err != nil {
		return want
	}
	defer file.Close()
	var sum checkpoint.Checksum
	if _, err := io.CopyN(&sum, file, s.Output.Bytes); err != nil || uint32(sum) != s.Output.CRC {
		return want
	}
	return s
}
