package mux

import (
	"encoding/binary"
	"io"
	"sync"

	"github.com/gomap/gomap/internal/frame"
)

const (
	numberSize = 4
	// outboxFull is the size past which chunks wait. It bounds memory, and how
	// much bulk a small frame can find ahead of it.
	outboxFull = 128 << 10
)

// An outbox queues frames for the one goroutine that writes the link. That
// goroutine takes all that has gathered each time it comes back, so a lone frame
// leaves at once and a crowd shares a system call. Nobody else touches the link,
// so nobody else can get stuck in it.
type outbox struct {
	turn chan struct{} // held by the one chunk that may wait for room; first come, first served
	room chan struct{} // the queue has been taken

	mu     sync.Mutex
	ready  sync.Cond // queue is not empty, or closed is set
	queue  []byte
	closed bool
}

func newOutbox() *outbox {
	o := &outbox{turn: make(chan struct{}, 1), room: make(chan struct{}, 1)}
	o.ready.L = &o.mu
	return o
}

// chunk queues bytes of a stream when there is room for them. It reports false if
// cancel is closed first.
func (o *outbox) chunk(id uint32, data []byte, cancel <-chan struct{}) bool {
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-cancel:
		return false
	}
	for !o.tryChunk(id, data) {
		select {
		case <-o.room:
		case <-cancel:
			return false
		}
	}
	return true
}

func (o *outbox) tryChunk(id uint32, data []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queue) < outboxFull && o.put(frame.Chunk, data, id)
}

// control queues a frame of numbers. It never waits: windows and the number of
// streams bound how many there can be.
func (o *outbox) control(kind frame.Kind, numbers ...uint32) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.put(kind, nil, numbers...)
}

// beat queues a heartbeat, unless another frame will do as one.
func (o *outbox) beat() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.queue) == 0 {
		o.put(frame.Beat, nil)
	}
}

// put queues a frame unless the outbox is closed. The caller holds o.mu.
func (o *outbox) put(kind frame.Kind, data []byte, numbers ...uint32) bool {
	if o.closed {
		return false
	}
	o.queue = frame.AppendHeader(o.queue, kind, len(numbers)*numberSize+len(data))
	for _, n := range numbers {
		o.queue = binary.BigEndian.AppendUint32(o.queue, n)
	}
	o.queue = append(o.queue, data...)
	o.ready.Signal()
	return true
}

// close refuses further frames. Those already queued are still written.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.ready.Signal()
}

// drainTo writes frames to w until it fails, or the outbox is closed and empty.
func (o *outbox) drainTo(w io.Writer) error {
	for frames := o.take(nil); len(frames) > 0; frames = o.take(frames) {
		if _, err := w.Write(frames); err != nil {
			return err
		}
	}
	return nil
}

// take waits for frames, and leaves spare in their place.
func (o *outbox) take(spare []byte) (frames []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) == 0 && !o.closed {
		o.ready.Wait()
	}
	frames, o.queue = o.queue, spare[:0]
	select {
	case o.room <- struct{}{}:
	default:
	}
	return frames
}
