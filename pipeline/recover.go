package pipeline

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/script"

	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// hopeless is how many records may fail, with none succeeding, before the
	// command is blamed in their place.
	hopeless = 20
	// The wait before a retry doubles from the first to the longest.
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 30 * time.Second
)

// recovery is the engine's view of failures.
type recovery struct {
	cutoff   *batch // the first that failed for good; the run ends with it
	proven   bool   // some record has succeeded
	unproven int    // records that failed before that
	trials   int64  // so far
	statuses script.Statuses
}

// A cause is the kind of a failure.
type cause int

const (
	commandFailed cause = iota
	timedOut
	workerLost // or it could not do its part
	nodeLost
)

func causeOf(status protocol.Status) cause {
	if status.Blameless {
		return workerLost
	}
	return commandFailed
}

// parts returns into how many to divide what failed, to find the culprit.
func (why cause) parts() int64 {
	if why == timedOut {
		return 16 // each round costs a whole timeout, so have few
	}
	return 2
}

// fail decides what becomes of a batch that failed, and is with no worker: it is
// tried again, narrowed down, set aside, or it ends the run.
func (e *engine) fail(b *batch, failure *Error, why cause) {
	several := b.records > 1
	// A command cannot harm its worker, but a function can.
	recordsFault := why <= timedOut || why == workerLost && e.way == function
	switch {
	case e.afterCutoff(b):
	case why == timedOut && several && e.splitsSlowBatches():
		e.narrow(b, why.parts())
	case e.mayRetry(b, why) && (!b.narrowed || !several || !recordsFault || !e.narrows):
		e.retry(b, why)
	case recordsFault && several && e.narrows:
		e.narrow(b, why.parts())
	case e.pooled, recordsFault && e.KeepGoing && !e.whole && b.records > 0:
		e.setAside(b, failure)
	default:
		if e.whole && e.KeepGoing {
			failure.Hint = "no record can be set aside from one batch; --block splits the input"
		} else if several && recordsFault && e.streams() && !e.whole {
			failure.Hint = "--rejects finds the record"
		}
		e.halt(b, failure)
	}
}

// splitsSlowBatches reports whether a batch that times out is run again in parts.
// Where the user chose what one command gets, that would change its meaning.
func (e *engine) splitsSlowBatches() bool {
	return !e.whole && (e.automatic() || e.narrows || e.way != Filter && e.way != Many)
}

func (e *engine) mayRetry(b *batch, why cause) bool {
	return b.tries < e.Retries || why == nodeLost && e.Retries > 0
}

// retry queues b again, after a wait. Losing a node costs its batches no try.
func (e *engine) retry(b *batch, why cause) {
	e.tally.Retries++
	if why != nodeLost {
		wait := min(firstBackoff<<min(b.tries, 16), longestBackoff)
		b.notBefore = time.Now().Add(wait/2 + rand.N(wait))
		b.tries++
	}
	e.requeue(b)
}

// narrow queues b again in parts. Until some record has succeeded, one from the
// middle goes alone: those sample the input widely before the command is blamed.
func (e *engine) narrow(b *batch, parts int64) {
	b.narrowed, b.tries = true, 0
	size := ceilDiv(b.records, parts)
	e.stopFilling(b)
	for sampled := e.proven; b != nil; {
		rest := e.divide(b, size)
		e.isolate(b)
		e.requeue(b)
		if b = rest; b != nil && !sampled {
			rest, sampled = e.divide(b, 1), true
			e.isolate(b)
			e.requeue(b)
			b = rest
		}
	}
}

func (e *engine) requeue(b *batch) {
	e.dropOutput(b)
	i, _ := slices.BinarySearchFunc(e.redo, b.offset, func(other *batch, offset int64) int { return cmp.Compare(other.offset, offset) })
	e.redo = slices.Insert(e.redo, i, b)
}

// nextRedo returns the oldest batch that may be tried again now. While no record
// has succeeded it prefers a sample, and else the largest batch to take one from.
func (e *engine) nextRedo(now time.Time) (next *batch) {
	for _, b := range e.redo {
		switch {
		case e.afterCutoff(b) || !e.due(b.notBefore, now):
		case e.proven || !b.narrowed || b.records == 1:
			return b
		case next == nil || b.records > next.records:
			next = b
		}
	}
	return next
}

// setAside gives up on the records of b, and lets the run go on.
func (e *engine) setAside(b *batch, failure *Error) {
	if !e.takesArguments() { // a linter's findings are in its output
		e.dropOutput(b)
	}
	e.stopFilling(b)
	b.failure = failure
	e.finish(b)
	if !e.awaitsProof() {
		return
	}
	if e.unproven++; e.unproven >= hopeless {
		blamed := *failure
		blamed.What = fmt.Sprintf("nothing has succeeded in %d tries, so the fault is not in the records: %s", e.unproven, failure.What)
		blamed.Hint = "--max-failures N goes on regardless"
		e.stop(&blamed)
	}
}

// awaitsProof reports whether failures may yet turn out to be the command's fault.
func (e *engine) awaitsProof() bool {
	return !e.proven && !e.pooled && e.MaxFailures == 0 && e.MaxFailurePercent == 0
}

// halt ends the run at b, once the batches before it have been delivered.
func (e *engine) halt(b *batch, failure *Error) {
	if b.parent != nil {
		b.parent.place, b = b.place, b.parent
	}
	e.stopFilling(b)
	if b == e.cutoff || e.afterCutoff(b) {
		return
	}
	b.failure, b.done, e.cutoff = failure, true, b
	if later := e.filling; later != nil {
		e.stopFilling(later)
		if w := later.worker; w != nil && len(w.batches) == 1 {
			e.evict(w)
		}
	}
}

func (e *engine) afterCutoff(b *batch) bool {
	return e.cutoff != nil && b != e.cutoff && b.parent != e.cutoff && b.offset >= e.cutoff.offset+min(e.cutoff.bytes, 1) && !e.loose
}

// stopLaterBatches ends the workers that have nothing before the cutoff to do.
// Argument jobs are left to finish, since each may be half done with a file.
func (e *engine) stopLaterBatches() {
	for w := range e.workers {
		if len(w.batches) > 0 && !e.takesArguments() && !slices.ContainsFunc(w.batches, func(b *batch) bool { return !e.afterCutoff(b) }) {
			e.evict(w)
		}
	}
}

// evict abandons w, and forgets its batches.
func (e *engine) evict(w *worker) {
	for len(w.batches) > 0 {
		w.retire()
	}
	w.abandon(syscall.SIGTERM)
}
