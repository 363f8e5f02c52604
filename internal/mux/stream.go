package mux

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gomap/gomap/internal/frame"
)

// creditShare is the part of a window that is read before the peer is told.
const creditShare = 8

// A Stream is an ordered byte stream in both directions. All methods are safe for
// concurrent use, and the bytes of one Write are never mixed with another's.
type Stream struct {
	session *Session
	id      uint32
	window  int
	closed  chan struct{}
	writing sync.Mutex

	mu       sync.Mutex
	readable sync.Cond // unread has bytes, or err is set
	writable sync.Cond // credit is positive, or err is set
	unread   buffer
	credit   int   // bytes that this end may still send
	allowed  int   // bytes that the peer may still send
	owed     int   // bytes read that the peer has not been told of
	err      error // why the stream ended: io.EOF if the peer closed it
}

func newStream(s *Session, id uint32, window int) *Stream {
	st := &Stream{session: s, id: id, window: window, credit: window, allowed: window, closed: make(chan struct{})}
	st.readable.L, st.writable.L = &st.mu, &st.mu
	return st
}

// Read returns everything that has been received before it returns an error. That
// is io.EOF only if the peer closed the stream; it is io.ErrUnexpectedEOF if the
// link dropped, and otherwise the session's error.
func (st *Stream) Read(p []byte) (int, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for st.unread.empty() && len(p) > 0 {
		if st.err != nil {
			return 0, st.err
		}
		st.readable.Wait()
	}
	n := st.unread.read(p)
	if st.owed += n; st.owed > st.window/creditShare && st.err == nil {
		st.session.out.control(frame.Credit, st.id, uint32(st.owed))
		st.allowed += st.owed
		st.owed = 0
	}
	return n, nil
}

// Write returns once p is queued for the link, and waits while the window is
// full. After the peer's Close it fails with io.ErrClosedPipe.
func (st *Stream) Write(p []byte) (n int, err error) {
	st.writing.Lock()
	defer st.writing.Unlock()
	for n < len(p) {
		size := st.reserve(min(len(p)-n, blockSize))
		if size == 0 || !st.session.out.chunk(st.id, p[n:n+size], st.closed) {
			return n, st.writeError()
		}
		n += size
	}
	return n, nil
}

// reserve waits for credit and takes up to want. It returns 0 if the stream ends.
func (st *Stream) reserve(want int) int {
	st.mu.Lock()
	defer st.mu.Unlock()
	for st.credit == 0 && st.err == nil {
		st.writable.Wait()
	}
	if st.err != nil {
		return 0
	}
	n := min(want, st.credit)
	st.credit -= n
	return n
}

func (st *Stream) writeError() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if errors.Is(st.err, io.EOF) {
		return io.ErrClosedPipe
	}
	return st.err
}

// Close ends the stream in both directions, without waiting. What has been
// written still reaches the peer; what has not been read is dropped.
func (st *Stream) Close() error {
	st.end(ErrClosed)
	st.mu.Lock()
	st.err = ErrClosed // also after the peer's Close: io.EOF would hide what is dropped
	st.unread.discard()
	st.mu.Unlock()
	st.session.release(st, true)
	return nil
}

// Closed is closed as soon as either end closes the stream or the session ends,
// even if bytes are still unread.
func (st *Stream) Closed() <-chan struct{} { return st.closed }

// end wakes everybody who waits on the stream. The first reason stands.
func (st *Stream) end(reason error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.err == nil {
		st.err = reason
		close(st.closed)
		st.readable.Broadcast()
		st.writable.Broadcast()
	}
}

// deliver takes over a block that the peer sent.
func (st *Stream) deliver(b *block) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	switch {
	case st.err != nil:
		b.release()
	case b.end > st.allowed:
		b.release()
		return fmt.Errorf("%w: stream %d overran its window of %d bytes", ErrProtocol, st.id, st.window)
	default:
		st.allowed -= b.end
		st.unread.push(b)
		st.readable.Broadcast()
	}
	return nil
}

// grant adds credit that the peer sent.
func (st *Stream) grant(n uint32) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if n > uint32(st.window-st.credit) {
		return fmt.Errorf("%w: stream %d got credit for bytes it never sent", ErrProtocol, st.id)
	}
	st.credit += int(n)
	st.writable.Signal()
	return nil
}
