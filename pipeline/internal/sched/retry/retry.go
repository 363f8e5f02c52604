// Package retry decides what becomes of a batch that failed, and when.
package retry

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A Cause is the kind of a failure.
type Cause int

// The causes. Only the first two can be the records' fault.
const (
	CommandFailed Cause = iota
	TimedOut
	WorkerLost // or it could not do its part
	NodeLost
)

// Parts returns into how many to divide what failed, to find the culprit.
func (c Cause) Parts() int64 {
	if c == TimedOut {
		return tuning.TimeoutParts
	}
	return 2
}

// An Action is what to do about a failure.
type Action int

// The actions.
const (
	Halt     Action = iota // end the run with it
	Again                  // after a pause
	Narrow                 // run it in parts
	SetAside               // give up on its records, and go on
)

// A Try is a run of a batch that failed.
type Try struct {
	Cause    Cause
	Earlier  int  // tries that failed before it
	Several  bool // the batch can be divided
	Narrowed bool // it is part of one that was
}

// A Policy is what the user allows.
type Policy struct {
	Retries    int
	Narrows    bool // a batch that failed may be divided
	SplitsSlow bool // one that timed out may
	SetsAside  bool
	Fragile    bool // a record can kill its worker
}

// Decide returns what to do after t.
func (p Policy) Decide(t Try) Action {
	narrows := p.Blames(t.Cause) && t.Several && p.Narrows
	switch {
	case t.Cause == TimedOut && t.Several && p.SplitsSlow:
		return Narrow
	case p.Allows(t) && (!narrows || !t.Narrowed): // the search goes on at once; its result gets the tries
		return Again
	case narrows:
		return Narrow
	case p.Blames(t.Cause) && p.SetsAside:
		return SetAside
	}
	return Halt
}

// Blames reports whether the records may be at fault.
func (p Policy) Blames(c Cause) bool { return c <= TimedOut || c == WorkerLost && p.Fragile }

// Allows reports whether another try may follow t. Losing a node costs none.
func (p Policy) Allows(t Try) bool {
	return t.Earlier < p.Retries || t.Cause == NodeLost && p.Retries > 0
}

// A Backoff gives the pauses between tries, and notices an outage: when all
// batches fail, they pause together, and then one tries for all.
type Backoff struct {
	first  time.Duration
	rounds int // of an outage, after which it is taken for none
	random *rand.Rand

	streak       int // failures since the last success
	round        int // of the outage, from 1
	since, until time.Duration
}

// NewBackoff returns a Backoff whose jitter follows from seed.
func NewBackoff(first time.Duration, retries int, seed uint64) *Backoff {
	return &Backoff{first: cmp.Or(first, tuning.FirstPause), rounds: retries, random: rand.New(rand.NewPCG(seed, 0))}
}

// Pause returns the wait after a failure that followed so many.
func (b *Backoff) Pause(earlier int) time.Duration {
	pause, longest := b.first, max(tuning.LongestPause, 8*b.first)
	for ; earlier > 0 && pause < longest; earlier-- {
		pause = min(2*pause, longest)
	}
	return pause + time.Duration(b.random.Int64N(int64(pause/tuning.JitterDivisor+1)))
}

// Failed takes a failure, among so many workers, of a try that began at began.
func (b *Backoff) Failed(now, began time.Duration, workers int) {
	b.streak++
	switch {
	case b.round == 0 && b.streak >= max(tuning.LeastOutage, workers/2):
		b.since = now
	case b.round == 0 || began < b.since:
		return
	}
	b.until = now + b.Pause(b.round)
	b.round++
}

// Succeeded takes a success, which ends any outage.
func (b *Backoff) Succeeded() { b.streak, b.round = 0, 0 }

// Outage reports whether there is one: since when, and until when nothing should start.
func (b *Backoff) Outage() (since, until time.Duration, on bool) {
	return b.since, b.until, b.round > 0 && b.round <= b.rounds
}

// A Risk is how often a filter fails. All that a failed batch did is done again,
// so the more often, the smaller batches should be.
type Risk struct {
	passed, failures int64
	failing          bool // failures in a row have one cause, and count as one
}

// Passed takes records that succeeded.
func (r *Risk) Passed(records int64) { r.passed, r.failing = r.passed+records, false }

// Failed takes a batch that did not.
func (r *Risk) Failed() {
	if !r.failing {
		r.failures, r.failing = r.failures+1, true
	}
}

// Largest returns the most records for a batch, if failures limit that. The first
// few say little about their rate, so they limit it less.
func (r *Risk) Largest() (records int64, limited bool) {
	if r.failures == 0 {
		return 0, false
	}
	return max(r.passed/r.failures/min(r.failures, tuning.BatchesPerFailure), 1), true
}
