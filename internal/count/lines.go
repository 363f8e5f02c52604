package count

import (
	"io"
	"sync"
)

// entrySize is the bytes that a line takes in a table besides its own: a slot in a map that
// may be half empty, and a count.
const entrySize = 72

// A table counts lines, within a budget of memory.
type table struct {
	index  map[string]int // into counts; so a line that is there is found without a copy
	counts []int64
	room   int64 // bytes
}

func newTable(room int64) *table { return &table{index: map[string]int{}, room: room} }

// add counts line n more times. It reports whether there was room, and whether line is new.
func (t *table) add(line []byte, n int64) (fits, isNew bool) {
	if i, ok := t.index[string(line)]; ok {
		t.counts[i] += n
		return true, false
	}
	if t.room < int64(len(line)+entrySize) {
		return false, true
	}
	t.room -= int64(len(line) + entrySize)
	t.index[string(line)], t.counts = len(t.counts), append(t.counts, n)
	return true, true
}

// Weigh returns a writer that passes its lines on in no order, each after a count of
// the equal ones that it stands for. It takes about room bytes of memory.
func Weigh(out io.Writer, room int64) io.WriteCloser {
	w, t := newLineWriter(out), newTable(room)
	put := func(line []byte, n int64) {
		w.putNumber(n, 0, " ")
		w.put(line)
	}
	w.end = func() {
		for line, i := range t.index {
			put([]byte(line), t.counts[i])
		}
		clear(t.index)
		t.counts, t.room = t.counts[:0], room
	}
	w.each = func(line []byte) {
		if fits, _ := t.add(line, 1); !fits {
			put(line, 1)
			w.end()
		}
	}
	return w
}

// A Shortcut stands on both sides of `sort | uniq -c`, and spares it the repeats of each
// line. Order, padding and status remain those of the user's own programs.
type Shortcut struct {
	mu    sync.Mutex // the table is filled before it is read, but only by way of other processes
	table *table
}

// NewShortcut returns a Shortcut that takes about room bytes of memory. Lines for which
// that is not enough are left for sort and uniq to count.
func NewShortcut(room int64) *Shortcut { return &Shortcut{table: newTable(room)} }

// Before returns the writer for the lines on their way to sort. weighed says that they
// have been through Weigh.
func (s *Shortcut) Before(sort io.Writer, weighed bool) io.WriteCloser {
	w := newLineWriter(sort)
	w.each = func(line []byte) {
		n := int64(1)
		if weighed {
			var width int
			n, width = number(line)
			line = line[min(width+1, len(line)-1):]
		}
		s.mu.Lock()
		fits, isNew := s.table.add(line, n)
		s.mu.Unlock()
		if fits {
			n = 1
		}
		for ; isNew && n > 0; n-- {
			w.put(line)
		}
	}
	return w
}

// After returns the writer for what uniq -c prints.
func (s *Shortcut) After(out io.Writer) io.WriteCloser {
	w := newLineWriter(out)
	w.each = func(line []byte) {
		n, width := number(line)
		s.mu.Lock()
		if i, ok := s.table.index[string(line[min(width+1, len(line)):])]; ok {
			n += s.table.counts[i] - 1
		}
		s.mu.Unlock()
		w.putNumber(n, width, "")
		w.put(line[width:])
	}
	return w
}
