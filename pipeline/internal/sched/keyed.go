package sched

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// keyed is a stream in which each record goes to the slot that its key belongs
// to. A batch is then done when all of its shares are.
type keyed struct {
	*stream
	shares []quota.Size // by slot
	slots  []int        // those that have got a worker
}

func (k *keyed) deal() bool {
	if !k.permitted() {
		return false
	}
	if k.dealRedo() || k.passMark(false) {
		return true
	}
	behind := func(w *state.Worker) bool { return w.Unsent > k.BlockSize/2 || w.Command.Closing }
	if !k.hasFresh() || !k.memory.RoomToDeal() && k.starved() == nil || slices.ContainsFunc(k.crew.Used(), behind) {
		return false
	}
	b := k.fresh()
	q := quota.Quota{Records: quota.Unlimited, Bytes: min(tuning.LeastBacklog, k.sizer.MessageBytes()), Fit: quota.Roughly}
	if k.take(b, k.limited(q, k.crew.Slots[0])); k.Over() {
		return false
	}
	if k.slots == nil {
		for _, w := range k.crew.Slots {
			if w.Usable() {
				k.slots = append(k.slots, w.Slot)
			}
		}
	}
	last := k.Store.Route(b.ID, k.slots, k.shares)
	for i := range k.shares {
		slot := (last + 1 + i) % len(k.shares)
		if size := k.shares[slot]; size.Records > 0 {
			share := k.ledger.Alloc()
			share.Size, share.Before, share.Number, share.Serial, share.Parent = size, b.Before, b.Number, b.Serial, b
			b.Shares = append(b.Shares, share)
			k.begin(share, k.crew.Slots[slot])
			k.feed(share, size)
			k.end(share)
		}
	}
	if k.Unanswered {
		for _, share := range b.Shares {
			w := share.Worker
			k.recovery.Succeed(k.crew.Retire(w), w, 0)
		}
	}
	return true
}

func (k *keyed) handle(w *state.Worker, e *event.Event) {
	if e.Kind != event.Printed || !k.Unanswered {
		k.stream.handle(w, e)
		return
	}
	b := k.ledger.Add() // the lines belong to no batch, so they make one of their own
	k.crew.Progressed(w)
	k.ledger.Keep(b, w, e.Size)
	k.collector.Finish(b)
}
