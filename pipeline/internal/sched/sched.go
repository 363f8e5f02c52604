// Package sched decides which records go to which slot, what is tried again, what
// is written next, and when a run is over.
//
// A Scheduler is a state machine: Step takes the time and an [Event], and gives
// back [Effect] values for a driver to carry out. It has no goroutine, lock or
// clock, and knows records only by their number and size, so package sim can run
// it in virtual time.
//
// Its parts, each of which uses only those before it:
//
//	intake      the input that has not been dealt
//	ledger      the batches, in input order
//	crew        the slots, and what their workers have been told
//	collector   what is written next
//	memory      whose output must wait, or go to a file
//	recovery    what becomes of a batch that has left its worker
//	dealer      which batch may go to whom
//	way         what differs between filters, jobs and persistent commands
//	supervisor  workers that start, stall and die
package sched

import (
	"cmp"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// A way is a way to run: a result for each batch (filter), for each record
// (jobs), or one long stream of replies (stream).
type way interface {
	// deal gives out one more batch, and reports whether it could.
	deal() bool
	// readAhead returns how many bytes of backlog are useful.
	readAhead() int64
	// handle takes an event that is about a command, or about the whole run.
	handle(w *worker, e *Event)
	// silent acts on a worker that has shown no progress for so long, and reports
	// whether it has had all the time that it may.
	silent(w *worker, quiet time.Duration) (timedOut bool)
	// lose takes the batches of a worker that failed.
	lose(w *worker, f *Failure, cause retry.Cause)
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
func New(c Config, store Store) *Scheduler {
	s := &step{Config: c, store: store}
	width := sizing.Width{InUse: c.FirstWidth(), Slots: c.Slots(), CPUs: c.CPUs}
	sizer := sizing.New(sizing.Model{Target: c.target(), Timeout: c.Timeout}, width, c.MaxMemory, c.InputInFile)

	in, crew := &intake{step: s, sizer: sizer, unread: -1}, newCrew(s)
	ledger := &ledger{step: s, stride: 1, dealt: c.Earlier.Size, numbers: quota.Share(c.Earlier.Records, max(c.Batch, 1))}
	collector := &collector{step: s, in: in, ledger: ledger, crew: crew, delivered: c.Earlier.Records}
	collector.counts.Records, collector.counts.Failures = c.Earlier.Records, c.Earlier.Failures
	collector.commandInDoubt = c.KeepGoing && c.streams() && c.Earlier.Records == c.Earlier.Failures && c.MaxFailures == 0 && c.MaxFailurePercent == 0
	d := &dealer{
		step: s, in: in, ledger: ledger, crew: crew, collector: collector, sizer: sizer,
		memory:   &memory{step: s, ledger: ledger, crew: crew, collector: collector, sizer: sizer},
		recovery: &recovery{step: s, ledger: ledger, crew: crew, collector: collector, sizer: sizer, backoff: retry.NewBackoff(c.RetryDelay, c.Retries, c.Seed)},
	}

	var way way
	switch {
	case c.Way == Filter:
		way = &filter{dealer: d}
	case c.Keyed:
		way = &keyed{stream: newStream(d), shares: make([]quota.Size, c.Slots())}
	case c.Way == Persistent:
		way = newStream(d)
	case c.Expected != nil:
		way = &ranked{jobs: &jobs{d}}
	default:
		way = &jobs{d}
	}
	return &Scheduler{dealer: d, way: way, supervisor: &supervisor{dealer: d, way: way}}
}

// target returns how long a batch should take, unless that follows from a start-up.
func (c *Config) target() time.Duration {
	switch c.Way {
	case Filter:
		return 0
	case Many:
		return cmp.Or(c.Timeout, sizing.ShortestBatch)
	case Function: // its results wait until they are whole
		return sizing.ShortestBatch / 2
	}
	return sizing.ShortestBatch
}

// Step takes what happened at now, which never goes back, and returns what to do
// about it, in order. The effects are valid until the next Step. There are none
// after End.
func (s *Scheduler) Step(now time.Duration, e *Event) []Effect {
	if s.ended {
		return nil
	}
	s.now, s.effects = now, s.effects[:0]
	s.ledger.recycle()
	if s.handle(e); e.Kind != Arriving || s.crew.slots[e.Slot].blocked() { // else nothing has changed
		s.advance()
	}
	switch {
	case s.over():
		if s.ended = true; s.end.Failure == nil {
			for _, w := range s.crew.used() {
				s.crew.dismiss(w)
			}
		}
		s.emit(*s.end)
	case s.alarm != s.armed && s.alarm != 0:
		s.armed = s.alarm
		s.emit(Effect{Kind: Alarm, N: int64(s.alarm)})
	}
	return s.effects
}

func (s *Scheduler) handle(e *Event) {
	switch w := s.crew.slots[e.Slot]; e.Kind {
	case Tick:
		s.alarm, s.armed = 0, 0
	case Offered, Known, Repeated, Break, Drained, InputEnded:
		s.in.handle(e)
	case Ready, Gone, Vacated, Suspended:
		s.supervisor.handle(w, e)
	case Delivered:
		s.collector.written()
	case Held:
		s.onHold = e.Flag
	case Decided:
		s.Undecided, s.Whole, s.ledger.stride = false, !e.Flag, max(e.N, 1)
		s.way.handle(w, e)
	case Stopped:
		s.way.handle(w, e)
		s.abort(nil)
	default:
		if !w.abandoned {
			s.hear(w, e)
		}
	}
}

// hear takes an event from a worker whose work is wanted.
func (s *Scheduler) hear(w *worker, e *Event) {
	switch e.Kind {
	case Hooked:
		if w.inHook && w.busy() {
			w.batches[0].Began = s.now
		}
		w.inHook = false
	case Sent:
		w.unsent = e.N
	case Arriving:
		s.memory.arrive(w, e.Bytes)
	case Read:
		s.way.handle(w, e)
		w.command.reading, w.command.consumed = true, e.N
		s.crew.progressed(w)
	case Ended:
		s.collector.counts.Starts += e.Exit.Starts
		fallthrough
	default:
		s.way.handle(w, e)
	}
}

// advance does whatever has become possible.
func (s *Scheduler) advance() {
	if s.over() {
		return
	}
	if s.supervisor.advance(); !s.supervisor.dealing {
		s.wakeProducer()
		return
	}
	s.collector.collect()
	if !s.supervisor.suspended {
		for s.settleRepeat() || s.way.deal() {
		}
		s.windDown()
	}
	if s.ledger.cutoff != nil {
		s.recovery.stopLaterBatches()
	}
	s.collector.collect()
	s.memory.admitBlocked()
	s.wakeProducer()
}

func (s *Scheduler) wakeProducer() {
	in := s.in
	switch {
	case !in.waits:
	case in.awaited == ReadMore && s.wantsInput():
		in.waits, in.latest = false, s.now // until now its silence was our doing
		s.emit(Effect{Kind: ReadMore})
	case in.awaited == Settled:
		// More input would need another process, which only some commands allow.
		if more := in.offered > 0 && !s.Whole && !s.Undecided && !s.Keyed; !more || s.collector.settled() {
			in.waits = false
			s.emit(Effect{Kind: Settled, Flag: more})
		}
	}
}

func (s *Scheduler) wantsInput() bool { return s.ledger.cutoff == nil && s.in.wants(s.way.readAhead()) }
