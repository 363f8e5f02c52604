package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/check/examiner"
	"github.com/gomap/gomap/pipeline/internal/plan"
)

// Findings are what Check found. The command is safe to split if there is neither a
// Doubt nor a Difference.
type Findings = check.Findings

// Check runs the command of cfg several times on the start of its input, whole and
// split, with all of its effects. Each run is begun by start, which is [Start] or
// a function that calls it.
func Check(ctx context.Context, cfg Config, in io.Reader, start func(context.Context, Config, io.Reader, io.Writer) (*Job, error)) (Findings, error) {
	cfg.MaxMemory = cmp.Or(cfg.MaxMemory, check.Workers*DefaultMemory)
	t := trials{cfg, start}
	command := check.Command{MaxOutput: cfg.MaxMemory / check.MemoryShares, Patience: cfg.InitTimeout + cfg.Timeout, Launch: t.launch}
	read := make(chan error, 1)
	go func() { read <- t.readSample(&command, in) }() // a blocked read cannot be cancelled
	select {
	case err := <-read:
		if err != nil {
			return Findings{}, err
		}
	case <-ctx.Done():
		return Findings{}, context.Cause(ctx)
	}
	found, err := command.Check(ctx)
	if c := &t.cfg; found.Difference != nil && c.Way == Filter && c.Batch == 0 && c.Block == 0 && c.Key == "" && !c.NoCheck {
		if d := plan.Divide(commandRequest(c)); len(d.Tail) > 0 || d.Head.Positional() {
			found.Remedy = fmt.Sprintf("a run splits it only as far as that keeps its output: %v shows how", option.DryRun)
		} else {
			found.Remedy, err = command.Remedy(ctx)
		}
	}
	return found, err
}

// trials are the runs of a Check.
type trials struct {
	cfg   Config
	start func(context.Context, Config, io.Reader, io.Writer) (*Job, error)
}

// readSample gives command the first records of the input, cut as a run would. From
// then on, cfg takes its input as a stream.
func (t *trials) readSample(command *check.Command, in io.Reader) error {
	c := &t.cfg
	if err := c.settle(); err != nil {
		return err
	}
	input, err := openInput(c, plan.Part{}, in)
	if err != nil {
		return err
	}
	defer input.Close()
	sample, format, err := check.ReadSample(input, command.MaxOutput)
	if err != nil {
		return err
	}
	if options := format.Options(); !options.Guessed { // a guess is made again
		c.Format, c.Delimiter, c.RecordLines = options.Name, options.Delimiter, options.Lines
	}
	c.Inputs, c.Sources, c.Part, c.Parts, c.Output, c.Rejects, c.Log, c.Resume = nil, nil, 0, 0, "", "", "", false
	command.Sample = sample
	return nil
}

// config keeps what the command needs in order to work, and drops whatever
// would hide a difference or a failure.
func (t *trials) config(trial check.Trial) Config {
	cfg := t.cfg
	cfg.Workers, cfg.Batch, cfg.Block, cfg.RoundRobin = 1, len(trial.Records), 0, true
	if trial.Batch > 0 {
		cfg.Workers, cfg.Batch = check.Workers, trial.Batch
	}
	if trial.Persistent {
		cfg.Way = Persistent
	}
	if trial.Bare {
		cfg.Batch, cfg.Header, cfg.OutputHeader = math.MaxInt32, new(0), new(0)
		cfg.Format, cfg.RecordLines, cfg.RecordStart, cfg.HeaderPrefix = "lines", 0, "", ""
	}
	cfg.Nodes, cfg.MaxMemory = cfg.Nodes[:min(len(cfg.Nodes), 1)], (cfg.MaxMemory+1)/2
	cfg.Unordered, cfg.Recycle, cfg.Retries = false, 0, 0
	cfg.KeepGoing, cfg.MaxFailures, cfg.MaxFailurePercent = false, 0, 0
	cfg.Notice, cfg.Failed = nil, nil
	return cfg
}

func (t *trials) launch(ctx context.Context, trial check.Trial, in io.Reader, stdout, stderr io.Writer) (o check.Outcome, _ error) {
	cfg := t.config(trial)
	cfg.Stderr = stderr
	job, err := t.start(ctx, cfg, in, stdout)
	if err != nil && cfg.Way == t.cfg.Way {
		return o, err
	}
	if o.Err = err; err == nil {
		o.Err = job.Wait()
		o.Longest = job.Snapshot().Slowest
	}
	if failed, ok := errors.AsType[*Error](o.Err); ok && cfg.Way == Filter && ctx.Err() == nil {
		failed.Hint = "" // it is advice for a real run
	}
	return o, nil
}

// newExaminer returns the check that goes with a run of c.
func newExaminer(c *Config, maxMemory int64) *examiner.Examiner {
	return &examiner.Examiner{
		NoTrials: c.NoCheck, Sized: c.Batch > 0 || c.Block > 0, Declared: c.OutputHeader != nil,
		ExpectsFailures: c.KeepGoing || c.Retries > 0, ManyOutputs: c.pattern() != nil,
		MaxMemory: maxMemory, InitTimeout: c.InitTimeout, Timeout: c.Timeout, Notice: c.Notice,
	}
}
