// Package mux carries many byte streams over one link, such as the stdin and
// stdout of ssh, so that a worker on another node looks like a local one.
//
// Each stream has a window: its writer may be that far ahead of its reader and no
// further. The link is therefore always drained, and back-pressure on one stream
// never holds up another, or the heartbeats.
//
// Numbers in a frame's payload are four bytes, big-endian:
//
//	Open    id, window   ids count from 1; the window holds for both directions
//	Chunk   id, bytes
//	Credit  id, n        n more bytes have been read
//	Close   id           the sender will neither read nor write again
//	Beat
package mux

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/frame"
	"github.com/gomap/gomap/internal/wait"
)

var (
	// ErrSilent means that the peer sent nothing for Config.Silence.
	ErrSilent = errors.New("the other end of the link fell silent")
	// ErrProtocol is wrapped by every error about what the peer sent.
	ErrProtocol = errors.New("protocol error on the link")
	// ErrClosed means that this side closed the session or the stream.
	ErrClosed = errors.New("the link is closed")
)

const (
	maxWindow  = 1 << 30
	maxStreams = 1 << 16 // open at once

	// linger bounds how long Close waits for the link to take what is queued.
	linger = 2 * time.Second
	// readGrace is how long a link that cannot be written is still read: a peer
	// that has just left may have sent more than has arrived.
	readGrace = 500 * time.Millisecond
)

// Config tunes a session. The zero value has the defaults.
type Config struct {
	// Window is how many unread bytes a stream may have in flight each way;
	// 4 MiB by default. Memory is taken only for bytes that wait. The side that
	// opens a stream decides its window.
	Window int
	// Beat is the interval between heartbeats; 1 s by default.
	Beat time.Duration
	// Silence is how long the peer may send nothing before it counts as dead;
	// 10 s by default, and for ever if negative. It is counted in beats, so time
	// during which this process is stopped does not count against the peer.
	// An end that waits for ever beats only while it hears the other, which
	// therefore notices a link that has stalled in either direction.
	Silence time.Duration
}

// A Session is one end of a link. One end opens streams and the other accepts
// them. All methods are safe for concurrent use.
type Session struct {
	window int
	out    *outbox
	heard  atomic.Bool   // a byte has arrived since the last beat
	sent   chan struct{} // closed when nothing more will be written
	done   chan struct{}
	hangUp func() error

	mu      sync.Mutex
	arrival sync.Cond // backlog has grown, or err is set
	streams map[uint32]*Stream
	backlog []*Stream // opened by the peer and not yet accepted
	lastID  uint32
	opener  bool
	err     error
}

// New starts a session that reads r and writes w. The caller must Close it.
func New(r io.Reader, w io.Writer, c Config) *Session {
	s := &Session{
		window:  min(cmp.Or(max(c.Window, 0), 4<<20), maxWindow),
		out:     newOutbox(),
		sent:    make(chan struct{}),
		done:    make(chan struct{}),
		streams: make(map[uint32]*Stream),
	}
	s.arrival.L = &s.mu
	s.hangUp = sync.OnceValue(func() error { return s.close(r, w) })
	go func() { s.fail(s.receive(r)) }()
	go s.send(w)
	go s.beat(cmp.Or(max(c.Beat, 0), time.Second), cmp.Or(c.Silence, 10*time.Second))
	return s
}

// Open returns a new stream, without waiting for the peer.
func (s *Session) Open() (*Stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return nil, s.err
	case s.lastID > 0 && !s.opener:
		return nil, errors.New("only one end of a link may open streams")
	case len(s.streams) == maxStreams || s.lastID == math.MaxUint32:
		return nil, errors.New("too many streams on one link")
	}
	s.opener = true
	st := s.addStream(s.window)
	s.out.control(frame.Open, st.id, uint32(s.window))
	return st, nil
}

// Accept waits for the next stream that the peer opens. Streams opened before the
// session ended are still returned; after them comes the error of [Session.Err].
func (s *Session) Accept() (*Stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.backlog) == 0 {
		if s.err != nil {
			return nil, s.err
		}
		s.arrival.Wait()
	}
	st := s.backlog[0]
	s.backlog[0] = nil
	s.backlog = s.backlog[1:]
	return st, nil
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.done }

// Err says why the session ended, and is nil until then: io.EOF if the link
// dropped, [ErrSilent], [ErrClosed], an [ErrProtocol], or the link's own error.
func (s *Session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close ends the session and its streams at once. If the session was alive, it
// then waits for what has been written to be sent, and returns an error if the
// link is stuck for two seconds. Last it closes the reader and the writer given to
// New, where they are io.Closers; a call that is stuck in one that is not keeps
// its goroutine.
func (s *Session) Close() error { return s.hangUp() }

func (s *Session) close(r io.Reader, w io.Writer) (err error) {
	if s.fail(ErrClosed) && !wait.Within(s.sent, linger) {
		err = errors.New("the link was closed with data unsent")
	}
	// Their errors say nothing: r and w may be one, or closed by their owner.
	if w, ok := w.(io.Closer); ok {
		_ = w.Close()
	}
	if r, ok := r.(io.Closer); ok {
		_ = r.Close()
	}
	return err
}

// fail ends the session, and reports whether err was the first reason to.
func (s *Session) fail(err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return false
	}
	s.err = err
	if dropped(err) {
		// To a stream, io.EOF would mean that its peer had finished.
		s.err, err = io.EOF, io.ErrUnexpectedEOF
	}
	s.out.close()
	close(s.done)
	for _, st := range s.streams {
		st.end(err)
	}
	clear(s.streams)
	s.arrival.Broadcast()
	return true
}

func dropped(err error) bool {
	for _, sign := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, syscall.EPIPE, syscall.ECONNRESET} {
		if errors.Is(err, sign) {
			return true
		}
	}
	return false
}

// addStream makes the stream with the next id. The caller holds s.mu.
func (s *Session) addStream(window int) *Stream {
	s.lastID++
	st := newStream(s, s.lastID, window)
	s.streams[st.id] = st
	return st
}

// release stops routing frames to a stream that has ended, and tells the peer if
// it was this end that closed it.
func (s *Session) release(st *Stream, tell bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tell && s.streams[st.id] != nil {
		s.out.control(frame.Close, st.id)
	}
	delete(s.streams, st.id)
}

func (s *Session) send(w io.Writer) {
	err := s.out.drainTo(w)
	close(s.sent)
	if err != nil && !wait.Within(s.done, readGrace) {
		s.fail(fmt.Errorf("writing to the link: %w", err))
	}
}

// beat sends heartbeats and listens for the peer's. A ticker drops the ticks
// that a stopped process misses, so quiet is time spent listening.
func (s *Session) beat(interval, silence time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var quiet time.Duration
	for {
		select {
		case <-s.done:
			return
		case <-ticker.C:
		}
		heard := s.heard.Swap(false)
		if heard || silence > 0 {
			s.out.beat()
		}
		if heard {
			quiet = 0
		} else if quiet += interval; silence > 0 && quiet >= silence {
			s.fail(ErrSilent)
		}
	}
}
