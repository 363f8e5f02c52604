package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/workerproc/trial"
)

// A Command is run for real, with all of its effects, on parts of a sample.
type Command struct {
	Sample
	MaxOutput int64         // kept of one trial
	Patience  time.Duration // the longest that the user allows for a start and a record
	// Launch runs gomap on in, and returns the Err and the Longest of an Outcome. It
	// returns an error only if the trial says nothing about splitting.
	Launch func(ctx context.Context, t Trial, in io.Reader, stdout, stderr io.Writer) (Outcome, error)
}

// Check is [Thorough] on the sample of c.
func (c *Command) Check(ctx context.Context) (Findings, error) {
	return Thorough(c.Records, func(t Trial) (Outcome, error) {
		return c.run(ctx, t, slices.Concat(c.Header, slices.Concat(t.Records...)))
	})
}

func (c *Command) run(ctx context.Context, t Trial, input []byte) (Outcome, error) {
	limit := max(thoroughTime, c.Patience) + 4*t.Expected
	ctx, cancel := context.WithTimeoutCause(ctx, limit, &failure.Error{
		Status: failure.StatusTimeout,
		What:   fmt.Sprintf("the check gave up after %v on %s", limit.Round(time.Second), failure.Count(len(input), "byte")),
		Hint:   fmt.Sprintf("a longer %v gives it more time", option.InitTimeout),
	})
	defer cancel()

	capture, began := NewCapture(c.MaxOutput), time.Now()
	end, err := c.Launch(ctx, t, bytes.NewReader(input), &capture.Stdout, &capture.Stderr)
	switch {
	case err != nil:
		return Outcome{}, err
	case ctx.Err() != nil:
		return Outcome{}, context.Cause(ctx)
	}
	o := capture.Outcome()
	o.Status, o.Took, o.Longest = failure.ExitStatus(end.Err), time.Since(began), end.Longest
	if !errors.Is(end.Err, failure.ErrNoMatch) {
		o.Err = end.Err
	}
	return o, nil
}

// Remedy says what the check of a run would make of the command, if anything.
func (c *Command) Remedy(ctx context.Context) (string, error) {
	outputHeader := 0
	if len(c.Header) > 0 {
		outputHeader = Unknown
	}
	v, err := Run(ctx, Subject{
		Runner: unconfined{c}, Sample: c.Sample, Name: "it", OutputHeader: outputHeader, MaxOutput: c.MaxOutput, Unconfined: true,
	}, func(Verdict) {})
	switch {
	case err != nil || !v.Checked:
		return "", context.Cause(ctx)
	case v.Whole:
		return "a run notices this and makes one batch: the output is right, but no faster", nil
	case v.Stride > 0 || v.Drop > 0 && len(c.Header) == 0 || len(v.Prefix) > len(c.Header):
		return "a run notices that " + v.Reason + ", and splits it accordingly", nil
	}
	return "", nil
}

// unconfined is the Runner of a Command, which has no first process to watch.
type unconfined struct{ command *Command }

func (u unconfined) Try(ctx context.Context, r trial.Request) (trial.Result, error) {
	return u.Run(ctx, r)
}

func (u unconfined) Run(ctx context.Context, r trial.Request) (trial.Result, error) {
	o, err := u.command.run(ctx, Trial{Bare: true}, r.Input)
	switch {
	case o.Rest != 0:
		return trial.Result{End: trial.TooLarge}, err
	case o.Err == nil:
		o.Status = 0
	}
	return trial.Result{Status: o.Status, Stdout: o.Stdout}, err
}

func (unconfined) Output() ([]byte, bool)        { return nil, true }
func (unconfined) Seen() [][]byte                { return nil }
func (unconfined) Streamed() []byte              { return nil }
func (unconfined) Cost() time.Duration           { return 0 }
func (unconfined) HeldUp() (time.Duration, bool) { return 0, false }
func (unconfined) Small() ([]byte, int64)        { return nil, 0 }
func (unconfined) Rehearsed(int64)               {}
func (unconfined) Promising()                    {}
