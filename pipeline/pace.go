package pipeline

import (
	"slices"
	"time"
)

// leastPatience is how long a command that seemed to flush may be silent before
// it is offered more input, in case it is waiting for that.
const leastPatience = 2 * time.Second

// pace is what is known of how a persistent command answers.
type pace struct {
	flushes bool          // it answers a record without waiting for others
	doubted bool          // it seemed to, but then fell silent
	answers bool          // it has answered at all
	longest time.Duration // wait for a batch's replies
}

// hungry reports whether the command of w should be sent another batch. One that
// flushes gets more when it has answered, so that no record waits behind a slow
// one. Any other gets more when it has read what it has, since it may not answer
// before then.
func (e *engine) hungry(w *worker, now time.Time) bool {
	ahead := e.ahead(w)
	if e.pace.flushes && len(w.batches) <= ahead {
		return true
	}
	if e.pace.flushes && w.starved() && e.due(w.heard.Add(max(leastPatience, 4*e.pace.longest)), now) {
		e.pace.flushes, e.pace.doubted = false, true
	}
	// One that reads ahead of its work must not get all before its pace shows.
	if last := len(w.batches) - 1; !e.pace.answers && last > 0 && last < 16 && !e.due(w.batches[last].began.Add(2*time.Millisecond), now) {
		return false
	}
	oldestUnread := len(w.batches) - ahead - 1
	return !e.pace.flushes && (oldestUnread < 0 || w.batches[oldestUnread].end <= w.process.consumed)
}

// starved reports whether the command has read all it was given, and may want more.
func (w *worker) starved() bool {
	return w.process.open && w.process.consumed == w.process.given
}

// starvedWorker returns the worker that owes the oldest result, if its command
// needs more input to give it. That is dealt however full the memory is.
func (e *engine) starvedWorker() *worker {
	oldest := e.order.head
	if e.way != Persistent || oldest == nil || e.writing() {
		return nil
	}
	owing := []*batch{oldest}
	if oldest.weave != nil {
		owing = oldest.weave.parts
	}
	for _, b := range owing {
		if b.worker != nil && b.worker.starved() {
			return b.worker
		}
	}
	return nil
}

// noteReading times a command that buffers by how fast it reads.
func (e *engine) noteReading(w *worker, consumed int64, now time.Time) {
	p := &w.process
	var read sample
	for _, b := range slices.Backward(w.batches) {
		if b.end <= p.consumed {
			break
		}
		if b.end <= consumed {
			read.records += b.records
			read.took = min(now.Sub(b.began), now.Sub(p.lastRead))
		}
	}
	switch {
	case p.consumed == 0 && len(w.batches) > 0: // until now, it was loading
		w.batches[0].began, p.lastRead = now, now
	case read.records > 0:
		if p.lastRead = now; !e.pace.flushes {
			e.sizer.observe(read)
		}
	}
}
