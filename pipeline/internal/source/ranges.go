package source

import (
	"bytes"
	"io"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// passRanges emits most of the rest of a file, as ranges. Unless their records
// must be counted, it reads only around the cuts. It leaves the file and c at
// the first byte that it did not emit.
func (r *reader) passRanges(f *file, c *span.Cutter, delimiter byte, meanSize int) error {
	f.Delimiter = delimiter
	at, window := c.At, make([]byte, min(max(4<<10, 8*meanSize), span.Size/8))
	for at.Offset+span.Size < f.info.Size() {
		start := at.Offset + span.Size - int64(len(window))
		if err := buffer.Range(f.File, start, len(window)).ReadAt(window, 0); err != nil {
			return err
		}
		last := bytes.LastIndexByte(window, delimiter)
		if last < 0 {
			break // records this long are cheap to find by reading them
		}
		size := int(start-at.Offset) + last + 1
		s := span.Span{Piece: buffer.Range(f.File, at.Offset, size), At: at}
		if r.Counted {
			counter := byteCounter{of: delimiter}
			if _, err := s.WriteTo(&counter); err != nil {
				return err
			}
			s.Records, s.Lines = max(counter.n, 1), counter.n
		} else {
			s.Records, s.Guessed, s.At.Line = max(size*bytes.Count(window, []byte{delimiter})/len(window), 2), true, 0
		}
		at = s.At.After(size, s.Lines)
		f.end = at.Offset
		if err := r.emit(s); err != nil {
			return err
		}
	}
	c.Reset()
	c.At, f.end = at, at.Offset
	_, err := f.File.Seek(at.Offset, io.SeekStart)
	return err
}

// A byteCounter is a writer that counts one byte.
type byteCounter struct {
	of byte
	n  int
}

func (c *byteCounter) Write(p []byte) (int, error) {
	c.n += bytes.Count(p, []byte{c.of})
	return len(p), nil
}
