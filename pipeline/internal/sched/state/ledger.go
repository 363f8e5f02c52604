package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// A Batch waits to be tried, or is with a worker, or is done and waits for its turn.
type Batch struct {
	effect.Batch
	Serial     int64 // of the batch that it was dealt as; its parts share it
	prev, Next *Batch

	Worker    *Worker
	Blocked   time.Duration // how long its result has waited for room
	NotBefore time.Duration
	Narrowed  bool // it is part of a batch that failed
	Repeat    bool // it waits to be the oldest, to learn whether it must run
	probe     bool // it has no records and no place: it tests the command itself

	output   amount // that has not been delivered
	Produced int64  // bytes, in all
	done     bool
	Failure  *effect.Failure

	Reclaim Reclaim
	replies
	Parent *Batch   // of a share of records with one key
	Shares []*Batch // of such a parent; the last has its last record
}

// Whole returns the batch that b is a share of, or else b.
func (b *Batch) Whole() *Batch { return cmp.Or(b.Parent, b) }

// Stored returns b under the id by which the Store knows its bytes.
func (b *Batch) Stored() effect.Batch {
	stored := b.Batch
	stored.ID = b.Whole().ID
	return stored
}

// An amount is bytes of results.
type amount struct{ Memory, file int64 }

func (a amount) bytes() int64 { return a.Memory + a.file }

func (a *amount) add(b amount, sign int64) {
	a.Memory, a.file = a.Memory+sign*b.Memory, a.file+sign*b.file
}

// InputOrder compares two batches by their place in the input.
func InputOrder(a, b *Batch) int {
	return cmp.Or(cmp.Compare(a.Serial, b.Serial), cmp.Compare(a.Before.Bytes, b.Before.Bytes))
}

// The Ledger knows each batch from when it is dealt until it has been delivered.
type Ledger struct {
	*Shared
	Head, tail *Batch   // in input order
	Filling    *Batch   // the tail, while it still takes input
	Redo       []*Batch // that wait for a worker, in input order
	done       []*Batch // with Unordered, in the order of finishing
	Cutoff     *Batch   // the first that failed for good; the run ends with it

	Dealt           quota.Size
	Serial, Numbers int64
	Stride          int64  // batches have a multiple of so many records
	Held            amount // results, and the weight of the batches that are done

	ids          effect.ID
	spare, freed []*Batch // the latter in this step, whose effects may still name them
}

// Alloc returns an empty batch that has no place in the order.
func (l *Ledger) Alloc() (b *Batch) {
	if last := len(l.spare) - 1; last >= 0 {
		b, l.spare = l.spare[last], l.spare[:last]
		*b = Batch{Batch: effect.Batch{ID: b.ID}, Shares: b.Shares[:0]}
		return b
	}
	l.ids++
	return &Batch{Batch: effect.Batch{ID: l.ids - 1}}
}

// Recycle makes the batches that the last step freed available.
func (l *Ledger) Recycle() { l.spare, l.freed = append(l.spare, l.freed...), l.freed[:0] }

// Add returns an empty batch after all others.
func (l *Ledger) Add() *Batch {
	b := l.Alloc()
	l.Serial, l.Numbers = l.Serial+1, l.Numbers+1
	b.Serial, b.Number, b.Before = l.Serial, l.Numbers, l.Dealt
	l.insertAfter(l.tail, b)
	return b
}

// Grow counts more records as those of the newest batch.
func (l *Ledger) Grow(b *Batch, by quota.Size) { b.Size, l.Dealt = b.Plus(by), l.Dealt.Plus(by) }

// StopFilling gives b no more input, if it was getting any.
func (l *Ledger) StopFilling(b *Batch) {
	if b == l.Filling {
		l.Filling = nil
	}
}

// Divisible reports whether b has more than one record, as its command counts them.
func (l *Ledger) Divisible(b *Batch) bool { return b.Records > l.Stride }

