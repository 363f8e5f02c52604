// Package sched decides which records go to which slot, what is tried again, what
// is written next, and when a run is over.
//
// A Scheduler is a state machine: Step takes the time and an [event.Event], and gives
// back [effect.Effect] values for a driver to carry out. It has no goroutine, lock or
// clock, and knows records only by their number and size, so package sim can run
// it in virtual time.
//
// Package state has what it knows. On top of that, the dealer says which batch may
// go out and the picker to whom, a way adds what differs between filters, jobs and persistent commands,
// and the supervisor looks after workers that start, stall and die.
package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
)

// A way is a way to run: a result for each batch (filter), for each record
// (jobs), or one long stream of replies (stream).
type way interface {
	// deal gives out one more batch, and reports whether it could.
	deal() bool
	// readAhead returns how many bytes of backlog are useful.
	readAhead() int64
	// handle takes an event that is about a command, or about the whole run.
	handle(w *state.Worker, e *event.Event)
	// silent acts on a worker that has shown no progress for so long, and reports
	// whether it has had all the time that it may.
	silent(w *state.Worker, quiet time.Duration) (timedOut bool)
	// lose takes the batches of a worker that failed.
	lose(w *state.Worker, f *effect.Failure, cause retry.Cause)
}

// parts are what is known of a run, for all who decide about it.
type parts struct {
	*state.Shared
	in        *state.Intake
	ledger    *state.Ledger
	crew      *state.Crew
	collector *state.Collector
	memory    *state.Memory
	recovery  *state.Recovery
	sizer     *sizing.Sizer
}

// A Scheduler schedules one run. It is not safe for concurrent use.
type Scheduler struct {
	*dealer
	way        way
	supervisor *supervisor
	armed      time.Duration // the Alarm that the driver has
	ended      bool
}

// New returns a Scheduler. Its first event should be a Tick.
func New(c config.Config, store state.Store) *Scheduler {
	s := &state.Shared{Config: c, Store: store}
	width := sizing.Width{InUse: c.FirstWidth(), Slots: c.Slots(), CPUs: c.CPUs}
	sizer := sizing.New(sizing.Model{Target: c.Target(), Timeout: c.Timeout}, width, c.MaxMemory, c.InputInFile)

	in, crew := &state.Intake{Shared: s, Sizer: sizer, Unread: -1}, state.NewCrew(s)
	ledger := &state.Ledger{Shared: s, Stride: 1, Dealt: c.Earlier.Size, Numbers: quota.Share(c.Earlier.Records, max(c.Batch, 1))}
	collector := &state.Collector{Shared: s, In: in, Ledger: ledger, Crew: crew, Delivered: c.Earlier.Records}
	collector.Counts.Records, collector.Counts.Failures = c.Earlier.Records, c.Earlier.Failures
	collector.CommandInDoubt = c.KeepGoing && c.Streams() && c.Earlier.Records == c.Earlier.Failures && c.MaxFailures == 0 && c.MaxFailurePercent == 0
	p := &parts{
		Shared: s, in: in, ledger: ledger, crew: crew, collector: collector, sizer: sizer,
		memory:   &state.Memory{Shared: s, Ledger: ledger, Crew: crew, Collector: collector, Sizer: sizer},
		recovery: &state.Recovery{Shared: s, Ledger: ledger, Crew: crew, Collector: collector, Sizer: sizer, Backoff: retry.NewBackoff(c.RetryDelay, c.Retries, c.Seed)},
	}
	d := &dealer{parts: p, picker: picker{parts: p}, recaller: recaller{p}}

	var way way
	switch {
	case c.Way == config.Filter:
		way = &filter{dealer: d, balancer: balancer{dealer: d}}
	case c.Keyed:
		way = &keyed{stream: newStream(d), shares: make([]quota.Size, c.Slots())}
	case c.Way == config.Persistent:
		way = newStream(d)
	case c.Expected != nil:
		way = &ranked{jobs: &jobs{d}}
	default:
		way = &jobs{d}
	}
	return &Scheduler{dealer: d, way: way, supervisor: &supervisor{dealer: d, way: way}}
}

