// Package check finds out by experiment whether a command's input may be split,
// and how. It decides which trials to run and what they show; a [Runner] runs them.
//
// With A and B two pieces of the input, a command f may be split if f(ABAB) is
// f(A) f(B) f(A) f(B). One run already shows most commands that may not, since
// the two halves of its output then differ.
package check

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/workerproc/trial"
)

// A Runner runs the command beside the run, and watches the run's first process.
// Its errors are those of a worker, or of ctx.
type Runner interface {
	// Try runs the command in the sandbox.
	Try(context.Context, trial.Request) (trial.Result, error)
	// Run runs it for real. Of the limits only that on output applies.
	Run(context.Context, trial.Request) (trial.Result, error)
	// Output returns the start of what the first process has printed, and whether
	// there will be no more of it.
	Output() (start []byte, ended bool)
	// Streamed returns as much of that as came while its input was open.
	Streamed() []byte
	// Seen returns the records of the Sample, and any that have been sampled since.
	Seen() [][]byte
	// Small returns the whole input so far and the number of its records, unless it is large.
	Small() (input []byte, records int64)
	// Cost returns the first process's time for a record, or 0 while that is unknown.
	Cost() time.Duration
	// HeldUp reports whether records wait beside a first process, and how long that took to start.
	HeldUp() (startup time.Duration, ok bool)
	// Rehearsed tells the run that so many records from the first are not worth another start.
	Rehearsed(records int64)
	// Promising tells the run that the input is likely to be split, and that a start has no effect.
	Promising()
}

// Unknown is a number of header lines that is yet to be found.
const Unknown = -1

// A Subject is a command and its input.
type Subject struct {
	Runner
	Sample
	Name     string
	Statuses script.Statuses
	// OutputHeader is how many lines of header the command is taken to print, or Unknown.
	// Unless it is Declared by the user, the trials may find another.
	OutputHeader int
	Declared     bool
	MaxOutput    int64 // of one trial
	// ExpectsFailures is set if the user has said what to do with records that fail.
	ExpectsFailures bool
	// Sized is set if the user has chosen the batches, so that only the header is in question.
	Sized bool
	// Persistent is set for a command that answers each record, so that a header is noticed anyway.
	Persistent bool
	// Unconfined is set if Try has effects after all, so that no record may be made up.
	Unconfined bool
	// Over is closed once the run has written everything.
	Over <-chan struct{}
}

// accepts reports whether r is that of a success.
func (s Subject) accepts(r trial.Result) bool {
	_, ending := s.Statuses.Judge(r.Status, r.Notes, true)
	return ending == script.Succeeded
}

// A Verdict says how to run the command.
type Verdict struct {
	Whole  bool
	Prefix []byte // what a later process gets before its records; it includes the input's header
	Drop   int    // lines to take off the start of its output
	Stride int    // it gets a multiple of so many records; 0 is any number

	Checked bool   // trials bear it out
	Reason  string // in a line
}

func (v Verdict) sameWay(other Verdict) bool {
	return v.Whole == other.Whole && bytes.Equal(v.Prefix, other.Prefix) && v.Drop == other.Drop && v.Stride == other.Stride
}

func whole(reason string) Verdict { return Verdict{Whole: true, Checked: true, Reason: reason} }

func (s Subject) differing() Verdict {
	return whole(s.Name + " gives another output when its input is split")
}

// Run tries the command in the sandbox, and returns its verdict. It calls answer
// once, unless it fails first. Rather than hold up the run it may answer with a
// guess; if that proves wrong, it fails.
func Run(ctx context.Context, s Subject, answer func(Verdict)) (Verdict, error) {
	e := &exam{Subject: s, reply: &reply{answer: answer}, results: map[string]trial.Result{}}
	v, head, err := e.run(ctx)
	switch {
	case err != nil:
		return v, err
	case v.Drop == Unknown:
		if v, err = s.byHeader(ctx, v.Reason, e.reply); err != nil {
			return v, err
		}
	case head != nil:
		v = s.confirm(ctx, v, head, e.reply)
	}
	if e.reply.conclude(v) == nil && e.silent && !v.Whole && e.differsLater(ctx, v) {
		v = s.differing()
	}
	return v, e.reply.conclude(v)
}

// ByHeader is Run without the sandbox, for an input with a header. It finds only
// how many lines of the output are a header, by a real run on the input's.
func ByHeader(ctx context.Context, s Subject, answer func(Verdict)) (Verdict, error) {
	return s.byHeader(ctx, "it was not tried", &reply{answer: answer})
}

// A reply gives the run its one answer.
type reply struct {
	mu     sync.Mutex
	answer func(Verdict)
	guess  *Verdict // what to answer in a hurry, if anything
	given  *Verdict
}

func (r *reply) setGuess(v *Verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guess = v
}

// isGiven reports whether the run has its answer.
func (r *reply) isGiven() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.given != nil
}

// offer makes v the guess, and reports whether that came in time.
func (r *reply) offer(v Verdict) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guess = &v
	return r.given == nil || r.given.sameWay(v)
}

// hurry answers with the guess, if there is one.
func (r *reply) hurry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.given == nil && r.guess != nil {
		r.given = r.guess
		r.answer(*r.given)
	}
}

// conclude answers with v, and fails if the run has been told otherwise.
func (r *reply) conclude(v Verdict) error {
	r.setGuess(&v)
	if r.hurry(); r.given.sameWay(v) {
		return nil
	}
	return &failure.Error{
		Status: failure.StatusError, Err: failure.ErrUntrusted,
		What: v.Reason + ", which showed only after the input had been split: the output cannot be trusted",
		Hint: fmt.Sprintf("give %v 1 if it needs the first line, and else run it without gomap; %v splits it anyway", option.Header, option.NoCheck),
	}
}
