package protocol

import (
	"io"
	"os"
	"slices"
	"sync"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
)

// Results is the direction of a link that leaves the worker. It is safe for
// concurrent use. Small data frames wait for a flush, or for the next note.
type Results struct {
	mu      sync.Mutex
	w       *fdio.Writer
	waiting []byte
	last    int // where the last frame that waits begins
}

// NewResults returns the Results that leave by fd.
func NewResults(fd fdio.FD) *Results {
	return &Results{w: fdio.NewWriter(fd, fd.Grow(0))}
}

// Waiter returns what waits for room on the link. Whoever writes results may use it too.
func (r *Results) Waiter() *fdio.Waiter { return &r.w.Waiter }

// Write adds p to the result.
func (r *Results) Write(p []byte) (int, error) { return len(p), r.add(frame.Data, p) }

// add adds p to the result, in as many frames as it takes.
func (r *Results) add(kind frame.Kind, p []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for part := range slices.Chunk(p, LargestData) {
		r.begin(kind, len(part))
		if len(part) <= gathered {
			r.waiting, part = append(r.waiting, part...), nil
		}
		if len(part) > 0 || len(r.waiting) > gathered {
			if err := r.flushThen(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// begin readies a frame for size more bytes. A few join the last frame if that is still
// waiting, so that many brief jobs cost the coordinator no more than one does.
func (r *Results) begin(kind frame.Kind, size int) {
	if len(r.waiting) == 0 || frame.Kind(r.waiting[r.last]) != kind || size > gathered {
		r.last, r.waiting = len(r.waiting), frame.AppendHeader(r.waiting, kind, size)
		return
	}
	frame.AppendHeader(r.waiting[:r.last], kind, len(r.waiting)-r.last-frame.HeaderSize+size) // in place
}

// Move adds the size bytes that wait in a pipe to the result.
func (r *Results) Move(pipe fdio.FD, size int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begin(frame.Data, size)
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

// End closes the result.
func (r *Results) End(s Status) error { return r.send(frame.End, s.encode()) }

// Consumed reports that the command has read n bytes of its batch. A broken link
// shows at the end of the result.
func (r *Results) Consumed(n int64) { _ = r.send(frame.Consumed, encode(n, "")) }

// Unread gives back all of the batch but its first bytes. Batches.AwaitResume must follow.
func (r *Results) Unread(consumed int64) error { return r.send(frame.Unread, encode(consumed, "")) }

// Notice sends a notice. A broken link shows at the end of the result.
func (r *Results) Notice(n Notice) { _ = r.send(frame.Notice, encode(n, "")) }

// Ready answers the hello. fault is why the worker cannot work, if it cannot.
func (r *Results) Ready(env []string, fault error) error {
	return r.send(frame.Ready, encodeReady(os.Getpid(), env, fault))
}

// Refuse answers a hello on behalf of a worker that could not be started.
func Refuse(link io.Writer, why error) error {
	_, err := link.Write(frame.Append(nil, frame.Ready, encodeReady(0, nil, why)))
	return err
}

func encodeReady(pid int, env []string, fault error) []byte {
	ready := Ready{Version: Version, PID: pid, Env: env}
	if fault != nil {
		ready.Fault = AsFault(fault)
	}
	return encodeMessage(ready)
}

// Stop echoes the stop.
func (r *Results) Stop() error { return r.send(frame.Stop, nil) }

// send sends a frame at once.
func (r *Results) send(kind frame.Kind, payload []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = frame.Append(r.waiting, kind, payload)
	return r.flushThen(nil)
}

// Flush sends the frames that wait.
func (r *Results) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.flushThen(nil)
}

func (r *Results) flushThen(payload []byte) error {
	_, err := r.w.Write(r.waiting)
	r.waiting = r.waiting[:0]
	if err == nil {
		_, err = r.w.Write(payload)
	}
	return err
}
