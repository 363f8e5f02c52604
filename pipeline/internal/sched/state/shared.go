// Package state is what the scheduler knows of a run, in parts that each keep their own
// rules. Each uses only those before it:
//
//	Intake     the input that has not been dealt
//	Ledger     the batches, in input order
//	Crew       the slots, and what their workers have been told
//	Collector  what is written next, and when the run is over
//	Memory     whose output must wait, or go to a file
//	Recovery   what becomes of a batch that has left its worker
package state

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// Shared is what all parts of the scheduler share: the configuration, the time,
// and what has been decided since the event came.
type Shared struct {
	config.Config
	Store   Store
	Now     time.Duration
	Effects []effect.Effect
	Alarm   time.Duration  // the earliest time that something waits for; 0 if none
	End     *effect.Effect // once the run is over
}

// Emit adds an effect to this step.
func (s *Shared) Emit(e effect.Effect) { s.Effects = append(s.Effects, e) }

func (s *Shared) tell(kind effect.Kind, w *Worker) { s.Emit(effect.Effect{Kind: kind, Slot: w.Slot}) }

// About emits one that needs only a batch.
func (s *Shared) About(kind effect.Kind, b *Batch) { s.Emit(effect.Effect{Kind: kind, Batch: b.Batch}) }

// Due reports whether t has come. If not, there will be a step when it has.
func (s *Shared) Due(t time.Duration) bool {
	if s.Now < t && (s.Alarm == 0 || t < s.Alarm) {
		s.Alarm = t
	}
	return s.Now >= t
}

// Over reports whether the run is.
func (s *Shared) Over() bool { return s.End != nil }

// conclude ends a run that has delivered all that it should. The first end wins.
func (s *Shared) conclude(f *effect.Failure) {
	if !s.Over() {
		s.End = &effect.Effect{Kind: effect.End, Failure: f, Flag: true}
	}
}

// Abort ends the run at once.
func (s *Shared) Abort(f *effect.Failure) {
	if !s.Over() {
		s.End = &effect.Effect{Kind: effect.End, Failure: f}
	}
}

// Check aborts the run if the Store has failed.
func (s *Shared) Check(err error) {
	if err != nil {
		s.Abort(&effect.Failure{Err: err})
	}
}
