package pipeline

import (
	"hash/crc32"
	"slices"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// failProcess deals with the batches of a persistent command that failed. The
// first unanswered record is seldom the culprit, since replies may have died in
// a buffer. So every batch that the command had begun to read is a suspect. The
// suspects are tried again in a process of their own, whose input is then ended,
// and such a trial is divided until one batch is left to blame.
func (e *engine) failProcess(w *worker, failure *Error, why cause) {
	var suspects []*batch
	for len(w.batches) > 0 {
		b := w.retire()
		if len(suspects) == 0 || b.end-b.bytes < w.process.consumed {
			suspects = append(suspects, b)
		} else if b.trial = 0; e.keepsInput {
			e.requeue(b)
		}
	}
	first, tried := suspects[0], suspects[0].trial != 0
	if answered := first.records - first.owed; answered > 0 && e.keepsInput && e.keyOf == nil {
		suspects[0] = e.divide(first, answered)
		e.succeed(first, w)
		if first = suspects[0]; first == nil {
			return
		}
	}
	narrows := e.keyOf == nil && (why == timedOut || why == commandFailed && e.KeepGoing)
	switch {
	case narrows && len(suspects) == 1 && (tried || why == timedOut && first.records == 1 && e.pace.flushes):
		e.isolate(first)
		e.fail(first, failure, why)
	case narrows:
		for group := range slices.Chunk(suspects, int(ceilDiv(int64(len(suspects)), why.parts()))) {
			e.isolate(group...)
			for _, b := range group {
				e.requeue(b)
			}
		}
	case e.mayRetry(first, why):
		e.isolate(suspects...)
		e.retry(first, why)
		for _, b := range suspects[1:] {
			b.tries, b.notBefore = max(b.tries, first.tries), first.notBefore
			e.requeue(b)
		}
	default:
		first.place.Last = suspects[len(suspects)-1].place.Last
		e.halt(first, failure)
	}
}

// isolate makes a trial of batches. Only a persistent command needs one: any
// other has a process for each batch.
func (e *engine) isolate(batches ...*batch) {
	if e.way == Persistent {
		e.trials++
		for _, b := range batches {
			b.trial = e.trials
		}
	}
}

// awaitsTrial reports whether a trial is waiting for a process.
func (e *engine) awaitsTrial() bool {
	return slices.ContainsFunc(e.redo, func(b *batch) bool { return b.trial != 0 && !e.afterCutoff(b) })
}

// makeWayForTrial ends a process, unless one is about to end anyway.
func (e *engine) makeWayForTrial() {
	var chosen *worker
	for w := range e.workers {
		if w.process.closing || w.leaving {
			return
		}
		if w.process.open {
			chosen = w
		}
	}
	if chosen != nil {
		chosen.closeInput()
	}
}

// A doubt is about a command that failed after reading all of its input. It may
// not have stopped at a record, but skipped one: then its later replies went to
// the wrong records, and the last records only seem unanswered. That shows when
// none of them fails again, and the last gets the reply that was given before.
type doubt struct {
	miscount  *Error
	lastReply uint32
	failures  int64 // records that had failed by then
	echoed    bool
}

// lastOf returns the checksum of the last of replies.
func (e *engine) lastOf(replies span.Span) uint32 {
	last := replies.Bytes()
	if replies.Records > 1 {
		last = last[e.replyFormat.Prefix(last, replies.Records-1, len(last)).Bytes:]
	}
	return crc32.ChecksumIEEE(last)
}
