package source

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A file is one file or stream to read records from.
type file struct {
	span.Origin
	path   string      // empty for the caller's reader
	stream io.Reader   // the caller's reader
	info   fs.FileInfo // as first seen; nil if it is no file
	start  int64       // the offset of a file that the shell has partly read
	end    int64       // how far it has been read
	shared bool        // the workers have it open
}

func newFile(path string, stdin io.Reader) (f *file, err error) {
	f = &file{Origin: span.Origin{Name: failure.Name(path), Unit: "line"}, path: path}
	if path == "-" {
		if f.Name, f.path, f.stream = "stdin", "", stdin; stdin == nil {
			f.stream = strings.NewReader("")
		}
		if f.File, _ = stdin.(*os.File); f.File == nil {
			return f, nil
		}
		if f.info, err = f.File.Stat(); err == nil && f.regular() {
			f.start, err = f.File.Seek(0, io.SeekCurrent)
		}
	} else if f.info, err = os.Stat(path); err == nil {
		// Opening a FIFO would wait for its writer, so only ask.
		err = unix.Access(path, unix.R_OK)
	}
	if err == nil && f.info.IsDir() {
		err = unix.EISDIR
	}
	if err == nil && compression.ByName(f.path) == compression.Unsupported {
		err = compression.ErrUnsupported
	}
	if err != nil {
		return nil, failure.Cannot("read", f.Name, err)
	}
	return f, nil
}

func (f *file) regular() bool { return f.info != nil && f.info.Mode().IsRegular() }

// plain reports whether the records are the bytes of a regular file.
func (f *file) plain() bool { return f.regular() && compression.ByName(f.path) == compression.None }

// size returns the bytes that there were to read at first, or -1 if not known.
func (f *file) size() int64 {
	if !f.regular() || f.info.Size() == 0 { // as in /proc, which has more
		return -1
	}
	return max(f.info.Size()-f.start, 0)
}

func (f *file) open() (err error) {
	if f.path != "" && f.File == nil {
		if f.File, err = os.Open(f.path); err != nil {
			return failure.Cannot("read", f.Name, err)
		}
		if f.regular() {
			f.info, err = f.File.Stat()
		}
	}
	return err
}

func (f *file) close() {
	if f.path != "" {
		_ = f.File.Close() // it was only read, and nil is harmless
	}
}

// growth returns how many bytes a regular file has past what was read. One that
// shrank is an error: what was read of it may be only a part, or a mix.
func (f *file) growth() (int64, error) {
	if f.size() < 0 {
		return 0, nil
	}
	now, err := f.File.Stat()
	if err != nil {
		return 0, err
	}
	if now.Size() < max(f.info.Size(), f.end) && now.Size() != f.info.Size() {
		return 0, f.shrank()
	}
	return now.Size() - max(f.info.Size(), f.end), nil
}

func (f *file) shrank() error { return fmt.Errorf("%s shrank while it was being read", f.Name) }

// flows reports whether a read would return within timeout. Of a reader that is no
// file, nobody can tell.
func (f *file) flows(timeout time.Duration) (ready bool) {
	_ = withDescriptor(f.File, func(fd fdio.FD) { ready = fd.Readable(timeout) }) // no file is not ready
	return ready || f.regular()
}
