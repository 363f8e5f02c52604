package sched

import (
	"cmp"
	"slices"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
)

// ranked is the way to run jobs whose times are Expected. Each takes its place in
// the ledger as it comes, and once all have, the longest start first.
type ranked struct {
	*jobs
	waiting []*state.Batch
	sorted  bool
}

func (r *ranked) deal() bool {
	if r.passMark(true) {
		return true
	}
	if r.hasFresh() {
		b := r.fresh()
		r.take(b, quota.Records(1))
		r.waiting, r.sorted = append(r.waiting, b), false
		return true
	}
	if !r.in.EOF || r.collector.Fatal != nil { // the ledger then forgets those that wait
		return false
	}
	if !r.sorted {
		slices.SortStableFunc(r.waiting, func(a, b *state.Batch) int {
			return cmp.Compare(r.Expected(b.Before.Records), r.Expected(a.Before.Records))
		})
		r.sorted = true
	}
	// The next is always queued, so that no worker is dismissed while jobs wait.
	for ; len(r.waiting) > 0 && r.nextRedo() == nil; r.waiting = r.waiting[1:] {
		if b := r.waiting[0]; !r.ledger.AfterCutoff(b) {
			r.ledger.Requeue(b)
		}
	}
	return r.jobs.deal()
}
