package compression

import (
	"io"
	"io/fs"
	"runtime"
)

// A Writer compresses blocks of its input in parallel, each as an independent
// member, and writes them in order.
//
// It is not safe for concurrent use. It writes to its destination only during a
// call of one of its methods, and after an error every call returns that error.
type Writer struct {
	kind     Kind
	dst      io.Writer
	parallel int

	filling *block   // not yet full, or nil
	busy    []*block // being compressed, oldest first
	idle    []*block // ready for reuse
	started bool     // some block has been submitted
	err     error
}

// NewWriter returns a Writer that compresses up to parallel blocks at once, or
// as many as there are CPUs if that is fewer. Each takes a few MiB, when it is
// first needed. With None, writes go straight to w.
func NewWriter(k Kind, w io.Writer, parallel int) *Writer {
	if k == Unsupported {
		return &Writer{err: ErrUnsupported}
	}
	return &Writer{kind: k, dst: w, parallel: max(1, min(parallel, runtime.GOMAXPROCS(0)))}
}

// Continue says that the destination has members already.
func (w *Writer) Continue() { w.started = true }

// Write copies p. It waits when it is too far ahead of compression.
func (w *Writer) Write(p []byte) (n int, err error) {
	if w.kind == None && w.err == nil {
		n, w.err = w.dst.Write(p)
		return n, w.err
	}
	for n < len(p) && w.err == nil {
		n += w.current().fill(p[n:])
		if w.filling.full() {
			w.submit()
		}
	}
	return n, w.err
}

// Flush returns once all that was written has reached the destination as
// complete members. A file may be truncated to that length and appended to.
func (w *Writer) Flush() error {
	if w.filling != nil {
		w.submit()
	}
	for len(w.busy) > 0 {
		w.writeOldest()
	}
	return w.err
}

// Close flushes, and leaves no goroutine even if it fails. If nothing was
// written it writes an empty member, because an empty file is not a valid one.
// BGZF always gets its end-of-file block. It does not close the destination.
func (w *Writer) Close() error {
	if w.kind != None && !w.started {
		w.current()
	}
	if err := w.Flush(); err != nil {
		return err
	}
	var err error
	if w.kind == BGZF {
		_, err = io.WriteString(w.dst, bgzfEnd)
	}
	for _, b := range w.idle {
		spareBlocks[w.kind].Put(b)
	}
	w.idle, w.err = nil, fs.ErrClosed
	return err
}

// current returns the block being filled, starting one if need be.
func (w *Writer) current() *block {
	if w.filling == nil {
		if last := len(w.idle) - 1; last >= 0 {
			w.filling, w.idle = w.idle[last], w.idle[:last]
		} else {
			w.filling = newBlock(w.kind)
		}
	}
	return w.filling
}

// submit starts to compress the current block, once there is room. It first
// writes out any that are ready, so that a slow stream needs few blocks.
func (w *Writer) submit() {
	for len(w.busy) == w.parallel || len(w.busy) > 0 && w.busy[0].ready() {
		w.writeOldest()
	}
	w.filling.start()
	w.busy, w.filling, w.started = append(w.busy, w.filling), nil, true
}

// writeOldest waits for the oldest block and writes it, or drops it after an error.
func (w *Writer) writeOldest() {
	oldest := w.busy[0]
	member, err := oldest.wait()
	if w.err == nil {
		w.err = err
	}
	if w.err == nil {
		_, w.err = w.dst.Write(member)
	}
	w.busy, w.idle = w.busy[1:], append(w.idle, oldest)
}
