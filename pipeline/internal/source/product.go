package source

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// combines reports whether the records are made from lists, as fields that each
// end in NUL. One file is simply read, so that it can be live.
func combines(lists []List) bool {
	return len(lists) > 1 || len(lists) == 1 && lists[0].File == ""
}

// A column holds the values of one list, each with a NUL after it, and goes through
// them again and again. All but its last chunk wait in a temporary file.
type column struct {
	pool   *buffer.Pool
	format *record.Format // of the file that it is read from
	number int            // from 1
	count  int64
	chunks []buffer.Piece
	last   []byte

	next         int    // of chunks
	room, unread []byte // the chunk that is in memory, and the rest of it
	value        []byte // with its NUL
}

func (c *column) add(value []byte) error {
	if c.count++; bytes.IndexByte(value, 0) >= 0 {
		return fmt.Errorf("record %d of source %d holds a NUL byte, which an argument cannot (%v ends records at NUL)", c.count, c.number, option.Delimiter)
	}
	if c.last = append(append(c.last, value...), 0); len(c.last) < listChunk {
		return nil
	}
	chunk, err := c.pool.Spill(buffer.Static(c.last))
	c.chunks, c.last = append(c.chunks, chunk), c.last[:0]
	return err
}

// Opened makes c the Consumer of a file.
func (c *column) Opened(head Head) error {
	c.format = head.Format
	return nil
}

func (c *column) Offer(s span.Span, _ int64) error {
	defer s.Release()
	for rec := range c.format.All(s.Bytes()) {
		if err := c.add(c.format.Body(rec)); err != nil {
			return err
		}
	}
	return nil
}

func (*column) Settle() bool { return false }

// advance moves to the next value, or to the first.
func (c *column) advance(first bool) error {
	if first {
		c.next, c.unread = 0, nil
	}
	if len(c.unread) == 0 {
		if c.unread = c.last; c.next < len(c.chunks) {
			chunk := c.chunks[c.next]
			c.room = slices.Grow(c.room[:0], chunk.Len())[:chunk.Len()]
			if err := chunk.ReadAt(c.room, 0); err != nil {
				return err
			}
			c.next, c.unread = c.next+1, c.room
		}
	}
	end := bytes.IndexByte(c.unread, 0) + 1
	c.value, c.unread = c.unread[:end], c.unread[end:]
	return nil
}

// A factor is one list, or several that are paired.
type factor struct {
	columns   []*column
	count, at int64
}

// A product is each combination of its factors, the last changing fastest.
type product []*factor

// add appends c, as a factor or as a partner of the last.
func (p *product) add(c *column, paired bool) {
	if !paired || len(*p) == 0 {
		*p = append(*p, &factor{count: quota.Unlimited, at: -1})
	}
	f := (*p)[len(*p)-1]
	f.columns = append(f.columns, c)
}

// size returns the number of combinations, once the columns are filled.
func (p product) size() int64 {
	size := int64(1)
	for _, f := range p {
		for _, c := range f.columns {
			f.count = min(f.count, c.count)
		}
		size = int64(min(float64(size)*float64(f.count), quota.Unlimited))
	}
	return size
}

// next appends the next combination to text.
func (p product) next(text []byte) ([]byte, error) {
	for _, f := range slices.Backward(p) {
		f.at = (f.at + 1) % f.count
		for _, c := range f.columns {
			if err := c.advance(f.at == 0); err != nil {
				return nil, err
			}
		}
		if f.at > 0 {
			break
		}
	}
	for _, f := range p {
		for _, c := range f.columns {
			text = append(text, c.value...)
		}
	}
	return text, nil
}

func (p product) release() {
	for _, f := range p {
		for _, c := range f.columns {
			for _, chunk := range c.chunks {
				chunk.Release()
			}
		}
	}
}

// emit passes on all combinations.
func (p product) emit(to *selection) (err error) {
	from := &span.Origin{Unit: "argument"}
	if len(to.Lists) > 1 {
		from.Unit = "combination"
	}
	var (
		text    []byte
		numbers []int64
	)
	for n, size := int64(1), p.size(); n <= size && err == nil; n++ {
		if text, err = p.next(text); err != nil {
			return err
		}
		if numbers = append(numbers, n); len(text) >= firstBlock || n == size {
			s := span.Span{Piece: to.pool.Adopt(text), Records: len(numbers), At: span.Position{Origin: from}, Numbers: numbers}
			text, numbers, err = nil, nil, to.emit(s, float64(n)/float64(size))
		}
	}
	return err
}
