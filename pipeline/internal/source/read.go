package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A reader turns files into spans.
type reader struct {
	layout
	pool   *buffer.Pool
	ahead  *compression.Ahead
	closed *atomic.Bool
	sniffs bool // the first bytes may show a format
	to     *selection
	notice func(text string) // may be nil

	head       *Head  // once a file has had any bytes
	first      string // the name of that file
	file       *file  // that is being read
	looked     *file  // the latest whose first rows have been looked at
	done, size int64  // bytes in the files before it, and in all (-1 if not known)
}

// readAll calls read for one file after another, and decompresses ahead of it.
func (r *reader) readAll(files []*file, read func(i int, f *file) error) error {
	for _, f := range files {
		if !f.regular() || r.size < 0 {
			r.size = -1
		} else {
			r.size += max(f.size(), 0)
		}
	}
	if r.ahead = decompressAhead(files, r.pool); r.ahead != nil {
		defer r.ahead.Close()
	}
	for i, f := range files {
		err := read(i, f)
		if r.done += max(f.size(), 0); !f.shared {
			f.close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// openIfEmpty announces an input that has had no bytes.
func (r *reader) openIfEmpty() error {
	if r.head != nil {
		return nil
	}
	return r.to.Opened(Head{Format: r.format})
}

// read reads one file, which others may follow.
func (r *reader) read(f *file, followed bool) error {
	r.file, f.end = f, f.start
	contents, err := r.contents(f)
	if err != nil {
		return err
	}
	defer contents.Close()
	var src io.Reader = contents
	if r.text() {
		if src = asUTF8(src); r.endsInNewline() {
			src = withNewlines(src)
		}
	}
	c := span.NewCutter(r.pool, r.format, r.MaxRecord, f.StartAt(f.start))
	defer c.Reset()
	header, more, err := r.readHead(f, c, src)
	if err == nil && len(header)+len(c.Pending()) > 0 {
		err = r.begin(f, header, c.Pending(), followed)
	}
	if err != nil {
		return err
	}
	ended, err := r.readRecords(f, c, src, more, followed)
	if err != nil {
		return err
	}
	// The plain command would have come to the end later than we do, and seen
	// what was appended meanwhile. So look again when the work is done.
	if !followed && f.plain() && r.head != nil && r.to.Settle() {
		if grown, _ := f.growth(); grown > 0 && !ended {
			return fmt.Errorf("%s grew in the middle of its last record, which had already been dealt", f.Name)
		} else if grown > 0 {
			if _, err := r.readRecords(f, c, src, nil, false); err != nil {
				return err
			}
		}
	}
	if f.plain() {
		_, err = f.growth()
	}
	return err
}

// readRecords reads to the end of the input, or goes on from a read that
// returned readErr. It reports whether the last record had its delimiter.
func (r *reader) readRecords(f *file, c *span.Cutter, src io.Reader, readErr error, followed bool) (ended bool, err error) {
	delimiter, simple := r.format.Simple()
	unread := f.shared && simple && r.MaxRecord >= span.Size
	for ; ; readErr = c.Read(src, r.blockSize(c, f)) {
		atEOF := errors.Is(readErr, io.EOF)
		ended = len(c.Pending()) == 0 || bytes.HasSuffix(c.Pending(), r.format.Delimiter())
		if atEOF && followed && !ended {
			c.Add(r.format.Delimiter())
		}
		s, cutErr := c.Cut(atEOF)
		if s.Len() > 0 {
			if err := r.pass(f, s, !atEOF); err != nil {
				return false, err
			}
		}
		switch {
		case cutErr != nil:
			return false, fmt.Errorf("%v: %w", span.Place{First: c.At, Last: c.At}, cutErr)
		case atEOF:
			return ended, nil
		case readErr != nil:
			return false, failure.Cannot("read", f.Name, readErr)
		case unread && s.Len() > 0:
			unread = false
			if err := r.passRanges(f, c, delimiter, s.Len()/s.Records); err != nil {
				return false, err
			}
		}
	}
}

func (r *reader) blockSize(c *span.Cutter, f *file) int {
	if c.At.Offset-f.start < firstBlock/2 {
		return min(firstBlock, r.pool.BlockSize())
	}
	return r.pool.BlockSize()
}

// pass emits s. Records that the workers can get from the file need no memory.
func (r *reader) pass(f *file, s span.Span, asInFile bool) error {
	r.remarkOnStrays(f, s)
	if f.shared && asInFile && s.Len() > firstBlock {
		s.Release()
		s.Piece = buffer.Range(f.File, s.At.Offset, s.Len())
	} else if f.regular() && s.Len() < smallFile {
		defer s.Release()
		s.Piece = r.pool.Clone(s.Bytes())
	}
	return r.emit(s)
}

// emit passes s on.
func (r *reader) emit(s span.Span) error {
	read := r.done + r.file.end - r.file.start
	if r.size < 0 || read > r.size {
		return r.to.emit(s, 0)
	}
	return r.to.emit(s, float64(read)/float64(r.size))
}
