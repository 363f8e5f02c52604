package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

const (
	// bufferedRun is the least that a producer which buffers writes at once.
	bufferedRun = 4096
	// firstBlock is the size of the first read, which is often the only one.
	firstBlock = 64 << 10
)

// A reader turns inputs into spans. It runs on the producer's goroutine.
type reader struct {
	*layout
	pool      *buffer.Pool
	maxRecord int
	counts    bool // every span needs its exact number of records

	// opened is called before the first span, with the header, which is valid
	// from then on, and the first bytes of the input, which are not.
	opened func(header, head []byte) error
	// emit takes each span. An error ends the reading.
	emit func(span.Span) error
	// settle, unless nil, waits until all spans so far have been dealt with, and
	// reports whether more would be welcome.
	settle func() bool

	isOpen     bool
	header     []byte
	headerFrom string
	raw, size  int64 // bytes read from the inputs, and in them (-1 if not known)
}

// readAll reads the inputs one after another.
func (r *reader) readAll(inputs []*file) error {
	for _, in := range inputs {
		if in.size() < 0 || r.size < 0 {
			r.size = -1
		} else {
			r.size += in.size()
		}
	}
	for i, in := range inputs {
		err := r.read(in, i < len(inputs)-1)
		if !in.shared {
			in.close()
		}
		if err != nil {
			return err
		}
	}
	return r.open(nil)
}

func (r *reader) open(head []byte) error {
	if r.isOpen {
		return nil
	}
	r.isOpen = true
	return r.opened(r.header, head)
}

// read reads one input, which others may follow.
func (r *reader) read(in *file, followed bool) error {
	src, err := r.decode(in)
	if err != nil {
		return err
	}
	defer src.Close()
	in.end = in.start
	c := span.NewCutter(r.pool, r.fileFormat, r.maxRecord, in.StartAt(in.start))
	defer c.Reset()
	readErr := r.readHeader(in, c, src, followed)

	ended, err := r.readRecords(in, c, src, readErr, followed)
	if err != nil {
		return err
	}
	// The plain command would have come to the end later than we do, and seen
	// what was appended meanwhile. So look again when the work is done.
	if !followed && in.plain() && r.isOpen && r.settle != nil && r.settle() {
		if grown, _ := in.growth(); grown > 0 && !ended {
			return fmt.Errorf("%s grew in the middle of its last record, which had already been dealt", in.Name)
		} else if grown > 0 {
			if _, err := r.readRecords(in, c, src, nil, false); err != nil {
				return err
			}
		}
	}
	if in.plain() {
		_, err = in.growth()
	}
	return err
}

// readRecords reads to the end of the input, or goes on from a read that
// returned readErr. It reports whether the last record had its delimiter.
func (r *reader) readRecords(in *file, c *span.Cutter, src io.Reader, readErr error, followed bool) (ended bool, err error) {
	delimiter, simple := r.fileFormat.Simple()
	unread := in.shared && simple && r.maxRecord >= span.Size
	for ; ; readErr = c.Read(src, r.blockSize(c, in)) {
		atEOF := errors.Is(readErr, io.EOF)
		ended = len(c.Pending()) == 0 || bytes.HasSuffix(c.Pending(), r.fileFormat.Delimiter())
		if atEOF && followed && !ended {
			c.Add(r.fileFormat.Delimiter())
		}
		s, cutErr := c.Cut(atEOF)
		if s.Len() > 0 {
			if err := r.pass(in, s, !atEOF); err != nil {
				return false, err
			}
		}
		switch {
		case cutErr != nil:
			return false, fmt.Errorf("%v: %w", span.Place{First: c.At, Last: c.At}, cutErr)
		case atEOF:
			return ended, nil
		case readErr != nil:
			return false, readError(in, readErr)
		case unread && s.Len() > 0:
			unread = false
			if err := r.passRanges(in, c, delimiter, s.Len()/s.Records); err != nil {
				return false, err
			}
		}
	}
}

func readError(in *file, err error) error {
	if _, ours := errors.AsType[headerError](err); ours {
		return err
	}
	return failure.Cannot("read", in.Name, err)
}

func (r *reader) blockSize(c *span.Cutter, in *file) int {
	if c.At.Offset-in.start < firstBlock/2 {
		return min(firstBlock, r.pool.BlockSize())
	}
	return r.pool.BlockSize()
}

// pass emits s. Records that the workers can get from the file need no memory.
func (r *reader) pass(in *file, s span.Span, asInFile bool) error {
	if err := r.open(s.Bytes()); err != nil {
		s.Release()
		return err
	}
	if in.shared && asInFile && s.Len() > firstBlock {
		s.Release()
		s.Piece = buffer.Range(in.File, s.At.Offset, s.Len())
	}
	return r.emit(s)
}

// passRanges emits most of the rest of a file, as ranges. Unless their records
// must be counted, it reads only around the cuts. It leaves the file and c at
// the first byte that it did not emit.
func (r *reader) passRanges(in *file, c *span.Cutter, delimiter byte, meanSize int) error {
	in.Delimiter = delimiter
	at, window := c.At, make([]byte, min(max(4<<10, 8*meanSize), span.Size/8))
	r.raw -= int64(len(c.Pending()))
	for at.Offset+span.Size < in.info.Size() {
		start := at.Offset + span.Size - int64(len(window))
		if err := buffer.Range(in.File, start, len(window)).ReadAt(window, 0); err != nil {
			return err
		}
		last := bytes.LastIndexByte(window, delimiter)
		if last < 0 {
			break // records this long are cheap to find by reading them
		}
		size := int(start-at.Offset) + last + 1
		s := span.Span{Piece: buffer.Range(in.File, at.Offset, size), At: at}
		if r.counts {
			counter := byteCounter{of: delimiter}
			if _, err := s.WriteTo(&counter); err != nil {
				return err
			}
			s.Records, s.Lines = max(counter.n, 1), counter.n
		} else {
			s.Records, s.Guessed, s.At.Line = max(size*bytes.Count(window, []byte{delimiter})/len(window), 2), true, 0
		}
		at, r.raw = s.At.After(size, s.Lines), r.raw+int64(size)
		if err := r.emit(s); err != nil {
			return err
		}
	}
	c.Reset()
	c.At, in.end = at, at.Offset
	_, err := in.File.Seek(at.Offset, io.SeekStart)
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

// unread estimates the bytes of records still to come, or returns -1.
func (r *reader) unread(emitted int64) int64 {
	if r.size < 0 || r.raw == 0 || r.raw > r.size {
		return -1
	}
	return int64(min(float64(r.size-r.raw)*float64(emitted)/float64(r.raw), span.Unlimited))
}
