package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// A batch waits to be tried, or is with a worker, or is done and waits for its turn.
type batch struct {
	Batch
	serial     int64 // of the batch that it was dealt as; its parts share it
	prev, next *batch

	worker    *worker
	blocked   time.Duration // how long its result has waited for room
	notBefore time.Duration
	narrowed  bool // it is part of a batch that failed
	repeat    bool // it waits to be the oldest, to learn whether it must run
	probe     bool // it has no records and no place: it tests the command itself

	output   amount // that has not been delivered
	produced int64  // bytes, in all
	done     bool
	failure  *Failure

	replies
	parent *batch   // of a share of records with one key
	shares []*batch // of such a parent; the last has its last record
}

// stored returns b under the id by which the Store knows its bytes.
func (b *batch) stored() Batch {
	stored := b.Batch
	stored.ID = cmp.Or(b.parent, b).ID
	return stored
}

// An amount is bytes of results.
type amount struct{ memory, file int64 }

func (a amount) bytes() int64 { return a.memory + a.file }

func (a *amount) add(b amount, sign int64) {
	a.memory, a.file = a.memory+sign*b.memory, a.file+sign*b.file
}

func inputOrder(a, b *batch) int {
	return cmp.Or(cmp.Compare(a.serial, b.serial), cmp.Compare(a.Before.Bytes, b.Before.Bytes))
}

// The ledger knows each batch from when it is dealt until it has been delivered.
type ledger struct {
	*step
	head, tail *batch   // in input order
	filling    *batch   // the tail, while it still takes input
	redo       []*batch // that wait for a worker, in input order
	done       []*batch // with Unordered, in the order of finishing
	cutoff     *batch   // the first that failed for good; the run ends with it

	dealt           quota.Size
	serial, numbers int64
	stride          int64  // batches have a multiple of so many records
	held            amount // results, and the weight of the batches that are done

	ids          ID
	spare, freed []*batch // the latter in this step, whose effects may still name them
}

func (l *ledger) alloc() (b *batch) {
	if last := len(l.spare) - 1; last >= 0 {
		b, l.spare = l.spare[last], l.spare[:last]
		*b = batch{Batch: Batch{ID: b.ID}, shares: b.shares[:0]}
		return b
	}
	l.ids++
	return &batch{Batch: Batch{ID: l.ids - 1}}
}

// recycle makes the batches that the last step freed available.
func (l *ledger) recycle() { l.spare, l.freed = append(l.spare, l.freed...), l.freed[:0] }

// add returns an empty batch after all others.
func (l *ledger) add() *batch {
	b := l.alloc()
	l.serial, l.numbers = l.serial+1, l.numbers+1
	b.serial, b.Number, b.Before = l.serial, l.numbers, l.dealt
	l.insertAfter(l.tail, b)
	return b
}

// grow counts more records as those of the newest batch.
func (l *ledger) grow(b *batch, by quota.Size) { b.Size, l.dealt = b.Size.Plus(by), l.dealt.Plus(by) }

// stopFilling gives b no more input, if it was getting any.
func (l *ledger) stopFilling(b *batch) {
	if b == l.filling {
		l.filling = nil
	}
}

// divisible reports whether b has more than one record, as its command counts them.
func (l *ledger) divisible(b *batch) bool { return b.Records > l.stride }

// divide leaves b, whose input was kept, its first records. It returns a new
// batch of the rest, or nil if none are left.
func (l *ledger) divide(b *batch, records int64) *batch {
	rest := l.alloc()
	front, back, err := l.store.Divide(b.ID, rest.ID, quota.Share(records, l.stride)*l.stride)
	l.check(err)
	if b.Size = front; back.Bytes == 0 {
		l.freed = append(l.freed, rest)
		return nil
	}
	l.numbers++
	rest.Size, rest.Before, rest.Number, rest.serial = back, b.Before.Plus(front), l.numbers, b.serial
	rest.Tries, rest.notBefore, rest.narrowed, rest.doubt = b.Tries, b.notBefore, b.narrowed, b.doubt
	l.insertAfter(b, rest)
	return rest
}

// insertAfter adds b after prev, which is nil only if the list is empty.
func (l *ledger) insertAfter(prev, b *batch) {
	if b.prev = prev; prev == nil {
		l.head = b
	} else {
		b.next, prev.next = prev.next, b
	}
	if b.next == nil {
		l.tail = b
	} else {
		b.next.prev = b
	}
}

// remove forgets b.
func (l *ledger) remove(b *batch) {
	if b.prev == nil {
		l.head = b.next
	} else {
		b.prev.next = b.next
	}
	if b.next == nil {
		l.tail = b.prev
	} else {
		b.next.prev = b.prev
	}
	l.held.add(b.output, -1)
	l.about(Free, b)
	if b != l.cutoff { // which others are still compared with
		l.freed = append(append(l.freed, b), b.shares...)
	}
}

// afterCutoff reports whether b comes after the failure that ends the run.
func (l *ledger) afterCutoff(b *batch) bool {
	return l.cutoff != nil && !l.Unanswered && inputOrder(b, l.cutoff) > 0
}

// keep adds what w has printed, or so many replies of it, to the result of b.
func (l *ledger) keep(b *batch, w *worker, size quota.Size) {
	if b.probe {
		return
	}
	b = cmp.Or(b.parent, b)
	l.emit(Effect{Kind: Keep, Slot: w.slot, Batch: b.Batch, N: size.Records, Spill: w.spill})
	l.count(b, size.Bytes, w.spill)
}

func (l *ledger) count(b *batch, bytes int64, spill Spill) {
	more := amount{memory: bytes}
	if spill != InMemory {
		more = amount{file: bytes}
	}
	b.output.add(more, 1)
	l.held.add(more, 1)
	b.produced += bytes
}

// dropOutput discards the result of a try that does not count.
func (l *ledger) dropOutput(b *batch) {
	if b.output.bytes() > 0 {
		l.about(DropOutput, b)
	}
	l.held.add(b.output, -1)
	b.output, b.produced = amount{}, 0
}

// requeue has b wait for a worker.
func (l *ledger) requeue(b *batch) {
	l.dropOutput(b)
	i, _ := slices.BinarySearchFunc(l.redo, b, inputOrder)
	l.redo = slices.Insert(l.redo, i, b)
}

// dequeue undoes requeue.
func (l *ledger) dequeue(b *batch) {
	if i := slices.Index(l.redo, b); i >= 0 {
		l.redo = slices.Delete(l.redo, i, i+1)
	}
}
