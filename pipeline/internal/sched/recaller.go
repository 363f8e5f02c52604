package sched

import (
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// The recaller makes batches of the marks in the input: records whose results are known,
// or may be by their turn, and places where the command runs on none.
type recaller struct{ *parts }

// passMark deals with a mark that all records before it have passed. urgent says
// that the records after it are needed however full the memory is.
func (r *recaller) passMark(urgent bool) bool {
	l := r.ledger
	if r.in.BeforeMark() > 0 || l.Filling != nil || l.Cutoff != nil {
		return false
	}
	m, spill := r.in.Marks[0], effect.InMemory
	if !r.memory.RoomToDeal() && !urgent {
		return false
	} else if l.Held.Memory >= r.MaxMemory/2 {
		spill = effect.IfPossible
	}
	r.in.Marks = r.in.Marks[1:]
	if m.Empty {
		b := l.Add()
		r.Emit(effect.Effect{Kind: effect.Empty, Batch: b.Batch})
		r.recovery.Isolate(b)
		l.Requeue(b)
	} else if m.Known.Records > 0 {
		b := l.Add()
		l.Grow(b, m.Known)
		l.Numbers += quota.Share(b.Records, max(r.Batch, 1)) - 1 // so that no number is given out twice
		if b.Repeat = m.Repeat; b.Repeat {
			l.Held.Memory += tuning.BatchWeight + b.Bytes
			return true
		}
		r.Emit(effect.Effect{Kind: effect.Recall, Batch: b.Batch, Spill: spill})
		r.recall(b, m.Result, m.Err, spill)
	}
	return true
}

// recall finishes b, which has not run, with a result of so many bytes.
func (r *recaller) recall(b *state.Batch, result int64, err error, spill effect.Spill) {
	r.ledger.Count(b, result, spill)
	if err != nil {
		b.Failure = &effect.Failure{Err: err, Batch: b.Batch, Through: b.Batch}
	} else {
		r.collector.CommandInDoubt = false
	}
	r.collector.Counts.Recalled = r.collector.Counts.Recalled.Plus(b.Size)
	r.collector.Finish(b)
}

// settleRepeat finishes the oldest batch if it is a repeat, or has it run.
func (r *recaller) settleRepeat() bool {
	b := r.ledger.Head
	if b == nil || !b.Repeat || r.collector.Fatal != nil {
		return false
	}
	b.Repeat = false
	r.ledger.Held.Memory -= tuning.BatchWeight + b.Bytes
	if result, known := r.Store.Repeat(b.ID); known {
		r.recall(b, result, nil, effect.InMemory)
	} else {
		r.ledger.Requeue(b)
	}
	return true
}
