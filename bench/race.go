package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	// briefRounds multiplies the rounds of a workload that takes milliseconds.
	briefRounds = 100
	// A first run shorter than warmUp is left out of the times, since the cost
	// of checking it and of cold caches would show.
	warmUp = 1500 * time.Millisecond
	// A contender that no target needs stops once it has run for asideBudget.
	asideBudget = 1500 * time.Millisecond
	// hung is how long gomap or the limit may take before it counts as failed.
	hung = 3 * time.Minute
)

var (
	errCutOff  = errors.New("cut off")
	errMissing = errors.New("not installed")
)

// A result is what became of one contender in one workload.
type result struct {
	contender
	times     []time.Duration
	cpu       []time.Duration // of the first process alone, where the system tells
	memory    int64           // peak PSS in bytes; 0 if it was not sampled
	inputSize int64
	cutOff    bool  // times holds only how long it was given
	problem   error // why it has no figures
}

func (r *result) time() time.Duration { return median(r.times) }

func median(ds []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(ds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// An entrant is a contender that is ready to run, and its results so far.
type entrant struct {
	result
	trial   trial
	judged  bool // a target depends on it
	checked bool // it has had its first run
	spent   time.Duration
}

// race runs w's contenders in turns. A contender's failure is part of its
// result; an error means that the race itself could not go on.
func (l *lab) race(ctx context.Context, w workload) ([]*result, error) {
	var (
		entrants []*entrant
		results  []*result
	)
	for _, c := range w.contenders {
		if l.quick && !w.judges(c) {
			continue
		}
		e, err := l.enter(ctx, w, c)
		if err != nil {
			return nil, err
		}
		entrants, results = append(entrants, e), append(results, &e.result)
	}

	rounds := l.rounds
	if w.brief {
		rounds *= briefRounds
	}
	for range 1 + rounds {
		for _, e := range entrants {
			if !e.done(rounds, l.cutoff) {
				e.run(ctx)
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		}
	}
	return results, nil
}

// enter gets c's input, command line and expected output ready.
func (l *lab) enter(ctx context.Context, w workload, c contender) (*entrant, error) {
	e := &entrant{result: result{contender: c}, judged: w.judges(c)}
	t := &e.trial
	*t = trial{workload: w, contender: c, patience: l.cutoff, weigh: w.weighs(c)}
	switch {
	case c.ours || c.name == theLimit:
		t.patience = hung
	case e.judged:
		t.patience *= 3
	}

	var path string
	if w.clock == startToExit {
		var err error
		if path, err = l.store.file(ctx, w.inputOf(c)); err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		e.inputSize = info.Size()
		if t.inputs, err = split(path, max(c.copies, 1)); err != nil {
			return nil, err
		}
		if t.want, err = l.expected(ctx, cmp.Or(w.expect, w.command), path, c.repeat); err != nil {
			return nil, err
		}
	}

	argv, err := splitLine(w.lineOf(c), path)
	if err != nil {
		return nil, err
	}
	t.argv = argv
	if name := cmp.Or(missing(c.needs...), missing(argv[0])); name != "" {
		e.problem = fmt.Errorf("%s is %w", name, errMissing)
	}
	return e, nil
}

// done reports whether e has had all its turns. Whatever is slower than the
// cutoff runs only once, as does a repeated input, which is its own average.
func (e *entrant) done(rounds int, cutoff time.Duration) bool {
	switch {
	case e.problem != nil || e.cutOff:
		return true
	case len(e.times) == 0:
		return false
	case !e.judged && e.spent >= asideBudget:
		return true
	}
	return len(e.times) >= rounds || e.repeat > 1 || e.time() > cutoff
}

// run gives e one turn. The first is the one that is checked and weighed.
func (e *entrant) run(ctx context.Context) {
	first := !e.checked
	e.checked = true
	s, err := e.trial.run(ctx, first)
	e.spent += s.time
	e.memory = max(e.memory, s.memory)
	switch {
	case errors.Is(err, errCutOff) && !e.ours:
		e.times, e.cutOff = []time.Duration{s.time}, true
	case err != nil:
		e.problem = err
	case !first || s.time >= warmUp || e.repeat > 1:
		e.times = append(e.times, s.time)
		if s.hasCPU {
			e.cpu = append(e.cpu, s.cpu)
		}
	}
}
