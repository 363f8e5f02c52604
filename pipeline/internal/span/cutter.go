package span

import (
	"fmt"
	"io"
	"math"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// A Cutter turns a stream of bytes into spans of whole records. It serves the
// input, and the replies of persistent commands and functions.
type Cutter struct {
	pool      *buffer.Pool
	format    *record.Format
	scanner   *record.Scanner
	maxRecord int
	At        Position // of the first pending byte

	room       buffer.Piece
	start, end int // the pending bytes in room
}

// NewCutter returns a cutter of a stream that starts at the given position.
func NewCutter(pool *buffer.Pool, format *record.Format, maxRecord int, at Position) *Cutter {
	return &Cutter{pool: pool, format: format, scanner: format.NewScanner(), maxRecord: maxRecord, At: at}
}

// Pending returns the bytes that have been read and not yet cut.
func (c *Cutter) Pending() []byte { return c.room.Bytes()[c.start:c.end] }

// reserve returns room for at least need more bytes. If it has to allocate, it
// allocates at least size.
func (c *Cutter) reserve(need, size int) []byte {
	if c.room.Len()-c.end < need {
		pending := c.Pending()
		size = max(size, len(pending)+need)
		// A long record doubles its room, to stay linear. Near the limit it gets
		// all at once, since untouched pages cost less than another copy.
		if most := c.maxRecord + 2*Size; len(pending) >= most/9 {
			size = max(size, most)
		} else {
			size = max(size, 2*len(pending))
		}
		room := c.pool.Alloc(size)
		c.start, c.end = 0, copy(room.Bytes(), pending)
		c.room.Release()
		c.room = room
	}
	return c.room.Bytes()[c.end:]
}

// Read reads once from r, into blocks of the given size.
func (c *Cutter) Read(r io.Reader, blockSize int) error {
	room := c.reserve(blockSize/64, blockSize)
	n, err := r.Read(room[:min(len(room), Size)])
	c.end += n
	return err
}

// ReadFull reads exactly size bytes from r.
func (c *Cutter) ReadFull(r io.Reader, size int) error {
	n, err := io.ReadFull(r, c.reserve(size, 0)[:size])
	c.end += n
	return err
}

// Add appends bytes that were not read.
func (c *Cutter) Add(p []byte) { c.end += copy(c.reserve(len(p), 0), p) }

// Skip drops pending bytes that hold so many lines, before any have been cut.
func (c *Cutter) Skip(size, lines int) {
	c.start += size
	c.At = c.At.After(size, lines)
}

// Cut returns the whole records that are pending, which may be none. An error
// is about the record after them, at c.at.
func (c *Cutter) Cut(atEOF bool) (s Span, err error) {
	pending := c.Pending()
	extent, err := c.scanner.Scan(pending, atEOF)
	good := c.withinLimit(pending[:extent.Bytes])
	if good < extent.Bytes || len(pending)-good > c.maxRecord && err == nil {
		err = fmt.Errorf("the record is longer than %s (%v raises the limit; %v and %v say where records end)", failure.Count(c.maxRecord, "byte"), option.MaxRecord, option.Format, option.Delimiter)
	}
	if good == 0 {
		return Span{}, err
	}
	if good < extent.Bytes {
		extent = c.format.Prefix(pending[:good], math.MaxInt, math.MaxInt)
	}
	s = New(c.room.Slice(c.start, c.start+good), extent, c.format, c.At)
	c.Skip(good, extent.Lines)
	if c.end == c.room.Len() && c.start == c.end {
		c.Reset()
	}
	return s, err
}

// withinLimit returns the length of the records before the first that is too long.
func (c *Cutter) withinLimit(whole []byte) (good int) {
	for len(whole)-good > c.maxRecord {
		step := c.format.Prefix(whole[good:], math.MaxInt, c.maxRecord).Bytes
		if step > c.maxRecord {
			return good
		}
		good += step
	}
	return len(whole)
}

// Reset drops the pending bytes, and frees the cutter's memory.
func (c *Cutter) Reset() {
	if c.start < c.end {
		c.scanner = c.format.NewScanner()
	}
	c.room.Release()
	c.room, c.start, c.end = buffer.Piece{}, 0, 0
}

// SetFormat changes the format, before any records have been cut.
func (c *Cutter) SetFormat(format *record.Format) { c.format, c.scanner = format, format.NewScanner() }