// Divide leaves b, whose input was kept, its first records. It returns a new
// batch of the rest, or nil if none are left.
func (l *Ledger) Divide(b *Batch, records int64) *Batch {
	rest := l.Alloc()
	front, back, err := l.Store.Divide(b.ID, rest.ID, quota.Share(records, l.Stride)*l.Stride)
	l.Check(err)
	if b.Size = front; back.Bytes == 0 {
		l.freed = append(l.freed, rest)
		return nil
	}
	l.Numbers++
	rest.Size, rest.Before, rest.Number, rest.Serial = back, b.Before.Plus(front), l.Numbers, b.Serial
	rest.Tries, rest.NotBefore, rest.Narrowed, rest.doubt = b.Tries, b.NotBefore, b.Narrowed, b.doubt
	l.insertAfter(b, rest)
	return rest
}

// insertAfter adds b after prev, which is nil only if the list is empty.
func (l *Ledger) insertAfter(prev, b *Batch) {
	if b.prev = prev; prev == nil {
		l.Head = b
	} else {
		b.Next, prev.Next = prev.Next, b
	}
	if b.Next == nil {
		l.tail = b
	} else {
		b.Next.prev = b
	}
}

// remove forgets b.
func (l *Ledger) remove(b *Batch) {
	if b.prev == nil {
		l.Head = b.Next
	} else {
		b.prev.Next = b.Next
	}
	if b.Next == nil {
		l.tail = b.prev
	} else {
		b.Next.prev = b.prev
	}
	l.Held.add(b.output, -1)
	l.About(effect.Free, b)
	if b != l.Cutoff { // which others are still compared with
		l.freed = append(append(l.freed, b), b.Shares...)
	}
}

// AfterCutoff reports whether b comes after the failure that ends the run.
func (l *Ledger) AfterCutoff(b *Batch) bool {
	return l.Cutoff != nil && !l.Unanswered && InputOrder(b, l.Cutoff) > 0
}

// Keep adds what w has printed, or so many replies of it, to the result of b.
func (l *Ledger) Keep(b *Batch, w *Worker, size quota.Size) {
	if b.probe {
		return
	}
	b = cmp.Or(b.Parent, b)
	l.Emit(effect.Effect{Kind: effect.Keep, Slot: w.Slot, Batch: b.Batch, N: size.Records, Spill: w.spill})
	l.Count(b, size.Bytes, w.spill)
}

// Count adds to the size of the result of b.
func (l *Ledger) Count(b *Batch, bytes int64, spill effect.Spill) {
	more := amount{Memory: bytes}
	if spill != effect.InMemory {
		more = amount{file: bytes}
	}
	b.output.add(more, 1)
	l.Held.add(more, 1)
	b.Produced += bytes
}

// dropOutput discards the result of a try that does not count.
func (l *Ledger) dropOutput(b *Batch) {
	if b.output.bytes() > 0 {
		l.About(effect.DropOutput, b)
	}
	l.Held.add(b.output, -1)
	b.output, b.Produced = amount{}, 0
}

// Requeue has b wait for a worker.
func (l *Ledger) Requeue(b *Batch) {
	l.dropOutput(b)
	i, _ := slices.BinarySearchFunc(l.Redo, b, InputOrder)
	l.Redo = slices.Insert(l.Redo, i, b)
}

// Dequeue undoes requeue.
func (l *Ledger) Dequeue(b *Batch) {
	if i := slices.Index(l.Redo, b); i >= 0 {
		l.Redo = slices.Delete(l.Redo, i, i+1)
	}
}

// Reclaim is the part of a batch that only a filter uses, to take back records.
type Reclaim struct {
	Kept     bool          // its records are, so that it can
	Next     time.Duration // when to look at it again
	Worked   time.Duration // how long it had at the last look
	Consumed int64         // and the bytes that it had read
}

// replies is the part of a batch that only a stream uses.
type replies struct {
	Owed      int64  // that are still due
	End       int64  // bytes that the process must read to have read the batch
	LastReply uint32 // its digest, if that is known
	Trial     int64  // unless 0, the batches of this trial get a process to themselves
	Guess     bool   // it is the record that a crash seemed to be about
	doubt     *doubt
}
