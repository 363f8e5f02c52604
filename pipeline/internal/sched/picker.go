package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// The picker says which worker should get a batch.
type picker struct {
	*parts
	turn   int  // fresh batches so far, for RoundRobin
	onHold bool // see Held

	heard     int           // the slot of the latest event
	nextRound time.Duration // see pickFresh
}

// oneAtATime reports whether idle workers must stay so, because another is at work.
func (p *picker) oneAtATime() bool {
	if p.RoundRobin && p.Way == config.Persistent { // that one may need input that comes only after their turn
		return false
	}
	since, _, outage := p.recovery.Backoff.Outage()
	return p.onHold && p.crew.Active > 0 || outage && p.crew.BusySince(since)
}

// inUse returns the slots that may take a batch. Those that can have no worker do not count.
func (p *picker) inUse() []*state.Worker {
	slots, n := p.crew.Slots, p.sizer.InUse
	for i := 0; i < n && n < len(slots); i++ {
		if !slots[i].Usable() {
			n++
		}
	}
	return slots[:n]
}

// inTurn returns those that may take a fresh one.
func (p *picker) inTurn() []*state.Worker {
	slots := p.crew.Slots
	if !p.RoundRobin {
		return p.inUse()
	}
	for !slots[p.turn%len(slots)].Usable() { // the run stops before none is
		p.turn++
	}
	return slots[p.turn%len(slots):][:1]
}

// pick returns the first of candidates that is idle, or else the least busy, among
// those that takes accepts.
func (p *picker) pick(candidates []*state.Worker, takes func(*state.Worker) bool) (best *state.Worker) {
	noIdle := p.oneAtATime()
	for _, w := range candidates {
		switch {
		case !p.crew.Available(w), !p.crew.MayStart(w), !w.Busy() && noIdle, !takes(w):
		case !w.Busy():
			return w
		case best == nil || len(w.Batches) < len(best.Batches):
			best = w
		}
	}
	return best
}

// pickFresh is pick for a fresh batch, which is tried at every event. Once none of many
// slots has taken one, it asks only the slot that was last heard from, for a while.
func (p *picker) pickFresh(candidates []*state.Worker, takes func(*state.Worker) bool) *state.Worker {
	if len(candidates) > tuning.ManySlots && !p.Due(p.nextRound) {
		return p.pick(candidates[min(p.heard, len(candidates)-1):][:1], takes)
	}
	w := p.pick(candidates, takes)
	if w == nil {
		p.nextRound = p.Now + tuning.RoundPeriod
	}
	return w
}

// queue returns how many batches should wait at w so that it never idles. Slow
// batches never wait: another worker may be free sooner.
func (p *picker) queue(w *state.Worker) (n int) {
	if w.Node.RoundTrip > 0 {
		if took := p.sizer.UsualTime(); tuning.RoundTripRatio*w.Node.RoundTrip > took {
			if n = 1; p.Way != config.Filter || p.sizer.Fitted {
				n += int(w.Node.RoundTrip / took)
			}
		}
	}
	if (p.Way == config.Persistent || p.Way == config.Function) && p.sizer.Cost() < float64(tuning.QuickCost) {
		n += tuning.QuickQueue
	}
	if n == 0 || p.Rate > 0 || p.Pooled() || !p.sizer.Sure || p.Store.InUse() > p.in.InputMemory() {
		return 0
	}
	return min(n, tuning.LongestQueue)
}

// takesMore reports whether w, which finishes one batch before it starts another,
// should be sent one.
func (p *picker) takesMore(w *state.Worker) bool {
	return !w.Busy() || !p.BatchHooks && len(w.Batches) <= p.queue(w)
}

func notBusy(w *state.Worker) bool { return !w.Busy() }
