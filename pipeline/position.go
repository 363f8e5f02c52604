package pipeline

import (
	"bytes"
	"fmt"
	"os"
	"sync"
)

// An origin is where records come from: a file, a stream or a Go caller.
type origin struct {
	name string
	unit string // "line", or "record" where there are no lines to speak of

	// A file whose ranges are dealt unread has its lines counted on demand.
	file      *os.File
	delimiter byte
	mu        sync.Mutex
	counted   position // the last count, from which the next one starts

	caller caller // of a Pool
}

// A position is a byte in an origin.
type position struct {
	origin *origin
	offset int64
	line   int64 // from 1; 0 if it has not been counted
}

// after returns the position so many bytes and lines further on.
func (p position) after(size, lines int) position {
	p.offset += int64(size)
	if p.line > 0 {
		p.line += int64(lines)
	}
	return p
}

// lineNumber returns p.line, and reads the file for it if it must.
func (p position) lineNumber() int64 {
	o := p.origin
	if p.line > 0 {
		return p.line
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	from, to, sign := o.counted.offset, p.offset, int64(1)
	if to < from {
		from, to, sign = to, from, -1
	}
	line := o.counted.line
	for buf := make([]byte, 256<<10); from < to; {
		n, _ := o.file.ReadAt(buf[:min(int64(len(buf)), to-from)], from)
		if n == 0 {
			return line // the file shrank, and that is the error to report
		}
		line += sign * int64(bytes.Count(buf[:n], []byte{o.delimiter}))
		from += int64(n)
	}
	o.counted = position{offset: p.offset, line: line}
	return line
}

// A place is a stretch of input, from its first byte to its last.
type place struct{ first, last position }

// String returns, for example, "in.jsonl lines 4001-4800".
func (p place) String() string {
	if p.first.origin == nil {
		return ""
	}
	first, last := p.first.lineNumber(), p.last.lineNumber()
	switch {
	case p.first.origin != p.last.origin:
		return fmt.Sprintf("%s %d to %s %d", p.first.origin.label(), first, p.last.origin.label(), last)
	case first == last:
		return fmt.Sprintf("%s %d", p.first.origin.label(), first)
	}
	return fmt.Sprintf("%ss %d-%d", p.first.origin.label(), first, last)
}

func (o *origin) label() string {
	if o.name == "" {
		return o.unit
	}
	return o.name + " " + o.unit
}
