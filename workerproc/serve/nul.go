package serve

import (
	"bytes"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/workerproc/protocol"
)

// These are in bytes.
const (
	scanSize    = 128 << 10 // of a file, read at a time; it stays in a core's cache
	tailSize    = 4 << 10   // of the output, in which its last line is looked for
	witnessSize = 4 << 20   // of the input, in which that line is looked for
	quietSize   = 16 << 20  // of input without output, after which no such line is hoped for
)

// A nulFinder finds out whether the ranges of files in a batch hold a NUL. A nil one does not look.
//
// Reading them all again adds a fifth to a quick grep, so it lets grep be the witness, if that
// prints the lines that it selects. A grep that selects a line behind a NUL says so, on stderr or
// as its last line. So if it was silent, no NUL comes before any copy of its last line.
type nulFinder struct {
	*protocol.Results // which takes the output

	witnessed bool
	quiet     int       // input since the last output, of any batch
	unscanned []stretch // in order
	tail      []byte    // of the output
	spoke     bool      // on stderr
	found     bool
	buf       []byte
}

// A stretch is a range, and where it starts in its batch.
type stretch struct {
	protocol.Range
	at int64
}

// add takes a range that the command has been given at an offset in its batch.
func (f *nulFinder) add(r protocol.Range, at int64) {
	if f == nil || r.Size == 0 {
		return
	}
	if f.quiet += r.Size; f.witnessed && f.quiet < quietSize {
		f.unscanned = append(f.unscanned, stretch{r, at})
	} else {
		f.scan(r, nil)
	}
}

// truncate forgets all but the first bytes of the batch.
func (f *nulFinder) truncate(size int64) {
	for i := 0; f != nil && i < len(f.unscanned); i++ {
		s := &f.unscanned[i]
		s.Size = int(min(int64(s.Size), max(size-s.at, 0)))
	}
}

// Move implements outlet, and keeps the end of the output.
func (f *nulFinder) Move(pipe fdio.FD, size int) error {
	if f.quiet = 0; len(f.unscanned) == 0 {
		return f.Results.Move(pipe, size)
	}
	if size > tailSize {
		if err := f.Results.Move(pipe, size-tailSize); err != nil {
			return err
		}
		size = tailSize
	}
	kept := copy(f.tail, f.tail[max(len(f.tail)+size-tailSize, 0):])
	f.tail = slices.Grow(f.tail[:kept], size)[:kept+size]
	if _, err := io.ReadFull(pipe, f.tail[kept:]); err != nil {
		return err
	}
	_, err := f.Results.Write(f.tail[kept:])
	return err
}

// Write takes the command's stderr.
func (f *nulFinder) Write(p []byte) (int, error) {
	f.spoke = true
	return len(p), nil
}

// take reports whether the batch held a NUL, and starts on the next.
func (f *nulFinder) take() bool {
	if f == nil {
		return false
	}
	var witness []byte // with a newline at each end
	if i := bytes.LastIndexByte(bytes.TrimSuffix(f.tail, []byte("\n")), '\n'); i >= 0 && !f.spoke {
		witness = f.tail[i:]
	}
	searched := 0
	for _, s := range slices.Backward(f.unscanned) {
		if f.scan(s.Range, witness) {
			break
		}
		if searched += s.Size; searched > witnessSize {
			witness = nil
		}
	}
	found := f.found
	f.unscanned, f.tail, f.spoke, f.found = f.unscanned[:0], f.tail[:0], false, false
	return found
}

// scan reads r from its end, and reports whether it has stopped at a NUL or at the witness.
// Whoever moved r has reported any error.
func (f *nulFinder) scan(r protocol.Range, witness []byte) (stopped bool) {
	f.buf = slices.Grow(f.buf[:0], scanSize)
	for left := r.Size; left > 0 && !f.found; left -= scanSize {
		text := f.buf[:min(left, scanSize)]
		n, _ := unix.Pread(int(r.File), text, r.Offset+int64(left-len(text)))
		text = text[:max(n, 0)]
		if f.found = bytes.IndexByte(text, 0) >= 0; witness != nil && bytes.Contains(text, witness) {
			return true
		}
	}
	return f.found
}
