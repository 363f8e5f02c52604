package workerproc

import (
	"io"
	"slices"
	"sync"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
)

// results is the direction of a link that leaves the worker. It is safe for
// concurrent use. Small data frames wait for a flush, or for the next note.
type results struct {
	mu      sync.Mutex
	w       *fdio.Writer
	waiting []byte
	ended   bool // the current batch's result has ended
}

func newResults(fd fdio.FD) *results {
	return &results{w: fdio.NewWriter(fd, fd.Grow(0))}
}

// Write adds p to the result.
func (r *results) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for part := range slices.Chunk(p, largestData) {
		r.waiting = frame.AppendHeader(r.waiting, frame.Data, len(part))
		if len(part) <= gathered {
			r.waiting, part = append(r.waiting, part...), nil
		}
		if len(part) > 0 || len(r.waiting) > gathered {
			if err := r.flushThen(part); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// move adds the size bytes that wait in a pipe to the result.
func (r *results) move(pipe fdio.FD, size int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = frame.AppendHeader(r.waiting, frame.Data, size)
	if size <= gathered && len(r.waiting) <= gathered {
		r.waiting = slices.Grow(r.waiting, size)[:len(r.waiting)+size]
		_, err := io.ReadFull(pipe, r.waiting[len(r.waiting)-size:])
		return err
	}
	if err := r.flushThen(nil); err != nil {
		return err
	}
	_, err := r.w.CopyPipe(pipe, size)
	return err
}

// end closes the result.
func (r *results) end(s Status) error {
	ending.RLock() // never returns once the tree is being ended
	payload := encode(s.Outcome, s.Fault)
	ending.RUnlock()
	r.setEnded(true)
	return r.send(frame.End, payload[:min(len(payload), largestData)])
}

func (r *results) setEnded(ended bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = ended
}

// consumed reports n bytes as read, unless the result has ended: the note would
// then pass for one about the next batch.
func (r *results) consumed(n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ended {
		r.waiting = frame.Append(r.waiting, frame.Consumed, encode(n, ""))
		_ = r.flushThen(nil) // the end frame reports a broken link
	}
}

// send sends a frame at once.
func (r *results) send(kind frame.Kind, payload []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = frame.Append(r.waiting, kind, payload)
	return r.flushThen(nil)
}

func (r *results) flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.flushThen(nil)
}

func (r *results) flushThen(payload []byte) error {
	_, err := r.w.Write(r.waiting)
	r.waiting = r.waiting[:0]
	if err == nil {
		_, err = r.w.Write(payload)
	}
	return err
}
