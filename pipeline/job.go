package pipeline

import (
	"cmp"
	"context"
	"io"
	"os"
	"reflect"
	"sync"

	"github.com/gomap/gomap/pipeline/internal/chain"
	"github.com/gomap/gomap/pipeline/internal/driver/patience"
	"github.com/gomap/gomap/pipeline/internal/feed"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// Run sends the records of in through a command, and writes the results to out.
// When it returns, no process is left. [ExitStatus] classifies its error.
//
// A Read of in or a Write to out cannot be interrupted, so after a failure one of each
// may still be in progress. Give it an *os.File where there is one: that is much faster.
func Run(ctx context.Context, cfg Config, in io.Reader, out io.Writer) error {
	job, err := Start(ctx, cfg, in, out)
	if err != nil {
		return err
	}
	return job.Wait()
}

// A Job is a run in progress. Its methods are safe for concurrent use.
type Job struct {
	chain chain.Chain // empty if there was nothing to run
	done  chan struct{}
	err   error
}

// Start is Run without the wait. It reports a bad configuration, input, output
// or command before it reads or writes anything.
func Start(ctx context.Context, cfg Config, in io.Reader, out io.Writer) (*Job, error) {
	c := &cfg
	if err := c.settle(); err != nil {
		return nil, err
	}

	if _, isFile := out.(*os.File); !isFile && reflect.ValueOf(out).Comparable() && out == c.Stderr && out != nil {
		out = &lockedWriter{w: out}
		c.Stderr = out
	}

	// Plan: the head of the command is split, and each part of its tail runs once.
	parts := plan.Divide(commandRequest(c))
	c.settleFiles(out) // only now, so that a dry run has the plan of the real one
	if len(parts.Tail) > 0 {
		c.MaxMemory -= c.MaxMemory / 2                                        // the rest is for a merge, and for the later runs
		c.Stderr = patience.NewWriter(cmp.Or[io.Writer](c.Stderr, os.Stderr)) // which all share
	}
	head, err := newFeed(c, parts.Head, in, out)
	if err != nil {
		return nil, err
	}
	j := &Job{done: make(chan struct{})}
	if c.DryRun && c.Way.Streams() {
		_, j.err = io.WriteString(sink.Direct(out), parts.Explain(head.Plan))
		close(j.done)
		return j, nil
	}
	j.chain, err = chain.New(parts, head, out, func(part plan.Part, in io.Reader) (*feed.Feed, error) {
		return newFeed(c.forTail(), part, in, out)
	})
	if err != nil {
		return nil, err
	}

	// Open the files, and reach the nodes.
	var junit jobs.File
	if err = guardFiles(head, c, parts.Head); err == nil {
		junit, err = jobs.Create(c.JUnit, head.Plan.Name, head.Plan.Spec.OK)
	}
	if err == nil {
		err = j.chain.Prepare(ctx)
	}
	if err != nil {
		_ = junit.Close(err) // the first error counts
		j.chain.Close()
		return nil, cmp.Or(head.Sink.Old.Restore(out), err)
	}
	head.Driver.Jobs.Report = junit.Report

	go func() {
		defer close(j.done)
		err := j.chain.Run(ctx)
		err = cmp.Or(junit.Close(err), err)
		j.err = cmp.Or(head.Sink.Old.Restore(out), err)
	}()
	return j, nil
}

// A lockedWriter takes both the results and stderr, one Write at a time.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// Wait returns the job's error, once no process is left.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// Suspend stops the workers and their commands, as Ctrl-Z would if they were in
// the terminal's process group.
func (j *Job) Suspend() { j.suspend(true) }

// Continue undoes Suspend.
func (j *Job) Continue() { j.suspend(false) }

func (j *Job) suspend(stopped bool) {
	for _, l := range j.chain {
		l.Driver.Suspend(stopped)
	}
}

// Kill ends the job at once. Cancelling its context gives the commands and the
// after-exit hooks time to clean up; Kill does not.
func (j *Job) Kill() {
	for _, l := range j.chain {
		l.Driver.Kill()
	}
}
