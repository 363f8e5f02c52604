package span

import (
	"bytes"
	"fmt"
	"os"
	"sync"

	"github.com/gomap/gomap/internal/record"
)

// An Origin is where records come from: a file, a stream or a Go caller.
type Origin struct {
	Name string
	Unit string // "line", or "record" where there are no lines to speak of

	// A File whose ranges are dealt unread has its lines counted on demand.
	File      *os.File
	Delimiter byte
	mu        sync.Mutex
	counted   Position // the last count, from which the next one starts

	// Format, unless nil, is that of its records, in place of the run's.
	Format *record.Format

	Caller Caller
}

// A Caller is whoever submitted records to a pool, and awaits their results.
type Caller interface{ IsCaller() }

// A Position is a byte in an origin.
type Position struct {
	Origin *Origin
	Offset int64
	Line   int64 // from 1; 0 if it has not been counted
}

// After returns the position so many bytes and lines further on.
func (p Position) After(size, lines int) Position {
	p.Offset += int64(size)
	if p.Line > 0 {
		p.Line += int64(lines)
	}
	return p
}

// LineNumber returns p.line, and reads the file for it if it must.
func (p Position) LineNumber() int64 {
	o := p.Origin
	if p.Line > 0 {
		return p.Line
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	from, to, sign := o.counted.Offset, p.Offset, int64(1)
	if to < from {
		from, to, sign = to, from, -1
	}
	line := o.counted.Line
	for buf := make([]byte, 256<<10); from < to; {
		n, _ := o.File.ReadAt(buf[:min(int64(len(buf)), to-from)], from)
		if n == 0 {
			return line // the file shrank, and that is the error to report
		}
		line += sign * int64(bytes.Count(buf[:n], []byte{o.Delimiter}))
		from += int64(n)
	}
	o.counted = Position{Offset: p.Offset, Line: line}
	return line
}

// A Place is a stretch of input, from its first byte to its last.
type Place struct{ First, Last Position }

// String returns, for example, "in.jsonl lines 4001-4800".
func (p Place) String() string {
	if p.First.Origin == nil {
		return ""
	}
	first, last := p.First.LineNumber(), p.Last.LineNumber()
	switch {
	case p.First.Origin != p.Last.Origin:
		return fmt.Sprintf("%s %d to %s %d", p.First.Origin.label(), first, p.Last.Origin.label(), last)
	case first == last:
		return fmt.Sprintf("%s %d", p.First.Origin.label(), first)
	}
	return fmt.Sprintf("%ss %d-%d", p.First.Origin.label(), first, last)
}

func (o *Origin) label() string {
	if o.Name == "" {
		return o.Unit
	}
	return o.Name + " " + o.Unit
}

// StartAt returns the position of the first line of o, which is at offset.
func (o *Origin) StartAt(offset int64) Position {
	o.counted = Position{Offset: offset, Line: 1}
	return Position{o, offset, 1}
}
