package check

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/workerproc/trial"
)

// An exam is the trials of one check, and how long each may take.
type exam struct {
	Subject
	reply   *reply
	results map[string]trial.Result // by input
	genuine int                     // how many of the Records are the input's, and not made up
	failed  bool                    // some trial has
	silent  bool                    // none has printed a result
	cost    time.Duration           // of a record, as known when the search began

	slowest    atomic.Int64 // the cost that made the run go ahead, if one did
	screened   atomic.Bool  // the first trial has ended
	suspicious atomic.Bool  // and it did not look right
}

// A setback is why the trials cannot go on.
type setback string

func (s setback) Error() string { return string(s) }

const (
	tooSlow  setback = "it is too slow to try"
	tooLarge setback = "it prints too much, or needs too much memory, to try"
)

// errHasty ends a search whose trial outlasted the run's patience.
var errHasty = errors.New("the run cannot wait for the trial")

// run returns the verdict, in which Drop may be Unknown. If the command's header
// may not be the same outside the sandbox, it also returns that.
func (e *exam) run(parent context.Context) (v Verdict, doubtful []byte, err error) {
	v = Verdict{Prefix: e.Header, Drop: e.OutputHeader, Reason: "the input had no record to try"}
	if len(e.Records) == 0 {
		return v, nil, nil
	}
	if guess := v; v.Drop != Unknown {
		e.reply.setGuess(&guess)
	}
	if e.genuine = len(e.Records); !e.Unconfined {
		e.Sample = e.withVariants()
	}

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	watching.Go(func() { e.watch(ctx); cancel() })

	s := search{exam: e, plain: v}
	err = s.runInTime(ctx)
	why, ok := errors.AsType[setback](err)
	switch {
	case parent.Err() != nil:
		return v, nil, parent.Err()
	case ctx.Err() != nil:
		why = tooSlow
	case err != nil && !ok:
		return v, nil, err
	}
	e.silent = why == "" && s.isSilent()
	if v, doubtful = s.verdict(why); !v.Checked && s.guessed != nil {
		doubtful = s.guessed
	}
	return v, doubtful, nil
}

// runInTime runs the search. If a trial outlasts the run's patience, it lets the run
// go ahead, and starts again.
func (s *search) runInTime(ctx context.Context) error {
	for {
		s.cost = s.pace()
		if err := s.run(ctx); !errors.Is(err, errHasty) {
			return err
		}
		switch pace := s.pace(); {
		case s.slowest.Load() > 0, pace == 0: // its records are slow, or its start is
		case pace > 2*s.cost && 2*few*pace > idlePatience/2: // its records explain it, so it gets their time
			continue
		default:
			s.slowest.Store(int64(max(pace, 2*slowRecord)))
		}
		if s.Sized && s.best == nil {
			return tooSlow
		}
		if s.plain.Drop == Unknown && s.best == nil {
			v, head, err := s.guessHeader(ctx)
			if err != nil {
				return err
			} else if v.Whole {
				return tooLarge
			}
			s.plain.Drop, s.guessed = v.Drop, head
			s.reply.setGuess(&v)
		}
		s.reply.hurry()
	}
}

// watch answers after one trial at most for a short run of slow records. It returns when the trials
// should end: when the run is over, unless they are about to show that it was wrong.
func (e *exam) watch(ctx context.Context) {
	for began := time.Now(); len(e.Records) < longInput && !e.reply.isGiven(); {
		if cost := e.Cost(); cost > slowRecord && (e.screened.Load() || time.Since(began) > shortPatience) {
			e.slowest.Store(int64(cost))
			e.reply.hurry()
		}
		if !sleep(ctx, pollPeriod) {
			return
		}
	}
	select {
	case <-e.Over:
	case <-ctx.Done():
	}
	for end := time.Now().Add(lastWait); e.suspicious.Load() || !e.screened.Load() && e.pace() <= slowRecord && time.Now().Before(end); {
		if !sleep(ctx, pollPeriod) {
			return
		}
	}
}

// pace returns the cost of a record. Once the first process has been given its
// share, and has read that at once, its own figure is too low.
func (e *exam) pace() time.Duration { return max(e.Cost(), time.Duration(e.slowest.Load())) }

// suspect withdraws the guess: from now on the run waits.
func (e *exam) suspect() {
	e.suspicious.Store(true)
	e.reply.setGuess(nil)
}

// trust makes v the guess.
func (e *exam) trust(v Verdict) {
	e.suspicious.Store(false)
	e.reply.setGuess(&v)
}

// try returns what the command does with some input, running it only once.
func (e *exam) try(ctx context.Context, prefix []byte, records [][]byte) (trial.Result, error) {
	joined := slices.Concat(prefix, slices.Concat(records...))
	if r, ok := e.results[string(joined)]; ok {
		return r, nil
	}
	r, err := e.tryAgain(ctx, joined)
	if err == nil {
		e.results[string(joined)] = r
	}
	return r, err
}

func (e *exam) tryAgain(ctx context.Context, input []byte) (trial.Result, error) {
	limits := trial.Limits{Time: trialTime, Idle: trialTime, Output: e.MaxOutput}
	hasty := !e.reply.isGiven() && !e.suspicious.Load()
	if hasty {
		work := 2 * e.cost * time.Duration(e.lines(input))
		limits.Time, limits.Idle = min(busyPatience+work, trialTime), idlePatience+work
	}
	r, err := e.Try(ctx, trial.Request{Input: input, Limits: limits})
	switch {
	case err != nil:
	case r.End == trial.TooSlow && hasty:
		err = errHasty
	case r.End == trial.TooSlow:
		err = tooSlow
	case r.End == trial.TooLarge:
		err = tooLarge
	case r.End == trial.NotRun:
		err = setback(r.Why)
	case !e.accepts(r):
		e.failed = true
	}
	return r, err
}

// sleep reports whether d passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	return !wait.Within(ctx.Done(), d)
}
