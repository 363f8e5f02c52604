package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// The balancer has a filter's workers finish together, however wrong the sizes of their
// batches turn out to be. Once some have nothing left to do, it takes back what the others'
// commands have not read. If that is worth another start, the command gets only the front
// of it again, and the rest becomes new batches.
type balancer struct {
	*dealer
	nextAsk time.Duration
}

// ask asks the worker that has gone longest without, and reports whether there was one.
func (l *balancer) ask() bool {
	if !l.in.Exhausted() || l.Undecided || l.Whole || len(l.ledger.Redo) > 0 || l.ledger.Cutoff != nil || l.oneAtATime() || !l.Due(l.nextAsk) {
		return false
	}
	var first *state.Batch
	for _, w := range l.crew.Used() {
		if !w.Busy() || !w.Ready || w.Command.Open || w.InHook || w.Blocked() {
			continue
		}
		if b := w.Batches[0]; b.Reclaim.Kept && (first == nil || l.nextLook(b) < l.nextLook(first)) {
			first = b
		}
	}
	if first == nil || l.idle() == 0 || !l.memory.RoomToDeal() || !l.Due(l.nextLook(first)) {
		return false
	}
	l.nextAsk, first.Reclaim.Next = l.Now+tuning.AnswerPatience, l.Now+l.look(first)
	l.Emit(effect.Effect{Kind: effect.Reclaim, Slot: first.Worker.Slot})
	return true
}

func (l *balancer) nextLook(b *state.Batch) time.Duration {
	return max(b.Reclaim.Next, b.Began+l.sizer.Startup+max(l.sizer.Startup, tuning.LeastLook))
}

// look returns the time from one look at b to the next.
func (l *balancer) look(b *state.Batch) time.Duration {
	return max(l.sizer.Startup, tuning.LeastLook, (l.Now-b.Began)/tuning.LookRatio)
}

// idle returns how many workers have no batch, and could do with one.
func (l *balancer) idle() int64 {
	n := 0
	for _, w := range l.inUse() {
		if !w.Busy() && w.Usable() {
			n++
		}
	}
	return int64(max(min(n, l.sizer.Spare(l.crew.Active)), 0))
}

// share takes the answer of w, whose command has read so many bytes.
func (l *balancer) share(w *state.Worker, consumed int64) {
	b, startup := w.Batches[0], l.sizer.Startup
	worked, unread := max(l.Now-b.Began-b.Blocked-startup, 0), b.Bytes-consumed
	left := float64(unread) * float64(worked-b.Reclaim.Worked) / float64(max(consumed-b.Reclaim.Consumed, 1)) // at its latest pace
	takers := min(quota.Share(l.idle(), int64(l.crew.Active)), int64(min(left/float64(2*startup+tuning.LeastLook), quota.Unlimited)))

	b.Reclaim.Worked, b.Reclaim.Consumed, l.nextAsk = worked, consumed, l.Now
	if unread == 0 {
		b.Reclaim.Next = quota.Unlimited
	} else if consumed > 0 && takers > 0 && l.ledger.Cutoff == nil {
		own := (1 + float64(takers)*float64(startup)/left) / float64(takers+1) // the others must start first
		l.divide(b, consumed+int64(own*float64(unread))+1, takers)
	}
	w.Command.Open, w.Command.Given, w.Command.Consumed, w.Unsent = true, b.Size, consumed, b.Bytes-consumed
	l.Emit(effect.Effect{Kind: effect.Refeed, Slot: w.Slot, Batch: b.Batch, N: consumed, Flag: true})
	l.crew.CloseInput(w)
}

// divide leaves b at least so many bytes, and makes up to so many batches of the rest.
func (l *balancer) divide(b *state.Batch, bytes, parts int64) {
	records, err := l.Store.Reach(b.ID, bytes)
	if l.Check(err); err != nil {
		return
	}
	rest := l.ledger.Divide(b, records)
	if rest == nil {
		b.Reclaim.Next = quota.Unlimited
	}
	for ; rest != nil; parts-- {
		if l.ledger.Requeue(rest); parts == 1 {
			return
		}
		rest = l.ledger.Divide(rest, quota.Share(rest.Records, parts))
	}
}
