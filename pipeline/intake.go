package pipeline

import (
	"bytes"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

const (
	// glance is how long input must be silent to count as paused, when it comes
	// a few lines at a time. A producer that buffers gets longer.
	glance      = time.Millisecond
	breath      = 20 * time.Millisecond
	bufferedRun = 4096
	// leastAhead is the backlog that is always worth having.
	leastAhead = 256 << 10
)

// intake is the engine's view of the input.
type intake struct {
	backlog  span.Queue
	offered  int64 // bytes, in all
	skipped  int64 // bytes that an earlier run did
	unread   int64 // bytes after the backlog, or -1 if that is not known
	meanSize int64 // of the latest records

	since, latest time.Time // when the oldest and the newest of the backlog came
	buffered      bool      // the newest came in bulk

	eof      bool  // no more will come, unless the last file grows
	cutShort bool  // the last record has no delimiter
	finished bool  // not even then
	inputErr error // why not, to report once all before it is written
}

// offer adds s to the backlog, and waits until more is wanted. unread is how
// many bytes are yet to come, or -1. It takes the lock itself.
func (e *engine) offer(s span.Span, unread int64) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over || e.finished {
		s.Release()
		return failure.ErrOver
	}
	e.latest, e.buffered = time.Now(), s.Len() >= bufferedRun
	if e.backlog.Records == 0 {
		e.since = e.latest
	}
	e.cutShort = e.way != function && s.Bytes() != nil && !bytes.HasSuffix(s.Bytes(), e.format.Delimiter())
	e.backlog.Push(s)
	e.offered += int64(s.Len())
	e.eof, e.unread, e.meanSize = false, unread, e.backlog.Bytes/e.backlog.Records
	e.advance()
	for !e.over && !e.wantsInput() {
		e.needsInput.Wait()
	}
	return nil
}

// settle waits until all input so far has been delivered, and reports whether
// the run could take more. It takes the lock itself.
func (e *engine) settle() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.offered == 0 || e.whole || e.key != "" { // a second process would not do
		return false
	}
	e.eof = true
	e.advance()
	for !e.over && !e.settled() {
		e.needsInput.Wait()
	}
	return !e.over
}

// endInput says that no more will be offered. It takes the lock itself.
func (e *engine) endInput(err error) {
	e.do(func() {
		if e.finished || e.over {
			return
		}
		e.eof, e.finished, e.inputErr = true, true, err
		if err != nil && (e.whole || e.phase == planning || e.offered == 0) {
			e.stop(err) // or a command would take a part of the input for the whole
		}
	})
}

// settled reports whether all input has been dealt, answered and delivered.
func (e *engine) settled() bool {
	if !e.eof || e.phase != dealing || e.backlog.Records > 0 || e.order.head != nil || e.owesEmptyRun() {
		return false
	}
	for w := range e.workers {
		if w.process.open || w.process.closing {
			return false
		}
	}
	return true
}

// wantsInput reports whether the producer should read further ahead.
func (e *engine) wantsInput() bool {
	switch {
	case e.cutoff != nil:
		return false
	case e.backlog.Records == 0, e.awaitsFullBatch():
		return true
	}
	return e.backlog.Bytes < e.readAhead() && e.pool.Used() < e.inputMemory()
}

// readAhead returns how much backlog is useful: enough to share the end of the
// input out evenly, once it comes in sight.
func (e *engine) readAhead() int64 {
	switch {
	case e.pooled, e.opening != nil && e.opening.slow:
		return span.Unlimited
	case e.way == Many:
		return 2 * commandLine * int64(min(e.width, e.cpus))
	case e.endless():
		return span.Size
	case e.way == Filter && e.sizer.sure && e.sizer.worth(2*shortestBatch)*e.meanSize > e.usual:
		return max(e.usual, leastAhead) // batches this quick cannot end very unevenly
	}
	return max(int64(e.width)*e.usual, leastAhead)
}

// paused reports whether the input has gone quiet, or trickles so slowly that
// what has come should not wait for more.
func (e *engine) paused(now time.Time) bool {
	silence := glance
	if e.buffered || e.way == Many {
		silence = breath
	}
	return e.due(e.latest.Add(silence), now) || e.due(e.since.Add(max(e.sizer.goal(), 5*breath)), now)
}

// remaining returns how many records have not been dealt, if that is known.
func (e *engine) remaining() (records int64, known bool) {
	if e.eof || e.unread < 0 {
		return e.backlog.Records, e.eof
	}
	return e.backlog.Records + e.unread/e.meanSize, true
}
