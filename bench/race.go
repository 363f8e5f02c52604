package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

const (
	// A first run shorter than warmUp is left out of the times, since the cost
	// of checking it and of cold caches would show.
	warmUp = 1500 * time.Millisecond
	// A contender that no target needs stops once it has run for asideBudget.
	asideBudget = time.Second
	// hung is how long any other may take before it counts as failed.
	hung = 2 * time.Minute
)

// A result is what became of one contender in one workload.
type result struct {
	contender
	times, allCPU, ownCPU []time.Duration // see sample
	memory                int64           // peak PSS in bytes; 0 if it was not sampled
	records               int
	inputSize, outputSize int64
	problem               error // why it has no figures
}

func (r *result) time() time.Duration { return median(r.times) }

func (r *result) mebibytes() (float64, error) {
	if r.memory == 0 {
		return 0, errUnmeasured
	}
	return float64(r.memory) / mebibyte, nil
}

// find returns the result of the named contender, which must be there.
func find(results []*result, name string) *result {
	return results[slices.IndexFunc(results, func(r *result) bool { return r.name == name })]
}

func median(ds []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(ds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// An entrant is a contender that is ready to run, and its results so far.
type entrant struct {
	result
	trial  trial
	judged bool // a target depends on it
	turns  int
	spent  time.Duration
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
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		entrants, results = append(entrants, e), append(results, &e.result)
	}

	var spent time.Duration // by those that are judged
	order := rand.New(rand.NewPCG(1, 1))
	for ran := true; ran; {
		ran = false
		overtime := spent >= l.budget
		// What ran just before bears on a time, as by the memory that it has freed.
		order.Shuffle(len(entrants), func(i, j int) { entrants[i], entrants[j] = entrants[j], entrants[i] })
		for _, e := range entrants {
			if e.done(l.rounds, overtime) {
				continue
			}
			start := time.Now()
			e.run(ctx)
			if ran = true; e.judged {
				spent += time.Since(start)
			}
			e.spent += time.Since(start)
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
	if e.problem = installed(w.needs...); e.problem != nil {
		return e, nil
	}
	t := &e.trial
	*t = trial{workload: w, contender: c, patience: l.cutoff, weigh: w.weighs(c)}
	if c.ours || e.judged {
		t.patience = hung
	}

	var path string
	if w.clock == startToExit && !c.idle {
		var err error
		if path, err = l.store.file(ctx, w.input); err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if t.inputs, err = split(path, max(c.copies, 1)); err != nil {
			return nil, err
		}
		if t.want, err = l.expected(ctx, cmp.Or(w.expect, w.command), path, c.repeat); err != nil {
			return nil, err
		}
		e.records, e.inputSize, e.outputSize = l.store.records(w.input), info.Size(), t.want.size
	}

	argv, err := splitLine(w.lineOf(c), path)
	if err != nil {
		return nil, err
	}
	t.argv, e.problem = argv, cmp.Or(installed(c.needs...), installed(argv[0]))
	return e, nil
}

// done reports whether e has had all its turns.
func (e *entrant) done(rounds int, overtime bool) bool {
	switch {
	case e.problem != nil:
		return true
	case len(e.times) == 0:
		return false
	case e.repeat > 1: // it is its own average
		return true
	case !e.judged && e.spent >= asideBudget:
		return true
	}
	return overtime && len(e.times) >= rounds
}

// run gives e one turn. The first is the one that is checked and weighed.
func (e *entrant) run(ctx context.Context) {
	first := e.turns == 0
	e.turns++
	if first && e.primed {
		if _, e.problem = e.trial.run(ctx, true); e.problem != nil {
			return
		}
	}
	s, err := e.trial.run(ctx, first)
	e.memory, e.problem = max(e.memory, s.memory), err
	disturbed := first && (s.time < warmUp || e.trial.weigh) && e.repeat <= 1
	if err != nil || disturbed {
		return
	}
	e.times, e.allCPU = append(e.times, s.time), append(e.allCPU, s.allCPU)
	if s.hasOwnCPU {
		e.ownCPU = append(e.ownCPU, s.ownCPU)
	}
}
