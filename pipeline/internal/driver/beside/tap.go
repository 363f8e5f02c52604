package beside

import (
	"bytes"
	"io"
	"math"
	"sync"
	"time"
)

// mostSeen is the bytes of output that an Exam keeps.
const mostSeen = 1 << 20

// A Tap watches one command. A nil one does nothing.
type Tap struct {
	sent, read int64
	since      time.Time     // when it last began to have input waiting
	startup    time.Duration // until its first read
	worked     time.Duration // before that, its start-up apart

	mu     sync.Mutex
	output bytes.Buffer
	ended  bool
	closed bool // its input is
	early  int  // the bytes of output before that
}

// Given takes the size of input that is sent to the command.
func (t *Tap) Given(size int) {
	if t == nil {
		return
	}
	if t.read == t.sent {
		t.since = time.Now()
	}
	t.sent += int64(size)
}

// Consumed takes how much of it the command has read.
func (t *Tap) Consumed(n int64) {
	if t == nil {
		return
	}
	if t.read > 0 {
		t.worked += time.Since(t.since)
	} else {
		t.startup = time.Since(t.since)
	}
	t.read, t.since = n, time.Now()
}

// Writer returns where to copy its output, or nil if no more is wanted.
func (t *Tap) Writer() io.Writer {
	if t == nil || t.output.Len() >= mostSeen {
		return nil
	}
	return t
}

func (t *Tap) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.early += len(p)
	}
	return t.output.Write(p)
}

// CloseInput comes before the command can meet the end of its input.
func (t *Tap) CloseInput() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.closed = true
	}
}

// Streamed returns the start of the output that came before that.
func (t *Tap) Streamed() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.Bytes()[:t.early]
}

// End takes the end of the output.
func (t *Tap) End() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.ended = true
	}
}

// Seen returns the start of the output, and whether there will be no more of that.
func (t *Tap) Seen() (start []byte, ended bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.Bytes(), t.ended || t.output.Len() >= mostSeen
}

// Startup returns how long the command took to read, or has taken so far, if it has any input.
func (t *Tap) Startup() (_ time.Duration, ok bool) {
	if t.read == 0 {
		return time.Since(t.since), t.sent > 0
	}
	return t.startup, true
}

// Cost returns at least how long each of the records that were sent takes, or 0 if that is not known.
func (t *Tap) Cost(records int64) time.Duration {
	if t.read == 0 || records == 0 {
		return 0
	}
	worked := t.worked
	if t.read < t.sent {
		worked += time.Since(t.since)
	}
	read := math.Ceil(float64(records) * float64(t.read) / float64(t.sent))
	return max(worked/time.Duration(max(read, 1)), 1)
}
