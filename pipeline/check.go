package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/beside"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/workerproc/trial"
)

// A checker wires the check of a command to its run.
type checker struct {
	c         *Config
	setup     *setup
	sampler   check.Sampler
	continues bool // one of many outputs, from its middle
}

// sized reports whether the user has said what a batch is.
func (k *checker) sized(p plan.Plan) bool { return k.c.Batch > 0 || k.c.Block > 0 || p.Spec.Numbered }

// mayTry reports whether the sandbox could be used.
func (k *checker) mayTry(p plan.Plan) bool { return p.Way == Filter && !k.c.NoCheck }

// sample returns what to read the input into, so that it reaches next.
func (k *checker) sample(p plan.Plan, next source.Consumer) source.Consumer {
	if !k.mayTry(p) || p.Whole != "" {
		return next
	}
	k.sampler.Consumer, k.sampler.Start = next, check.SampleBytes
	return &k.sampler
}

// examiner returns the driver's Examine, or nil if the plan leaves nothing open.
func (k *checker) examiner(p plan.Plan) func(*driver.Exam) error {
	if p.Whole != "" || p.OutputHeader != plan.Uncounted && (!p.Unknown || !k.mayTry(p) || k.sized(p)) {
		return nil
	}
	return func(x *driver.Exam) error { return k.examine(p, x) }
}

func (k *checker) examine(p plan.Plan, x *driver.Exam) error {
	parent, stop := x.Context()
	defer stop()
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	var answered atomic.Bool
	go func() {
		if <-x.Over(); !answered.Load() { // one process was enough
			cancel(nil)
		}
	}()

	s := check.Subject{
		Runner: runner{x, &k.sampler, k.c.InitTimeout, k.c.Timeout}, Sample: check.Sample{Header: p.Header, Delimiter: p.Format.Delimiter()},
		Name: p.Name, Accepts: p.Statuses.Accepts, OutputHeader: p.OutputHeader, Declared: k.c.OutputHeader != nil,
		MaxOutput: k.setup.MaxMemory / trialShares, ExpectsFailures: k.c.KeepGoing || k.c.Retries > 0,
		Sized: k.sized(p), Persistent: p.Way != Filter, Over: x.Over(),
	}
	find := check.ByHeader
	if k.mayTry(p) {
		find, s.Sample = check.Run, k.sampler.Sample()
	}
	var refusal error
	v, err := find(ctx, s, func(v check.Verdict) {
		if k.c.pattern() != nil {
			v = forEachFile(v, p)
		}
		if v.Whole {
			if refusal = k.runWhole(p, v.Reason); refusal != nil {
				return
			}
		}
		answered.Store(true)
		x.Answer(driver.Split{Whole: v.Whole, Prefix: v.Prefix, HeaderLines: v.Drop, Stride: v.Stride})
	})
	switch {
	case ctx.Err() != nil:
		return nil
	case v.Checked:
		x.Conclude("checked: " + v.Reason)
	case v.Reason != "" && p.Unknown && !s.Sized:
		x.Conclude("unchecked: " + v.Reason)
	}
	return errors.Join(refusal, err)
}

// runWhole tells the user why the input is one batch, or returns why it cannot be.
func (k *checker) runWhole(p plan.Plan, reason string) error {
	switch {
	case p.Way != Filter || k.sized(p):
		return &Error{Status: StatusError, What: reason, Hint: fmt.Sprintf("%v says how many lines of its output are a header", option.OutputHeader)}
	case k.setup.schedule.Earlier.Bytes > 0 || k.continues:
		return &Error{Status: StatusError, What: reason + ", so it cannot go on where an earlier run ended", Hint: "remove the output to start again"}
	}
	p, err := p.Unsplit(reason)
	if err == nil && k.c.Notice != nil {
		k.c.Notice(p.Remark())
	}
	return err
}

// A runner is the check.Runner of a run.
type runner struct {
	*driver.Exam
	sampler              *check.Sampler
	initTimeout, timeout time.Duration
}

func (r runner) Try(ctx context.Context, request trial.Request) (result trial.Result, _ error) {
	input, _ := json.Marshal(request) // it is plain data
	output, _, err := r.Beside(ctx, true, input, 2*request.Output+trial.Overhead)
	if err == nil {
		err = json.Unmarshal(output, &result)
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
		return trial.Result{}, &Error{Status: StatusTimeout, What: "the command timed out on the input's header alone"}
	case errors.Is(err, beside.ErrTooMuch):
		return trial.Result{End: trial.TooLarge}, nil
	case err != nil:
		return trial.Result{End: trial.NotRun, Why: "no worker could run the command on the input's header alone: " + err.Error()}, nil
	}
	return trial.Result{Status: int(status.Exit), Stdout: output}, nil
}

func (r runner) Seen() [][]byte { return r.sampler.Sample().Records }

// Cost leaves out the time that other programs took from the first process.
func (r runner) Cost() time.Duration { return r.Exam.Cost() / time.Duration(machine.Crowding()) }
