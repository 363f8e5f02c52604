package cmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gomap/gomap/cmd/internal/check"
	"github.com/gomap/gomap/pipeline"
)

const (
	// trialTime is the least that a trial may take before it is taken to hang.
	trialTime = time.Minute
	// trialOutput and trialStderr bound what is kept of a trial.
	trialOutput, trialStderr = 256 << 20, 2 << 10
)

// trials runs a command on parts of a sample.
type trials struct {
	sample pipeline.Sampled
	relay  *relay
}

// records returns the sample with a delimiter after its last record too, which
// would otherwise merge with whatever a trial put after it.
func (t trials) records() [][]byte {
	records, delimiter := t.sample.Records, []byte(cmp.Or(t.sample.Config.Delimiter, "\n"))
	if n := len(records); n > 0 && !bytes.HasSuffix(records[n-1], delimiter) {
		return append(slices.Clone(records[:n-1]), slices.Concat(records[n-1], delimiter))
	}
	return records
}

// config keeps what the command needs in order to work, and drops whatever
// would hide a difference or a failure.
func (t trials) config(trial check.Trial) pipeline.Config {
	cfg := t.sample.Config
	cfg.Workers, cfg.Batch, cfg.Block, cfg.RoundRobin = 1, len(trial.Records), 0, true
	if trial.Batch > 0 {
		cfg.Workers, cfg.Batch = check.Workers, trial.Batch
	}
	if trial.Persistent {
		cfg.Way = pipeline.Persistent
	}
	cfg.Nodes = cfg.Nodes[:min(len(cfg.Nodes), 1)]
	cfg.Unordered, cfg.Recycle, cfg.Retries = false, 0, 0
	cfg.KeepGoing, cfg.MaxFailures, cfg.MaxFailurePercent = false, 0, 0
	cfg.Notice, cfg.Failed = nil, nil
	return cfg
}

// run returns an error only if the trial says nothing about splitting.
func (t trials) run(ctx context.Context, trial check.Trial) (check.Outcome, error) {
	cfg := t.config(trial)
	limit := max(trialTime, cfg.InitTimeout+cfg.Timeout) + 4*trial.Expected
	tooLong := &pipeline.Error{
		Status: pipeline.StatusTimeout,
		What:   fmt.Sprintf("--check gave up after %s on %s", clockTime(limit), plural(len(trial.Records), "record", "records")),
		Hint:   "a longer --init-timeout gives it more time",
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, tooLong)
	defer cancel()

	stdout, stderr := &cappedBuffer{max: trialOutput}, &tailBuffer{max: trialStderr}
	cfg.Stderr = stderr
	in := bytes.NewReader(slices.Concat(t.sample.Header, slices.Concat(trial.Records...)))
	began := time.Now()
	job, err := t.relay.start(ctx, cfg, in, stdout)
	if err != nil && !trial.Persistent {
		return check.Outcome{}, err
	}
	var o check.Outcome
	if err == nil {
		err = job.Wait()
		o.Longest = job.Snapshot().Slowest
	}
	if ctx.Err() != nil {
		return check.Outcome{}, context.Cause(ctx)
	}
	o.Stdout, o.Stderr, o.Status, o.Took = stdout.data, stderr.data, pipeline.ExitStatus(err), time.Since(began)
	if failure, ok := errors.AsType[*pipeline.Error](err); ok && cfg.Way == pipeline.Filter {
		failure.Hint = "" // it is advice for a real run
	}
	if !errors.Is(err, pipeline.ErrNoMatch) {
		o.Err = err
	}
	return o, nil
}

// A cappedBuffer fails rather than hold more than max bytes.
type cappedBuffer struct {
	data []byte
	max  int
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.max {
		return 0, fmt.Errorf("more than %s of output from a sample", roughSize(int64(b.max)))
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// A tailBuffer keeps the last whole lines that fit in max bytes.
type tailBuffer struct {
	data []byte
	max  int
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p...)
	if extra := len(b.data) - b.max; extra > 0 {
		_, b.data, _ = bytes.Cut(b.data[extra-1:], []byte("\n"))
	}
	return len(p), nil
}
