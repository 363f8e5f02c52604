package pipeline

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/workerproc/supervise"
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
	e    *engine
	kill context.CancelFunc
	done chan struct{}
	err  error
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
		c.Output, c.Rejects, c.Log, c.Resume, c.Hooks, c.Nodes, c.Rate = "", "", "", false, nil, nil, 0
	}
	input, err := openInput(c, in)
	if err != nil {
		return nil, err
	}
	survey := input.Survey()
	p, err := newCommandSetup(c, survey)
	if err != nil {
		return nil, err
	}
	if err := sink.Check(sinkOptions(c, survey), out); err != nil {
		return nil, err
	}
	p.checkInput = input.Check
	j := &Job{e: newEngine(p), done: make(chan struct{})}
	p.lastRites, j.kill = context.WithCancel(context.WithoutCancel(ctx))
	if c.DryRun && p.streams() {
		_, j.err = fmt.Fprintln(sink.Direct(out), dryRunLine(c))
		close(j.done)
		return j, nil
	}

	feed, err := j.prepare(ctx, c, input, out)
	if err != nil {
		j.e.closeNodes()
		input.Close()
		return nil, err
	}
	go feed.run()
	go func() {
		defer close(j.done)
		defer input.Close()
		j.err = j.e.run(ctx)
	}()
	return j, nil
}

func dryRunLine(c *Config) string {
	if c.Shell {
		return template.Quote([]string{"bash", "-c", strings.Join(c.Command, " ")})
	}
	return template.Quote(c.Command)
}

// prepare connects the engine to its nodes, its files and its input. The outputs
// come last, so that nothing is truncated for a run that cannot start.
func (j *Job) prepare(ctx context.Context, c *Config, input *source.Input, out io.Writer) (f *feed, err error) {
	e := j.e
	if e.streams() && len(c.Nodes) == 0 && c.Key == "" && c.Parts <= 1 {
		if e.shared, err = input.Share(); err != nil {
			return nil, err
		}
	}
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	survey := input.Survey()
	options := sinkOptions(c, survey)
	options.Pool, options.Stop = e.pool, func(err error) { e.do(func() { e.stop(err) }) }
	o, err := sink.Open(options, out)
	if err != nil {
		return nil, err
	}
	// A command that splices leaves pages in its output that may change later. Only
	// if it wrote to a pipe anyway must it expect them to wait.
	if e.way == Filter && o.Pipe() && len(c.Nodes) == 0 {
		e.pool.AllowParking(supervise.SparePipes(e.Workers))
	}
	if err = e.openLog(c.Resume); err == nil {
		err = o.Start()
	}
	if err != nil {
		o.Abandon()
		e.log.close()
		return nil, err
	}
	if e.sink, e.ownsOutput = o, o.Regular(); !o.Regular() && o.File() != nil {
		e.running.Go(func() { e.watchReader(fdio.Of(o.File())) })
	}
	return &feed{e: e, input: input, provisional: survey.Provisional, output: o}, nil
}

// Wait returns the job's error, once no process is left.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// Suspend stops the workers and their commands, as Ctrl-Z would if they were in
// the terminal's process group.
func (j *Job) Suspend() { j.relay(syscall.SIGSTOP) }

// Continue undoes Suspend.
func (j *Job) Continue() { j.relay(syscall.SIGCONT) }

func (j *Job) relay(sig syscall.Signal) {
	j.e.do(func() {
		j.e.suspended = sig == syscall.SIGSTOP
		for w := range j.e.workers {
			w.signal(sig)
		}
	})
}

// Kill ends the job at once. Cancelling its context gives the commands and the
// after-exit hooks time to clean up; Kill does not.
func (j *Job) Kill() {
	j.kill()
	j.e.do(func() { j.e.stop(Signal(syscall.SIGKILL)) })
	j.relay(syscall.SIGKILL)
}
