// Package feed runs one part of a command: it feeds an input to a driver, whose
// results go to a destination.
package feed

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/check/examiner"
	"github.com/gomap/gomap/pipeline/internal/destination"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/eventlog"
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sched"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/timings"
)

// A Feed is one run. Call Prepare, and then either Abandon, or Start and Run.
// Close its Input in any case.
type Feed struct {
	Plan        plan.Plan // completed by the start of the input
	Input       *source.Input
	Ranking     *timings.Ranking // unless nil, it reads the input
	Examiner    *examiner.Examiner
	Schedule    *config.Config
	Destination destination.Destination
	Sink        sink.Options
	// Connect returns the driver, whose workers here will have the shared files open.
	Connect func(ctx context.Context, shared []*os.File) (*driver.Driver, error)

	Key         string
	Declared    bool              // the user has said how many lines of the output are a header
	MayHandOver bool              // nothing needs to see the records of a command that runs whole
	MayShare    bool              // workers may read ranges of the input's files themselves
	Unnamed     bool              // the input is stdin because no other was named
	Notice      func(text string) // may be nil

	Driver *driver.Driver // from Prepare

	survey   source.Survey
	handed   *os.File // the input, if the command reads it itself
	output   destination.Opened
	statuses script.Statuses // of the batches that have been delivered
	reused   reused
}

// Prepare reaches the nodes and opens the files, but empties none. out takes the
// results, unless they go to a file.
func (f *Feed) Prepare(ctx context.Context, out io.Writer) error {
	f.survey, f.statuses = f.Input.Survey(), f.Plan.Statuses
	shared, err := f.share(out)
	if err != nil {
		return err
	}
	if f.Driver, err = f.Connect(ctx, shared); err != nil {
		return err
	}
	d := f.Driver
	f.Sink.Pool = d.Pool
	if f.output, err = f.Destination.Open(ctx, f.Sink, out, d.Stop); err != nil {
		nodes.Disconnect(d.Nodes)
		return err
	}
	if d.Log, err = eventlog.Open(ctx, f.Sink.Log, f.Sink.Resume, d.Stop); err != nil {
		f.Abandon(ctx)
		return err
	}
	// A command that splices leaves pages in its output that may change later. Only
	// if it wrote to a pipe anyway must it expect them to wait. A file must be ours alone, as a splice
	// does not lock its offset, and must need no checksum.
	copies := f.Plan.Examines && f.Plan.LeavesNoProcess() && f.output.Output.Regular() && f.Sink.Output != "" && !f.Sink.Resume
	d.Parks = f.Plan.Way == plan.Filter && (f.output.Output.Pipe() || copies) && f.Schedule.Local()
	return nil
}

// share returns the files that workers use themselves. A command that runs as one
// batch gets the input, and the output too, so that it is no slower than alone.
func (f *Feed) share(out io.Writer) (files []*os.File, err error) {
	if f.MayHandOver && f.Plan.Way == plan.Filter && f.Plan.Whole != "" {
		f.handed, err = f.Input.HandOver(fdio.CanInherit)
	}
	switch {
	case err != nil:
		return nil, err
	case f.handed != nil:
		files = append(files, f.handed)
		if file, ok := out.(*os.File); ok && f.Sink.Output == "" && f.Plan.LeavesNoProcess() && fdio.CanInherit(file) {
			files = append(files, file)
		}
		f.Plan = f.Plan.OnFiles(len(files))
	case f.MayShare && f.Plan.Way.Streams():
		return f.Input.Share()
	}
	return files, nil
}

// Abandon undoes Prepare.
func (f *Feed) Abandon(ctx context.Context) {
	nodes.Disconnect(f.Driver.Nodes)
	f.Destination.Abandon()
	_ = f.Driver.Log.Close(ctx) // nothing is in it
}

// Start empties what the run replaces.
func (f *Feed) Start() error { return f.Destination.Start() }

// Run returns when no process is left.
func (f *Feed) Run(ctx context.Context) error {
	go func() { // nobody waits for it, since it may be stuck in a read
		defer f.Driver.Pool.Close()
		f.Driver.Inlet.End(f.Destination.Read(intake{f}))
	}()
	outlet := driver.Outlet{Sink: f.output.Sink, Prompt: f.output.Prompt, Verify: f.Input.Check}
	if !outlet.Prompt {
		outlet.Watched = f.output.Output.File()
	}
	err := f.Driver.Run(ctx, outlet)
	if own, ok := errors.AsType[failure.Hidden](err); ok && f.Plan.StopsAsAlone() && !f.Schedule.Unordered {
		f.noteStatus(int(own))
		err = nil
	}
	if f.output.Output.Detach(); err == nil {
		err = f.verdict()
	}
	if f.Plan.Spec.Stdout != 0 && failure.ExitStatus(err) == 128+int(syscall.SIGPIPE) {
		return failure.ErrReaderLeft // the command learned that in gomap's place
	}
	return err
}

func (f *Feed) noteStatus(status int) { f.statuses = f.statuses.Add(status) }

// verdict returns the error of a run that got through all of its input.
func (f *Feed) verdict() error {
	var lacks []string
	if failures := f.Driver.Progress().Failures; failures > 0 {
		lacks = append(lacks, failure.Count(failures, "record")+" failed")
	}
	if unread := f.Destination.Files().Unread; unread > 0 {
		lacks = append(lacks, failure.Count(unread, "input")+" could not be read")
	}
	if lacks != nil {
		return &failure.Error{Status: failure.StatusSomeFailed, What: strings.Join(lacks, ", and ")}
	}
	return f.Plan.Verdict(f.statuses)
}

// reused counts the records whose results came from earlier runs, as they are read.
type reused struct {
	skippedBytes, skipped atomic.Int64 // at the start of the input, which the driver never sees
	resumed               atomic.Int64 // later ones from the checkpoint
}

// Reused returns how many of the records that p counts came from earlier runs of the job and
// from the cache, and the fraction of the input that both make up.
func (f *Feed) Reused(p sched.Progress) (resumed, cached int64, fraction float64) {
	recalled, skippedBytes := min(f.reused.resumed.Load(), p.Recalled.Records), f.reused.skippedBytes.Load()
	fraction = max(p.Fraction, 0) * float64(skippedBytes+p.Recalled.Bytes) / float64(max(skippedBytes+p.BytesIn, 1))
	return min(f.reused.skipped.Load(), p.Records) + recalled, p.Recalled.Records - recalled, fraction
}
