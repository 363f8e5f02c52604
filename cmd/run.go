package cmd

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline"
)

// run does what c asks, on the standard streams.
func run(c config, con *console) error {
	machine.ExpectBlocking(5) // reading, writing, two links and the output's watcher
	c.Stderr, c.SameStderr = con, sharesStderr()
	var failed failedJobs
	c.Failed = func(e *pipeline.Error) {
		con.say(e.Error())
		if c.takesArguments() {
			failed.add(e)
		}
	}
	c.Notice = func(text string) {
		if !c.quiet {
			con.say(text)
		}
	}
	s := surroundingsOf(c)
	if s.typing {
		c.Notice("reading records from the terminal; Ctrl-D ends them (or use < FILE, --input or :::)")
	}
	c.warnOfOperator()
	style, results := s.progressStyle(c), io.Writer(os.Stdout)
	if style == asBar && s.resultsShown {
		results = con.results(fdio.FD(stdoutFD))
	}
	r := &relay{con: con, mayDraw: style == asBar, launches: len(c.Nodes) > 0}
	err := r.during(func(ctx context.Context) error {
		if c.check {
			return runCheck(ctx, c, r, con)
		}
		return runJob(ctx, c, style, results, r, con)
	})
	return withFlagHint(failed.close(c.suggestArguments(err)), c)
}

// runJob runs the job and, beside it, whatever watches it.
func runJob(ctx context.Context, c config, style progressStyle, results io.Writer, r *relay, con *console) error {
	began := time.Now()
	job, err := r.start(ctx, c.Config, os.Stdin, results)
	if err != nil {
		return err
	}
	var (
		watchers sync.WaitGroup
		spent    workerTime
	)
	ended := make(chan struct{})
	m := newMeter(began, c.Resume, c.Way != pipeline.Filter)
	read := func() progress { return m.read(job.Snapshot(), time.Now()) }
	switch style {
	case asBar:
		watchers.Go(func() { drawBar(con, read, ended) })
	case asLines:
		watchers.Go(func() { printProgress(con, read, ended) })
	}
	if c.stats {
		watchers.Go(func() { spent = weigh(job.Snapshot, ended) })
	}
	err = job.Wait()
	close(ended)
	watchers.Wait()
	if c.stats {
		con.say(newStats(c.Config, job.Snapshot(), spent, time.Since(began)).lines()...)
	}
	return err
}

// every calls f after first, and then once a period, until ended is closed.
func every(first, period time.Duration, ended <-chan struct{}, f func()) {
	timer := time.NewTimer(first)
	defer timer.Stop()
	for {
		select {
		case <-ended:
			return
		case <-timer.C:
			f()
			timer.Reset(period)
		}
	}
}
