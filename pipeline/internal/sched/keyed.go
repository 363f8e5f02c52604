package sched

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// keyed is a stream in which each record goes to the slot that its key belongs
// to. A batch is then done when all of its shares are.
type keyed struct {
	*stream
	shares []quota.Size // by slot
}

func (k *keyed) deal() bool {
	if !k.permitted() {
		return false
	}
	if k.dealRedo() || k.passMark(false) {
		return true
	}
	behind := func(w *worker) bool { return w.unsent > k.BlockSize/2 || w.command.closing }
	if !k.hasFresh() || !k.memory.roomToDeal() && k.starved() == nil || slices.ContainsFunc(k.crew.used(), behind) {
		return false
	}
	b := k.fresh()
	q := quota.Quota{Records: quota.Unlimited, Bytes: min(leastBacklog, k.sizer.MessageBytes()), Fit: quota.Roughly}
	if k.take(b, k.limited(q, k.crew.slots[0])); k.over() {
		return false
	}
	last := k.store.Route(b.ID, k.shares)
	for i := range k.shares {
		slot := (last + 1 + i) % len(k.shares)
		if size := k.shares[slot]; size.Records > 0 {
			share := k.ledger.alloc()
			share.Size, share.Before, share.Number, share.serial, share.parent = size, b.Before, b.Number, b.serial, b
			b.shares = append(b.shares, share)
			k.begin(share, k.crew.slots[slot])
			k.feed(share, size)
			k.end(share)
		}
	}
	if k.Unanswered {
		for _, share := range b.shares {
			w := share.worker
			k.recovery.succeed(k.crew.retire(w), w, 0)
		}
	}
	return true
}

func (k *keyed) handle(w *worker, e *Event) {
	if e.Kind != Printed || !k.Unanswered {
		k.stream.handle(w, e)
		return
	}
	b := k.ledger.add() // the lines belong to no batch, so they make one of their own
	k.crew.progressed(w)
	k.ledger.keep(b, w, e.Size)
	k.collector.finish(b)
}
