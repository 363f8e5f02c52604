package pipeline

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// Run sends the records of in through a command, and writes the results to out.
// When it returns, no process is left. [ExitStatus] classifies its error.
//
// A Read of in cannot be interrupted, so after a failure one may still be in
// progress. Give it an *os.File where there is one: that is much faster.
func Run(ctx context.Context, cfg Config, in io.Reader, out io.Writer) error {
	job, err := Start(ctx, cfg, in, out)
	if err != nil {
		return err
	}
	return job.Wait()
}

// A Job is a run in progress. Its methods are safe for concurrent use.
type Job struct {
	run    *driver.Driver // of the part that is split; nil if there was nothing to run
	chain  chain
	reused *reused
	set    *dataset.Set // nil unless there are many outputs
	done   chan struct{}
	err    error
}

// Start is Run without the wait. It reports a bad configuration, input, output
// or command before it reads or writes anything.
func Start(ctx context.Context, cfg Config, in io.Reader, out io.Writer) (*Job, error) {
	c := &cfg
	if err := c.settle(); err != nil {
		return nil, err
	}
	if c.Output == "/dev/stdout" && out == io.Writer(os.Stdout) && !c.Resume {
		c.Output = "" // opening it again would undo the shell's >>
	}
	if c.DryRun { // it touches nothing, and runs nothing
		c.JUnit, c.Cache = "", ""
		c.Output, c.Rejects, c.Log, c.Resume, c.RedoFailed, c.Hooks, c.Nodes, c.Rate = "", "", "", false, false, nil, nil, 0
	}
	d := plan.Divide(commandRequest(c))
	if len(d.Tail) > 0 {
		c.MaxMemory -= c.MaxMemory / 2 // the rest is for a merge, and for the later runs
	}
	head, err := openFeed(c, d.Head, in, out)
	if err != nil {
		return nil, err
	}
	j := &Job{done: make(chan struct{})}
	if c.DryRun && c.Way.Streams() {
		_, j.err = io.WriteString(sink.Direct(out), d.Explain(head.plan))
		close(j.done)
		return j, nil
	}

	if j.chain, err = newChain(d, head, out); err != nil {
		j.chain.close()
		return nil, err
	}
	junit, err := openJUnit(c.JUnit, head.plan.Name, head.plan.Spec.OK)
	if err == nil {
		if err = j.chain.prepare(ctx); err != nil {
			_ = junit.close(err) // the first error counts
		}
	}
	if err != nil {
		j.chain.close()
		return nil, err
	}
	j.run, j.reused, j.set = head.run, &head.reused, head.set
	head.watchJobs(junit)
	go func() {
		defer close(j.done)
		err := j.chain.run(ctx)
		j.err = cmp.Or(junit.close(err), err)
	}()
	return j, nil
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
		l.run.Suspend(stopped)
	}
}

// Kill ends the job at once. Cancelling its context gives the commands and the
// after-exit hooks time to clean up; Kill does not.
func (j *Job) Kill() {
	for _, l := range j.chain {
		l.run.Kill()
	}
}
