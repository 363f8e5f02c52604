package pipeline

import (
	"fmt"
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// bufferingNotice is how long live input waits on a silent command before the
// user is told why that may be.
const bufferingNotice = 2 * time.Second

// watch is the goroutine that looks for commands that are stuck. It counts
// ticks, not the clock, so that time spent suspended is not held against them.
func (e *engine) watch() {
	tick := 100 * time.Millisecond
	if e.Timeout > 0 {
		tick = min(tick, max(e.Timeout/10, time.Millisecond))
	}
	e.every(tick, func() {
		e.do(func() {
			for w := range e.workers {
				if w.atWork() {
					w.quiet += tick
					e.checkProgress(w, w.quiet-tick) // the first tick may have been a short one
				}
			}
		})
	})
}

// atWork reports whether w has a batch, and nothing of ours holds it up.
func (w *worker) atWork() bool {
	heldUp := w.blocked || w.inHook || w.e.suspended || w.e.header.probing && !w.probing()
	return w.ready && !w.leaving && len(w.batches) > 0 && !heldUp
}

// checkProgress acts on a worker that has shown no progress for the time quiet.
func (e *engine) checkProgress(w *worker, quiet time.Duration) {
	b, p := w.batches[0], w.process
	if e.way == Persistent {
		if p.consumed == 0 && p.replies == 0 {
			if e.InitTimeout > 0 && quiet >= e.InitTimeout {
				e.stop(&Error{Status: StatusTimeout, Node: w.slot.node.name, What: fmt.Sprintf("%s did not start reading within %v", e.name, e.InitTimeout), Hint: "--init-timeout"})
			}
			return
		}
		if w.starved() && !e.pace.answers && e.backlog.Records == 0 && quiet >= bufferingNotice {
			e.notice(e.name + " has read its input and printed nothing, so it is probably buffering: make it flush each reply (python -u, sed -u, jq --unbuffered, stdbuf -oL)")
		}
	}
	limit := e.Timeout
	if !e.splitsSlowBatches() && !e.whole {
		limit *= time.Duration(min(max(b.records, 1), int64(span.Unlimited/(limit+1))))
	}
	switch {
	case e.Timeout == 0 || quiet < limit:
	case w.starved() && b == e.filling: // it is waiting for us
		w.quiet = 0
	case w.starved() && e.way == Persistent && !e.pace.flushes:
		// It may be holding its replies. The end of its input will tell.
		if w.quiet = 0; e.keyOf == nil {
			w.closeInput()
		}
	default:
		failure := &Error{Status: StatusTimeout, Node: w.slot.node.name, What: fmt.Sprintf("%s timed out after %v", e.name, limit)}
		e.sizer.observe(sample{b.records, quiet})
		e.failWorker(w, failure, timedOut)
	}
}
