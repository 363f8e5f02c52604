package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/driver"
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
	run    *driver.Driver // nil if there was nothing to run
	reused *reused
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
		c.JUnit = ""
		c.Output, c.Rejects, c.Log, c.Resume, c.RedoFailed, c.Hooks, c.Nodes, c.Rate = "", "", "", false, false, nil, nil, 0
	}
	input, err := openInput(c, in)
	if err != nil {
		return nil, err
	}
	f, err := newFeed(c, input, out)
	if err != nil {
		return nil, err
	}
	j := &Job{done: make(chan struct{})}
	if c.DryRun && f.plan.Way.Streams() {
		_, j.err = fmt.Fprintln(sink.Direct(out), dryRunLine(c))
		close(j.done)
		return j, nil
	}

	junit, err := openJUnit(c.JUnit, f.plan.Name, f.plan.Spec.OK)
	if err != nil {
		input.Close()
		return nil, err
	}
	outlet, err := f.prepare(ctx, out)
	if err != nil {
		_ = junit.close() // the first error counts
		input.Close()
		return nil, err
	}
	j.run, j.reused = f.run, &f.reused
	f.watchJobs(junit)
	go f.read()
	go func() {
		defer close(j.done)
		defer input.Close()
		defer f.output.Detach()
		if j.err = cmp.Or(f.run.Run(ctx, outlet), junit.close()); j.err == nil {
			j.err = f.verdict()
		}
	}()
	return j, nil
}

func dryRunLine(c *Config) string {
	if c.Shell {
		return template.Quote([]string{"bash", "-c", strings.Join(c.Command, " ")})
	}
	return template.Quote(c.Command)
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
	if j.run != nil {
		j.run.Suspend(stopped)
	}
}

// Kill ends the job at once. Cancelling its context gives the commands and the
// after-exit hooks time to clean up; Kill does not.
func (j *Job) Kill() {
	if j.run != nil {
		j.run.Kill()
	}
}
