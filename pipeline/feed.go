package pipeline

import (
	"context"
	"io"
	"os"

	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/feed"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
)

// newFeed plans the run of one part of a command, and checks all that can be before
// anything is opened.
func newFeed(c *Config, part plan.Part, in io.Reader, out io.Writer) (*feed.Feed, error) {
	input, err := openInput(c, part, in)
	if err != nil {
		return nil, err
	}
	input.Notice = c.Notice
	switch {
	case c.Way != Filter || c.Key != "":
	case part.TakesAnyLine():
		input.CutAtAnyLine()
	case part.Kind == stage.Whole && c.Batch == 0 && c.Block == 0:
		input.Tolerate()
	}
	s, err := newSetup(c.Options, config.Way(c.Way))
	if err != nil {
		return nil, err
	}
	p, err := plan.For(planRequest(c, s.Workers, input.Survey()), part)
	if err != nil {
		return nil, err
	}
	scheduleCommand(&s.schedule, c, p)
	f := &feed.Feed{
		Plan: p, Input: input, Schedule: &s.schedule, Examiner: newExaminer(c, s.MaxMemory),
		Key: c.Key, Declared: c.OutputHeader != nil, Unnamed: len(c.Inputs) == 0, Notice: c.Notice,
		MayHandOver: !c.watchesRecords(), MayShare: len(c.Nodes) == 0 && c.Key == "" && c.Parts <= 1,
		Connect: func(ctx context.Context, shared []*os.File) (*driver.Driver, error) {
			d, err := s.connect(ctx, p.Name, shared)
			if err == nil {
				driveCommand(&d.Options, c)
			}
			return d, err
		},
	}
	if c.Timings != "" {
		if f.Ranking, err = readTimings(c, s.MaxMemory); err != nil {
			return nil, err
		}
		s.schedule.Expected = f.Ranking.Expected
	}
	return f, planOutput(f, c, part, out)
}

// scheduleCommand adds to s what only the run of a command has.
func scheduleCommand(s *config.Config, c *Config, p plan.Plan) {
	keeps := c.Resume || c.Cache != ""
	s.Way, s.Undecided, s.Keyed, s.Unanswered = config.Way(p.Way), p.Way == Filter, c.Key != "", p.Loose
	s.UpFront = s.UpFront || s.Keyed // no key can go anywhere until it is known which slots get a worker
	s.Block, s.Watch, s.Rejects, s.ReadsAll, s.Light = c.Block, c.Measure, c.Rejects != "", p.ReadsAll, p.Light
	s.Numbered, s.Unordered, s.InTurn = p.Spec.Numbered || c.Cat, c.Unordered || c.LineBuffer, p.InTurn != ""
	s.WholeResults, s.SinkReadsInput, s.Breaks = keeps, keeps, c.pattern() != nil
	// These keep, open, name or hold back each job by itself.
	s.OneByOne = p.OneByOne || c.Way == Each && (keeps || c.OutputHeader != nil || s.Breaks || c.MemFree > 0)
}

// driveCommand adds the same to o.
func driveCommand(o *driver.Options, c *Config) {
	o.Jobs.LineBuffer = c.LineBuffer
	if c.Sentinel != nil {
		o.Env = []string{"GOMAP_SENTINEL=" + *c.Sentinel}
	}
	if c.MemFree > 0 {
		o.HoldWhile = func() bool {
			free, err := machine.FreeMemory()
			return err == nil && free < c.MemFree
		}
	}
}
