package driver

import (
	"bytes"
	"context"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// mostSeen is the bytes of input, and of output, that an Exam keeps.
const mostSeen = 1 << 20

// An Exam is the means to find out how a command's input may be split, while the
// run's first process works. Its exported methods are safe for concurrent use.
type Exam struct {
	d        *Driver
	records  span.Queue // the first of the input
	first    tap
	tapped   bool
	answered chan struct{}
	done     chan struct{} // nil until it has started
	err      error
}

func newExam(d *Driver) *Exam { return &Exam{d: d, answered: make(chan struct{})} }

func (x *Exam) start() {
	d := x.d
	x.done = make(chan struct{})
	d.running.Go(func() {
		defer close(x.done)
		if x.err = d.command.Examine(x); x.err != nil {
			d.Stop(x.err)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		x.release()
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

func (x *Exam) sample(s span.Span) {
	if x != nil && x.records.Bytes < mostSeen {
		s.Piece = s.Hold()
		x.records.Push(s)
	}
}

func (x *Exam) release() {
	if x != nil {
		x.records.Clear()
		x.records.Bytes = mostSeen // so that it takes no more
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

// Records returns the first records that have been read. The caller must Clear them.
func (x *Exam) Records() span.Queue {
	x.d.mu.Lock()
	defer x.d.mu.Unlock()
	return x.records.Hold()
}

// Output returns the start of what the first process has printed, and whether there
// will be no more of that.
func (x *Exam) Output() (start []byte, ended bool) {
	x.first.mu.Lock()
	defer x.first.mu.Unlock()
	return x.first.output.Bytes(), x.first.ended || x.first.output.Len() >= mostSeen
}

// Cost returns at least how long the first process takes for a record, or 0.
func (x *Exam) Cost() time.Duration {
	d, t := x.d, &x.first
	d.mu.Lock()
	defer d.mu.Unlock()
	worked := t.worked
	if t.read > 0 && t.read < t.sent {
		worked += time.Since(t.since)
	}
	if b, ok := d.sched.Working(0); ok && b.Records > 0 {
		return worked / time.Duration(b.Records)
	}
	return 0
}

// Spare starts a worker that is in no slot, with the environment of the first and
// no hooks. It lasts until ctx ends. The caller must then call wait, once no Receive is in progress.
func (x *Exam) Spare(ctx context.Context) (link *protocol.Link, wait func(), err error) {
	d, first := x.d, x.d.slots[0]
	event := first.event(d)
	d.mu.Lock()
	if first.env != nil {
		event.Env = first.env
	}
	d.mu.Unlock()
	proc, err := first.node.host.Spawn(event.Env)
	if err != nil {
		return nil, nil, failure.From(err)
	}
	context.AfterFunc(ctx, func() { proc.Signal(syscall.SIGTERM) })
	if link, err = first.greet(d, proc, event, nil); err != nil {
		proc.Signal(syscall.SIGKILL)
		proc.Wait()
		return nil, nil, first.blame(err)
	}
	return link, func() { proc.Wait() }, nil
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
