package pipeline

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/cached"
	"github.com/gomap/gomap/pipeline/internal/check/examiner"
	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/eventlog"
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/pipeline/internal/timings"
	"github.com/gomap/gomap/workerproc/supervise"
)

// A feed wires up the run of a command: its plan, its input, its driver and its
// output. It is the input's source.Consumer, and with Resume its resume.Run.
type feed struct {
	c       *Config
	setup   *setup
	plan    plan.Plan
	input   *source.Input
	handed  *os.File // the input, if the command reads it itself
	survey  source.Survey
	ranking *timings.Ranking // nil without Timings
	output  *sink.Output
	run     *driver.Driver

	set      *dataset.Set    // nil unless Output has placeholders
	shards   *dataset.Output // likewise; output then has only the rejects
	journal  *resume.Journal // nil with those, or without Resume
	cache    *cached.Cache   // nil without Cache
	reused   reused
	examiner *examiner.Examiner

	statuses script.Statuses // of the batches that have been delivered
}

// openFeed plans the run of one part of a command, and checks all that can be before
// anything is opened.
func openFeed(c *Config, part plan.Part, in io.Reader, out io.Writer) (f *feed, err error) {
	input, err := openInput(c, part, in)
	if err != nil {
		return nil, err
	}
	if c.Way == Filter && c.Key == "" && part.TakesAnyLine() {
		input.CutAtAnyLine()
	}
	f = &feed{c: c, input: input, survey: input.Survey()}
	if f.setup, err = newSetup(c.Options, config.Way(c.Way)); err != nil {
		return nil, err
	}
	f.examiner = newExaminer(c, f.setup.MaxMemory)
	r := planRequest(c, f.setup.Workers, f.survey)
	if f.plan, err = plan.For(r, part); err != nil {
		return nil, err
	}
	s := &f.setup.schedule
	s.Way, s.Undecided, s.Keyed, s.Unanswered = config.Way(f.plan.Way), f.plan.Way == Filter, c.Key != "", f.plan.Loose
	s.Block, s.Watch, s.Rejects, s.ReadsAll = c.Block, c.Measure, c.Rejects != "", f.plan.ReadsAll
	s.Numbered, f.statuses = f.plan.Spec.Numbered, f.plan.Statuses
	keeps := c.Resume || c.Cache != ""
	s.WholeResults, s.SinkReadsInput, s.OneByOne = keeps, keeps, keeps && c.Way == Each
	s.OneByOne = s.OneByOne || c.Way == Each && c.OutputHeader != nil // so that each header opens a result
	if err := f.rank(); err != nil {
		return nil, err
	}
	options := sinkOptions(c, f.survey)
	if c.pattern() != nil {
		options.Output, options.Resume = "", false
		return f, cmp.Or(sink.Check(options, out), f.planOutputs(options, part))
	}
	return f, sink.Check(options, out)
}

// prepare reaches the nodes, and opens the files. Then either the output is started, or
// the run abandoned.
func (f *feed) prepare(ctx context.Context, out io.Writer) (outlet driver.Outlet, err error) {
	c, local := f.c, len(f.c.Nodes) == 0
	shared, err := f.handOver(out)
	if err != nil {
		return outlet, err
	}
	if shared == nil && f.plan.Way.Streams() && local && c.Key == "" && c.Parts <= 1 {
		if shared, err = f.input.Share(); err != nil {
			return outlet, err
		}
	}
	if f.run, err = f.setup.connect(ctx, f.plan.Name, shared); err != nil {
		return outlet, err
	}
	if c.Sentinel != nil {
		f.run.Env = []string{"GOMAP_SENTINEL=" + *c.Sentinel}
	}
	if err := f.openOutputs(ctx, out); err != nil {
		f.abandon(ctx)
		return outlet, err
	}
	// A command that splices leaves pages in its output that may change later. Only
	// if it wrote to a pipe anyway must it expect them to wait.
	if f.plan.Way == Filter && f.output.Pipe() && local {
		f.run.Pool.AllowParking(supervise.SparePipes(f.setup.Workers))
	}
	if outlet = (driver.Outlet{Sink: f.output, Prompt: f.output.Regular(), Verify: f.input.Check}); !outlet.Prompt {
		outlet.Watched = f.output.File()
	}
	if f.journal != nil {
		outlet.Sink = f.journal
	} else if f.shards != nil {
		outlet.Sink, outlet.Prompt = f.shards, true
	}
	if f.cache != nil {
		outlet.Sink = f.cache.Before(outlet.Sink)
	}
	return outlet, nil
}