// Step takes what happened at now, which never goes back, and returns what to do
// about it, in order. The effects are valid until the next Step. There are none
// after End.
func (s *Scheduler) Step(now time.Duration, e *event.Event) []effect.Effect {
	if s.ended {
		return nil
	}
	s.Now, s.Effects, s.heard = now, s.Effects[:0], e.Slot
	s.ledger.Recycle()
	if s.handle(e); e.Kind != event.Arriving || s.crew.Slots[e.Slot].Blocked() { // else nothing has changed
		s.advance()
	}
	switch {
	case s.Over():
		if s.ended = true; s.End.Failure == nil {
			for _, w := range s.crew.Used() {
				s.crew.Dismiss(w)
			}
		}
		s.Emit(*s.End)
	case s.Alarm != s.armed && s.Alarm != 0:
		s.armed = s.Alarm
		s.Emit(effect.Effect{Kind: effect.Alarm, N: int64(s.Alarm)})
	}
	return s.Effects
}

func (s *Scheduler) handle(e *event.Event) {
	switch w := s.crew.Slots[e.Slot]; e.Kind {
	case event.Tick:
		s.Alarm, s.armed = 0, 0
	case event.Offered, event.Known, event.Repeated, event.Break, event.Drained, event.InputEnded:
		s.in.Handle(e)
	case event.Ready, event.Gone, event.Vacated, event.Suspended:
		s.supervisor.handle(w, e)
	case event.Delivered:
		s.collector.Written()
	case event.Held:
		s.onHold = e.Flag
	case event.Decided:
		s.Undecided, s.Whole, s.ledger.Stride = false, !e.Flag, max(e.N, 1)
		s.way.handle(w, e)
	case event.Stopped:
		s.way.handle(w, e)
		s.Abort(nil)
	default:
		if !w.Abandoned {
			s.hear(w, e)
		}
	}
}

// hear takes an event from a worker whose work is wanted.
func (s *Scheduler) hear(w *state.Worker, e *event.Event) {
	switch e.Kind {
	case event.Hooked:
		if w.InHook && w.Busy() {
			w.Batches[0].Began = s.Now
		}
		w.InHook = false
	case event.Sent:
		w.Unsent = e.N
	case event.Arriving:
		s.memory.Arrive(w, e.Bytes)
	case event.Read:
		s.way.handle(w, e)
		w.Command.Reading, w.Command.Consumed = true, e.N
		s.crew.Progressed(w)
	case event.Ended:
		s.collector.Counts.Starts += e.Exit.Starts
		fallthrough
	default:
		s.way.handle(w, e)
	}
}

// advance does whatever has become possible.
func (s *Scheduler) advance() {
	if s.Over() {
		return
	}
	if s.supervisor.advance(); !s.supervisor.dealing {
		s.wakeProducer()
		return
	}
	s.collector.Collect()
	if !s.supervisor.suspended {
		for s.settleRepeat() || s.way.deal() {
		}
		s.windDown()
	}
	if s.ledger.Cutoff != nil {
		s.recovery.StopLaterBatches()
	}
	s.collector.Collect()
	s.memory.AdmitBlocked()
	s.wakeProducer()
}

func (s *Scheduler) wakeProducer() {
	in := s.in
	switch {
	case !in.Waits:
	case in.Awaited == effect.ReadMore && s.wantsInput():
		in.Waits, in.Latest = false, s.Now // until now its silence was our doing
		s.Emit(effect.Effect{Kind: effect.ReadMore})
	case in.Awaited == effect.Settled:
		// More input would need another process, which only some commands allow.
		if more := (in.Offered > 0 || s.Breaks) && !s.Whole && !s.Undecided && !s.Keyed; !more || s.collector.Settled() {
			in.Waits = false
			s.Emit(effect.Effect{Kind: effect.Settled, Flag: more})
		}
	}
}

func (s *Scheduler) wantsInput() bool { return s.ledger.Cutoff == nil && s.in.Wants(s.way.readAhead()) }
