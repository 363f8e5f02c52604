package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/workerproc/trial"
)

const (
	// sampleRecords and sampleBytes bound the sample of Check.
	sampleRecords, sampleBytes = 2000, 8 << 20
	// trialTime is the least that one of its trials may take before it is taken to hang.
	trialTime = time.Minute
	// trialShares divides MaxMemory: half is for a trial's run, and the rest for the
	// sample, its copies, and the outputs that are compared.
	trialShares = 32
)

// Findings are what Check found. The command is safe to split if there is neither a
// Doubt nor a Difference.
type Findings = check.Findings

// Check runs the command of cfg several times on the start of its input, whole and
// split, with all of its effects. Each run is begun by start, which is [Start] or
// a function that calls it.
func Check(ctx context.Context, cfg Config, in io.Reader, start func(context.Context, Config, io.Reader, io.Writer) (*Job, error)) (Findings, error) {
	cfg.MaxMemory = cmp.Or(cfg.MaxMemory, check.Workers*DefaultMemory)
	t := trials{start: start, share: cfg.MaxMemory / trialShares}
	read := make(chan error, 1)
	go func() { read <- t.readSample(cfg, in) }() // a blocked read cannot be cancelled
	select {
	case err := <-read:
		if err != nil {
			return Findings{}, err
		}
	case <-ctx.Done():
		return Findings{}, context.Cause(ctx)
	}
	found, err := check.Thorough(t.Records, func(trial check.Trial) (check.Outcome, error) {
		return t.run(ctx, t.config(trial), slices.Concat(t.Header, slices.Concat(trial.Records...)), trial.Expected)
	})
	if c := t.cfg; found.Difference != nil && c.Way == Filter && c.Batch == 0 && c.Block == 0 && c.Key == "" && !c.NoCheck {
		found.Remedy, err = t.remedy(ctx)
	}
	return found, err
}

// trials runs a command on parts of a sample.
type trials struct {
	check.Sample
	cfg   Config // runs the command on the sample, given as a stream
	start func(context.Context, Config, io.Reader, io.Writer) (*Job, error)
	share int64 // bytes of the sample, or kept of one output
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
	cfg.Nodes, cfg.MaxMemory = cfg.Nodes[:min(len(cfg.Nodes), 1)], (cfg.MaxMemory+1)/2
	cfg.Unordered, cfg.Recycle, cfg.Retries = false, 0, 0
	cfg.KeepGoing, cfg.MaxFailures, cfg.MaxFailurePercent = false, 0, 0
	cfg.Notice, cfg.Failed = nil, nil
	return cfg
}

// run returns an error only if the trial says nothing about splitting.
func (t *trials) run(ctx context.Context, cfg Config, input []byte, expected time.Duration) (check.Outcome, error) {
	limit := max(trialTime, cfg.InitTimeout+cfg.Timeout) + 4*expected
	ctx, cancel := context.WithTimeoutCause(ctx, limit, &Error{
		Status: StatusTimeout,
		What:   fmt.Sprintf("the check gave up after %v on %s", limit.Round(time.Second), failure.Count(len(input), "byte")),
		Hint:   fmt.Sprintf("a longer %v gives it more time", option.InitTimeout),
	})
	defer cancel()

	capture := check.NewCapture(t.share)
	cfg.Stderr = &capture.Stderr
	began := time.Now()
	job, err := t.start(ctx, cfg, bytes.NewReader(input), &capture.Stdout)
	if err != nil && cfg.Way == t.cfg.Way {
		return check.Outcome{}, err
	}
	var longest time.Duration
	if err == nil {
		err = job.Wait()
		longest = job.Snapshot().Slowest
	}
	if ctx.Err() != nil {
		return check.Outcome{}, context.Cause(ctx)
	}
	o := capture.Outcome()
	o.Status, o.Took, o.Longest = ExitStatus(err), time.Since(began), longest
	if failed, ok := errors.AsType[*Error](err); ok && cfg.Way == Filter {
		failed.Hint = "" // it is advice for a real run
	}
	if !errors.Is(err, ErrNoMatch) {
		o.Err = err
	}
	return o, nil
}

// remedy says what the check of a run would make of the command, if anything.
func (t *trials) remedy(ctx context.Context) (string, error) {
	if d := plan.Divide(commandRequest(&t.cfg)); len(d.Tail) > 0 || d.Head.Positional() {
		return fmt.Sprintf("a run splits it only as far as that keeps its output: %v shows how", option.DryRun), nil
	}
	outputHeader := 0
	if len(t.Header) > 0 {
		outputHeader = check.Unknown
	}
	v, err := check.Run(ctx, check.Subject{
		Runner: t, Sample: t.Sample, Name: "it", OutputHeader: outputHeader, MaxOutput: t.share, Unconfined: true,
		Accepts: func(status int) bool { return status == 0 },
	}, func(check.Verdict) {})
	switch {
	case err != nil || !v.Checked:
		return "", context.Cause(ctx)
	case v.Whole:
		return "a run notices this and makes one batch: the output is right, but no faster", nil
	case v.Stride > 0 || v.Drop > 0 && len(t.Header) == 0 || len(v.Prefix) > len(t.Header):
		return "a run notices that " + v.Reason + ", and splits it accordingly", nil
	}
	return "", nil
}

// Try runs the command for real, as one batch of bare lines.
func (t *trials) Try(ctx context.Context, r trial.Request) (trial.Result, error) {
	cfg := t.config(check.Trial{})
	cfg.Batch, cfg.Header, cfg.OutputHeader = math.MaxInt32, new(0), new(0)
	cfg.Format, cfg.RecordLines, cfg.RecordStart, cfg.HeaderPrefix = "lines", 0, "", ""
	o, err := t.run(ctx, cfg, r.Input, 0)
	switch {
	case o.Rest != 0:
		return trial.Result{End: trial.TooLarge}, err
	case o.Err == nil:
		o.Status = 0
	}
	return trial.Result{Status: o.Status, Stdout: o.Stdout}, err
}

func (t *trials) Run(ctx context.Context, r trial.Request) (trial.Result, error) {
	return t.Try(ctx, r)
}
func (*trials) Output() ([]byte, bool) { return nil, true }
func (*trials) Seen() [][]byte         { return nil }
func (*trials) Cost() time.Duration    { return 0 }