func (f *feed) openOutputs(ctx context.Context, out io.Writer) (err error) {
	options := sinkOptions(f.c, f.survey)
	options.Pool = f.run.Pool
	if f.c.Cache != "" {
		if f.cache, err = cached.Open(f.c.Cache, f.run.Pool); err != nil {
			return err
		}
	}
	if f.set != nil {
		if f.shards, err = f.set.Open(f.run.Pool, f.run.Stop); err == nil {
			f.output = f.shards.Failures
		}
	} else if !f.c.Resume {
		f.output, err = sink.Open(options, out)
	} else if f.journal, err = resume.Open(resumeOptions(f.c, options, f.run.Stop)); err == nil {
		f.output = f.journal.Output
	}
	if err == nil {
		f.run.Log, err = eventlog.Open(ctx, f.c.Log, f.c.Resume, f.run.Stop)
	}
	return err
}

// startOutput empties what the run replaces. A journal waits for the input to match.
func (f *feed) startOutput() error {
	switch {
	case f.shards != nil:
		return f.shards.Start()
	case f.journal != nil:
		return nil
	}
	return f.output.Start()
}

// abandon undoes prepare.
func (f *feed) abandon(ctx context.Context) {
	nodes.Disconnect(f.run.Nodes)
	if f.journal != nil {
		f.journal.Abandon()
	} else if f.output != nil {
		f.output.Abandon()
	}
	_ = f.run.Log.Close(ctx) // nothing is in it
}

// read is the producer's goroutine. Nobody waits for it, since it may be stuck in
// a read.
func (f *feed) read() {
	defer f.run.Pool.Close()
	run := resume.Run(f)
	if f.cache != nil {
		run = f.cache.Behind(f)
	}
	if f.shards != nil {
		f.run.Inlet.End(f.shards.Read(sectioned{run, f}, f.examiner.Sample(f.plan, run), f.readInput))
		return
	}
	if f.journal != nil {
		replay := f.journal.Replay(run)
		f.run.Inlet.End(replay.End(f.readInput(f.examiner.Sample(f.plan, replay))))
		return
	}
	if (f.plan.Way.Streams() || !f.survey.Provisional) && !f.plan.Provisional() { // else the workers need what it shows
		f.run.Begin(f.setup.schedule, f.plan.Spec) // so that hooks run while the input is awaited
	}
	f.run.Inlet.End(f.readInput(f.examiner.Sample(f.plan, run)))
}

// Opened completes the plan with what the start of the input shows.
func (f *feed) Opened(head source.Head) (err error) {
	if f.plan, err = f.plan.With(planHead(head)); err != nil {
		return err
	}
	if err := f.allowFor(head); err != nil {
		return err
	}
	if f.output.Describe(sinkLayout(f.c, f.plan)); f.plan.Whole != "" && f.c.Notice != nil {
		f.c.Notice(f.plan.Remark())
	}
	if advice := f.advice(head); advice != "" {
		f.c.Notice(advice)
	}
	if f.cache != nil {
		f.cache.Describe(cachedCommand(f.c, f.plan))
	}
	if f.journal == nil {
		f.begin()
	}
	return nil
}

func (f *feed) Offer(s span.Span, unread int64) error { return f.run.Inlet.Offer(s, unread) }

func (f *feed) Settle() bool { return f.run.Inlet.Settle() }

// begin readies the driver for records.
func (f *feed) begin() {
	p := f.plan
	f.examiner.Continues = f.examiner.Continues || f.setup.schedule.Earlier.Bytes > 0
	f.run.Begin(f.setup.schedule, p.Spec)
	split := driver.Split{Whole: p.Whole != "", HeaderLines: max(p.OutputHeader, 0)}
	command := driver.Command{
		Format: p.Format, ReplyFormat: p.ReplyFormat, Key: f.c.Key, KeyOf: p.KeyOf, Examine: f.examiner.For(p),
		Accepts: p.Statuses.Accepts, Note: func(status int) { f.statuses = f.statuses.Add(status) },
	}
	if p.Way.Streams() {
		if command.Header = p.Header; p.RepeatsHeader {
			split.Prefix = p.Header
		}
	}
	command.Split = split
	f.run.Inlet.Describe(command)
}

// verdict returns the error of a run that got through all of its input.
func (f *feed) verdict() error {
	var lacks []string
	if failures := f.run.Progress().Failures; failures > 0 {
		lacks = append(lacks, failure.Count(failures, "record")+" failed")
	}
	if f.set != nil && f.set.Unread() > 0 {
		lacks = append(lacks, failure.Count(f.set.Unread(), "input")+" could not be read")
	}
	if lacks != nil {
		return &Error{Status: StatusSomeFailed, What: strings.Join(lacks, ", and ")}
	}
	return f.plan.Verdict(f.statuses)
}
