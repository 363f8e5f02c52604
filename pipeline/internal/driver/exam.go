package driver

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/gomap/gomap/pipeline/internal/driver/beside"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/workerproc/protocol"
)

// An Exam is the means to find out how a command's input may be split, while the
// run's first process works. Its exported methods, apart from Beside, are safe for concurrent use.
type Exam struct {
	d        *Driver
	batchEnv []string      // what hooks gave the first batch
	spare    *beside.Spare // nil until it is needed
	first    beside.Tap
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
func (x *Exam) Output() (start []byte, ended bool) { return x.first.Seen() }

// Streamed returns as much of that as came while its input was open.
func (x *Exam) Streamed() []byte { return x.first.Streamed() }

// Cost returns at least how long the first process takes for a record, or 0 until it has read.
func (x *Exam) Cost() time.Duration {
	x.d.mu.Lock()
	defer x.d.mu.Unlock()
	b, _ := x.d.sched.Working(0)
	return x.first.Cost(b.Records)
}

// HeldUp reports whether records wait beside a first process, and how long that took to start.
func (x *Exam) HeldUp() (startup time.Duration, ok bool) {
	x.d.mu.Lock()
	defer x.d.mu.Unlock()
	startup, ok = x.first.Startup()
	return startup, ok && x.d.store.Backlog.Records > 0
}

// Rehearsed tells the run that so many records from the first are not worth another start.
func (x *Exam) Rehearsed(records int64) { x.d.report(event.Event{Kind: event.Rehearsed, N: records}) }

// Promising tells the run that commands may start, though they get no records yet.
func (x *Exam) Promising() { x.d.report(event.Event{Kind: event.Promising}) }

// Beside runs one batch beside the run, for real or as a trial, and returns its result.
// A worker that is lost, or a command that is killed, is tried again as often as the run has retries.
func (x *Exam) Beside(ctx context.Context, trial bool, input []byte, maxOutput int64) ([]byte, protocol.Status, error) {
	for tries := 0; ; tries++ {
		output, status, err := x.onSpare(ctx, trial, input, maxOutput)
		if sig := syscall.Signal(status.Signal); err == nil && !trial && (sig == syscall.SIGKILL || sig == syscall.SIGTERM) {
			err = errors.New("it was killed") // from outside, which says nothing of the command
		}
		if err == nil || errors.Is(err, beside.ErrTooMuch) || ctx.Err() != nil || tries >= x.d.settings.Retries {
			return output, status, err
		}
	}
}

func (x *Exam) onSpare(ctx context.Context, trial bool, input []byte, maxOutput int64) (_ []byte, _ protocol.Status, err error) {
	d, first := x.d, x.d.slots[0]
	about := first.event(d)
	d.mu.Lock()
	if first.env != nil {
		about.Env = first.env
	}
	begin := protocol.Begin{Trial: trial, Env: x.batchEnv}
	d.mu.Unlock()
	if x.spare == nil {
		proc, err := first.node.Host.Spawn(about.Env)
		if err != nil {
			return nil, protocol.Status{}, err
		}
		x.spare = &beside.Spare{Proc: proc}
	}
	s, r := x.spare, beside.Result{Room: maxOutput}
	defer context.AfterFunc(ctx, func() { s.Proc.Signal(syscall.SIGTERM) })()
	if s.Link == nil {
		s.Link, err = first.greet(d, s.Proc, about, nil)
	}
	if err == nil {
		s.Batches++
		begin.Number = s.Batches
		err = s.Exchange(begin, input, &r)
	}
	if err != nil {
		x.dismissSpare()
	}
	return r.Output.Bytes(), r.Status, err
}

// dismissSpare ends the spare worker, if there is one, once it has cleaned up.
func (x *Exam) dismissSpare() {
	if s := x.spare; s != nil {
		x.spare = nil
		s.Proc.Signal(syscall.SIGTERM)
		s.Proc.Wait()
	}
}
