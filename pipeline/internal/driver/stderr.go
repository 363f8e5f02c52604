package driver

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A SharedWriter lets many goroutines write to stderr, one at a time. A reader
// that has stalled holds them up, but cannot keep an interrupted run from ending.
type SharedWriter struct {
	w       io.Writer
	turn    chan struct{} // holds a token while a write is in progress
	gaveUp  chan struct{}
	once    sync.Once
	stalled atomic.Bool // a write took too long after that, so no other is tried
}

// NewSharedWriter returns a SharedWriter to w.
func NewSharedWriter(w io.Writer) *SharedWriter {
	return &SharedWriter{w: w, turn: make(chan struct{}, 1), gaveUp: make(chan struct{})}
}

// Write never fails: stderr is never a failure.
func (s *SharedWriter) Write(p []byte) (int, error) {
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
func (s *SharedWriter) await(give chan<- struct{}, take <-chan struct{}) bool {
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

func (s *SharedWriter) giveUpSoon() { s.once.Do(func() { close(s.gaveUp) }) }
