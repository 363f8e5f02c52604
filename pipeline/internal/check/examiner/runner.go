package examiner

import (
	"context"
	"errors"
	"time"

	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/beside"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/workerproc/trial"
)

// A runner is the check.Runner of a run.
type runner struct {
	*driver.Exam
	sampler              *check.Sampler
	initTimeout, timeout time.Duration
}

func (r runner) Try(ctx context.Context, request trial.Request) (result trial.Result, _ error) {
	output, _, err := r.Beside(ctx, true, request.Encode(), request.Output+trial.Overhead)
	if err == nil {
		result, err = trial.DecodeResult(output)
	}
	if err != nil {
		result = trial.Result{End: trial.NotRun, Why: "no worker could try it: " + err.Error()}
	}
	return result, ctx.Err()
}

func (r runner) Run(parent context.Context, request trial.Request) (trial.Result, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	if r.timeout > 0 {
		defer time.AfterFunc(r.initTimeout+2*r.timeout, cancel).Stop() // to start, and to end
	}
	output, status, err := r.Beside(ctx, false, request.Input, request.Output)
	switch {
	case parent.Err() != nil:
		return trial.Result{}, parent.Err()
	case ctx.Err() != nil:
		return trial.Result{}, &failure.Error{Status: failure.StatusTimeout, What: "the command timed out on the input's header alone"}
	case errors.Is(err, beside.ErrTooMuch):
		return trial.Result{End: trial.TooLarge}, nil
	case err != nil:
		return trial.Result{End: trial.NotRun, Why: "no worker could run the command on the input's header alone: " + err.Error()}, nil
	}
	return trial.Result{Status: int(status.Exit), Notes: status.Notes, Stdout: output}, nil
}

func (r runner) Seen() [][]byte { return r.sampler.Sample().Records }

func (r runner) Small() ([]byte, int64) { return r.sampler.Small() }

// Cost leaves out the time that other programs took from the first process.
func (r runner) Cost() time.Duration { return r.Exam.Cost() / time.Duration(machine.Crowding()) }
