package patience

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A Writer lets many goroutines write to stderr, one at a time. A reader
// that has stalled holds them up, but cannot keep an interrupted run from ending.
type Writer struct {
	w       io.Writer
	turn    chan struct{} // holds a token while a write is in progress
	gaveUp  chan struct{}
	once    sync.Once
	stalled atomic.Bool // a write took too long after that, so no other is tried
}

// NewWriter returns a SharedWriter to w.
func NewWriter(w io.Writer) *Writer {
	return &Writer{w: w, turn: make(chan struct{}, 1), gaveUp: make(chan struct{})}
}

// Write never fails: stderr is never a failure.
func (s *Writer) Write(p []byte) (int, error) {
	if s.stalled.Load() || !s.await(s.turn, nil) {
		return len(p), nil
	}
	written, text := make(chan struct{}), bytes.Clone(p)
	go func() {
		_, _ = s.w.Write(text)
		<-s.turn
		close(written)
	}()
	s.await(nil, written)
	return len(p), nil
}

// await sends on give or receives from take. Once the run is interrupted, it
// tries only briefly.
func (s *Writer) await(give chan<- struct{}, take <-chan struct{}) bool {
	var limit <-chan time.Time
	for gaveUp := s.gaveUp; ; {
		select {
		case give <- struct{}{}:
			return true
		case <-take:
			return true
		case <-gaveUp:
			gaveUp, limit = nil, time.After(200*time.Millisecond)
		case <-limit:
			s.stalled.Store(true)
			return false
		}
	}
}

// GiveUpSoon says that the run has been interrupted.
func (s *Writer) GiveUpSoon() { s.once.Do(func() { close(s.gaveUp) }) }
