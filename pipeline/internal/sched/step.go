package sched

import "time"

// A step is what all parts of the scheduler share: the configuration, the time,
// and what has been decided since the event came.
type step struct {
	Config
	store   Store
	now     time.Duration
	effects []Effect
	alarm   time.Duration // the earliest time that something waits for; 0 if none
	end     *Effect       // once the run is over
}

func (s *step) emit(e Effect) { s.effects = append(s.effects, e) }

func (s *step) tell(kind EffectKind, w *worker) { s.emit(Effect{Kind: kind, Slot: w.slot}) }

func (s *step) about(kind EffectKind, b *batch) { s.emit(Effect{Kind: kind, Batch: b.Batch}) }

// due reports whether t has come. If not, there will be a step when it has.
func (s *step) due(t time.Duration) bool {
	if s.now < t && (s.alarm == 0 || t < s.alarm) {
		s.alarm = t
	}
	return s.now >= t
}

func (s *step) over() bool { return s.end != nil }

// conclude ends a run that has delivered all that it should. The first end wins.
func (s *step) conclude(f *Failure) {
	if !s.over() {
		s.end = &Effect{Kind: End, Failure: f, Flag: true}
	}
}

// abort ends the run at once.
func (s *step) abort(f *Failure) {
	if !s.over() {
		s.end = &Effect{Kind: End, Failure: f}
	}
}

// check aborts the run if the Store has failed.
func (s *step) check(err error) {
	if err != nil {
		s.abort(&Failure{Err: err})
	}
}
