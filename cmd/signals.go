package cmd

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/interrupt"
	"github.com/gomap/gomap/pipeline"
)

const (
	// blockedGrace is how long a call may outlast its context before it is taken
	// to be blocked in the kernel, as in opening a FIFO.
	blockedGrace = 250 * time.Millisecond
	// signalLag is how much later than its effects a signal may be seen.
	signalLag = 250 * time.Millisecond
	// killGrace is how long gomap may take to end after a second Ctrl-C.
	killGrace = 2 * time.Second
)

// A relay passes gomap's signals on to the job that is running. Workers are in
// sessions of their own, so nothing from the terminal reaches them otherwise.
type relay struct {
	con *console
	job atomic.Pointer[pipeline.Job]
	// mayDraw is set if a bar has to be removed before the shell gets the terminal.
	mayDraw bool
	// launches is set if there are launchers, which get the terminal's signals too.
	launches bool
}

// during calls work and handles signals until it returns. If one of them
// cancelled work's context, that signal is the error, whatever work made of it.
func (r *relay) during(work func(context.Context) error) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGUSR1)
	interrupt.Notify(signals)
	// This makes a broken pipe an error. Commands would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	done := make(chan error, 1)
	go func() {
		err := work(ctx)
		if r.launches && pipeline.ExitStatus(err) == pipeline.StatusError { // perhaps Ctrl-C killed one
			select {
			case <-ctx.Done():
			case <-time.After(signalLag):
			}
		}
		done <- err
	}()

	var giveUp <-chan time.Time
	for {
		select {
		case err := <-done:
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		case <-giveUp:
			return context.Cause(ctx)
		case sig := <-signals:
			switch {
			case sig == syscall.SIGTSTP:
				r.suspend()
			case sig == syscall.SIGCONT:
				r.tell((*pipeline.Job).Continue)
			case sig == syscall.SIGUSR1:
				go r.tell(r.showHoldings) // it may read a file, and wait for stderr
			case ctx.Err() == nil:
				cancel(causeOf(sig.(syscall.Signal)))
			case sig == syscall.SIGINT && giveUp == nil:
				r.tell((*pipeline.Job).Kill)
				giveUp = time.After(killGrace)
			}
		}
	}
}

// causeOf returns the error of a run that sig ended. Go can die of only three
// signals without a dump of its goroutines, so any other becomes a status.
func causeOf(sig syscall.Signal) error {
	if sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP {
		return pipeline.Signal(sig)
	}
	return &pipeline.Error{Status: 128 + int(sig), What: "ended by " + unix.SignalName(sig)}
}

// start is pipeline.Start for a job that gets the signals from now on.
func (r *relay) start(ctx context.Context, cfg pipeline.Config, in io.Reader, out io.Writer) (*pipeline.Job, error) {
	job, err := abandonable(ctx, func() (*pipeline.Job, error) { return pipeline.Start(ctx, cfg, in, out) })
	r.job.Store(job)
	return job, err
}

// tell calls f with the job, if there is one yet.
func (r *relay) tell(f func(*pipeline.Job)) {
	if job := r.job.Load(); job != nil {
		f(job)
	}
}

func (r *relay) suspend() {
	if lacksJobControl() {
		return
	}
	r.tell((*pipeline.Job).Suspend)
	if r.mayDraw {
		r.con.setBar("")
	}
	// Go cannot give TSTP its default action back.
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
}

func (r *relay) showHoldings(job *pipeline.Job) { r.con.say(holdingLines(job.Holdings())...) }

// abandonable returns what f does, unless f stays blocked after ctx is done.
// It is then left to end with the process.
func abandonable[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var (
		value, none T
		err         error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = f()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
	}
	select {
	case <-done:
		return value, err
	case <-time.After(blockedGrace):
		return none, context.Cause(ctx)
	}
}

// dieOf ends the process with sig, which is how a calling shell knows to stop
// its loop. It returns only where that cannot be done, as in process 1.
func dieOf(sig pipeline.Signal) {
	if os.Getpid() == 1 {
		return
	}
	signal.Reset(syscall.Signal(sig))
	if syscall.Kill(os.Getpid(), syscall.Signal(sig)) == nil {
		time.Sleep(time.Second) // another thread may be the one to take it
	}
}
