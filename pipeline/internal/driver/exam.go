package driver

import (
	"bytes"
	"context"
	"io"
	"math"
	"sync"
	"time"
)

// mostSeen is the bytes of output that an Exam keeps.
const mostSeen = 1 << 20

// An Exam is the means to find out how a command's input may be split, while the
// run's first process works. Its exported methods, apart from Beside, are safe for concurrent use.
type Exam struct {
	d        *Driver
	batchEnv []string // what hooks gave the first batch
	spare    *spare   // nil until it is needed
	first    tap
	tapped   bool
	answered chan struct{}
	done     chan struct{} // nil until it has started
	err      error
	verdict  string
}

func newExam(d *Driver) *Exam { return &Exam{d: d, answered: make(chan struct{})} }

func (x *Exam) start() {
	d := x.d
	x.done = make(chan struct{})
	d.running.Go(func() {
		defer close(x.done)
		defer x.dismissSpare()
		if x.err = d.command.Examine(x); x.err != nil {
			d.Stop(x.err)
		}
	})
}

// awaitAnswer starts the exam when workers could, and waits. It takes the lock itself.
func (x *Exam) awaitAnswer() {
	d := x.d
	select {
	case <-d.dealing:
	case <-d.ended:
	}
	d.mu.Lock()
	if !d.over {
		x.start()
	}
	d.mu.Unlock()
	select {
	case <-x.answered:
	case <-d.ended:
	}
}

// wait returns the error of an exam that was started, once the run is over. It
// must be called without the lock.
func (x *Exam) wait() error {
	if x == nil || x.done == nil {
		return nil
	}
	<-x.done
	return x.err
}

// noteHook keeps the variables that hooks gave the first batch. It takes the lock itself.
func (d *Driver) noteHook(env []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if x := d.exam; x != nil && x.batchEnv == nil {
		x.batchEnv = env
	}
}

// tap has r report on the command that it is about to receive from, if that is the first.
func (x *Exam) tap(r *receiver) {
	if x != nil && !x.tapped {
		x.tapped, r.tap = true, &x.first
	}
}

// Answer tells the run how to go on. It must be called once, unless the exam fails first.
func (x *Exam) Answer(s Split) {
	x.d.mu.Lock()
	defer x.d.mu.Unlock()
	x.d.Inlet.decide(s)
	close(x.answered)
}

// Conclude notes what the exam found, in a line.
func (x *Exam) Conclude(verdict string) {
	x.d.mu.Lock()
	defer x.d.mu.Unlock()
	x.verdict = verdict
}

// Verdict returns what an exam has concluded, if anything.
func (d *Driver) Verdict() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.exam == nil {
		return ""
	}
	return d.exam.verdict
}

// Over is closed when the run is. If it went well, it waits for the exam to end.
func (x *Exam) Over() <-chan struct{} { return x.d.ended }

// Context returns a context that ends if the run is stopped or fails.
func (x *Exam) Context() (context.Context, context.CancelFunc) {
	d := x.d
	ctx, cancel := context.WithCancel(d.cleanup)
	context.AfterFunc(d.ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if !d.orderly || d.failure != nil {
			cancel()
		}
	})
	return ctx, cancel
}

// Output returns the start of what the first process has printed, and whether there
// will be no more of that.
func (x *Exam) Output() (start []byte, ended bool) {
	x.first.mu.Lock()
	defer x.first.mu.Unlock()
	return x.first.output.Bytes(), x.first.ended || x.first.output.Len() >= mostSeen
}

// Cost returns at least how long the first process takes for a record, or 0 until it has read.
func (x *Exam) Cost() time.Duration {
	d, t := x.d, &x.first
	d.mu.Lock()
	defer d.mu.Unlock()
	worked := t.worked
	if t.read > 0 && t.read < t.sent {
		worked += time.Since(t.since)
	}
	if b, ok := d.sched.Working(0); ok && t.read > 0 {
		read := math.Ceil(float64(b.Records) * float64(t.read) / float64(t.sent))
		return max(worked/time.Duration(max(read, 1)), 1)
	}
	return 0
}

// A tap watches one command. A nil one does nothing.
type tap struct {
	sent, read int64
	since      time.Time     // when it last began to have input waiting
	worked     time.Duration // before that, its start-up apart

	mu     sync.Mutex
	output bytes.Buffer
	ended  bool
}

func (t *tap) given(size int) {
	if t == nil {
		return
	}
	if t.read == t.sent {
		t.since = time.Now()
	}
	t.sent += int64(size)
}

func (t *tap) consumed(n int64) {
	if t == nil {
		return
	}
	if t.read > 0 {
		t.worked += time.Since(t.since)
	}
	t.read, t.since = n, time.Now()
}

// writer returns where to copy its output, or nil if no more is wanted.
func (t *tap) writer() io.Writer {
	if t == nil || t.output.Len() >= mostSeen {
		return nil
	}
	return t
}

func (t *tap) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.Write(p)
}

func (t *tap) end() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.ended = true
	}
}
