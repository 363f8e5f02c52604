// Package examiner joins the check of a command to its run: it samples the input,
// runs the trials beside the first process, and gives the driver the verdict.
package examiner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// An Examiner checks the command of one run.
type Examiner struct {
	NoTrials             bool // only the output's header may be looked for
	Sized                bool // the user has chosen the size of a batch
	Declared             bool // and the lines of the output's header
	ExpectsFailures      bool // and what to do with records that fail
	ManyOutputs          bool
	MaxMemory            int64
	InitTimeout, Timeout time.Duration
	Notice               func(text string) // may be nil

	// Continues is set if an earlier run has begun the output.
	Continues bool

	sampler check.Sampler
}

// sized reports whether the user has said what a batch is.
func (e *Examiner) sized(p plan.Plan) bool { return e.Sized || p.Spec.Numbered }

// mayTry reports whether the sandbox could be used.
func (e *Examiner) mayTry(p plan.Plan) bool { return p.Way == plan.Filter && !e.NoTrials }

// Sample returns what to read the input into, so that it reaches next.
func (e *Examiner) Sample(p plan.Plan, next source.Consumer) source.Consumer {
	if !e.mayTry(p) || p.Whole != "" {
		return next
	}
	e.sampler.Consumer, e.sampler.Start = next, check.SampleBytes
	return &e.sampler
}

// For returns the driver's Examine, or nil if the plan leaves nothing open.
func (e *Examiner) For(p plan.Plan) func(*driver.Exam) error {
	if p.Whole != "" || p.OutputHeader != plan.Uncounted && (!p.Unknown || !e.mayTry(p) || e.sized(p)) {
		return nil
	}
	return func(x *driver.Exam) error { return e.examine(p, x) }
}

func (e *Examiner) examine(p plan.Plan, x *driver.Exam) error {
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
		Runner: runner{x, &e.sampler, e.InitTimeout, e.Timeout}, Sample: check.Sample{Header: p.Header, Delimiter: p.Format.Delimiter()},
		Name: p.Name, Statuses: p.Statuses, OutputHeader: p.OutputHeader, Declared: e.Declared,
		MaxOutput: e.MaxMemory / check.MemoryShares, ExpectsFailures: e.ExpectsFailures,
		Sized: e.sized(p), Persistent: p.Way != plan.Filter, Over: x.Over(),
	}
	find := check.ByHeader
	if e.mayTry(p) {
		find, s.Sample = check.Run, e.sampler.Sample()
	}
	var refusal error
	v, err := find(ctx, s, func(v check.Verdict) {
		if e.ManyOutputs {
			v = forEachFile(v, p)
		}
		if v.Whole {
			if refusal = e.runWhole(p, v.Reason); refusal != nil {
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
func (e *Examiner) runWhole(p plan.Plan, reason string) error {
	switch {
	case p.Way != plan.Filter || e.sized(p):
		return &failure.Error{Status: failure.StatusError, What: reason, Hint: fmt.Sprintf("%v says how many lines of its output are a header", option.OutputHeader)}
	case e.Continues:
		return &failure.Error{Status: failure.StatusError, What: reason + ", so it cannot go on where an earlier run ended", Hint: "remove the output to start again"}
	}
	p, err := p.Unsplit(reason)
	if err == nil && e.Notice != nil {
		e.Notice(p.Remark())
	}
	return err
}

// forEachFile returns the verdict v, which is about the first input, for all of them.
func forEachFile(v check.Verdict, p plan.Plan) check.Verdict {
	if len(v.Prefix) > 0 && !bytes.Equal(v.Prefix, p.Header) {
		return check.Verdict{Whole: true, Reason: p.Name + " may take the first line of its input for a header"}
	}
	return v
}
