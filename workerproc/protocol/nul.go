package protocol

import (
	"bytes"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

// For Spec.NULFault, each byte of a batch is looked at by the end that has it at
// hand: the coordinator for data, which it mentions in the batch's end frame, and
// the worker for ranges.

// ErrNUL ends a batch in place of io.EOF, if it held a NUL and Spec.NULFault is set.
var ErrNUL = errors.New("the batch held a NUL")

// scanSize is how much of a file is read at a time. It stays in a core's cache.
const scanSize = 128 << 10

// A nulFinder notes whether a batch holds a NUL. A nil one does not look.
type nulFinder struct {
	found bool
	buf   []byte
}

func newNULFinder(spec Spec) *nulFinder {
	if spec.NULFault == "" {
		return nil
	}
	return new(nulFinder)
}

func (f *nulFinder) Write(p []byte) (int, error) {
	f.found = f.found || bytes.IndexByte(p, 0) >= 0
	return len(p), nil
}

// scan looks at a range of a file. Whoever moves it reports any error.
func (f *nulFinder) scan(file fdio.FD, offset int64, size int) {
	if f == nil {
		return
	} else if f.buf == nil {
		f.buf = make([]byte, scanSize)
	}
	for end := offset + int64(size); offset < end; {
		n, _ := unix.Pread(int(file), f.buf[:min(scanSize, end-offset)], offset)
		if n <= 0 {
			return
		}
		_, _ = f.Write(f.buf[:n])
		offset += int64(n)
	}
}

// take reports whether a NUL was found, and starts on the next batch.
func (f *nulFinder) take() (found bool) {
	if f != nil {
		found, f.found = f.found, false
	}
	return found
}
