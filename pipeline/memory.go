package pipeline

import (
	"errors"
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// errAbandoned ends the receiving from a worker whose results are not wanted.
var errAbandoned = errors.New("the worker was abandoned")

// slowBatch is the time past which a batch is worth spending memory to work around.
const slowBatch = 200 * time.Millisecond

// inputMemory is the part of the budget that reading ahead may use.
func (e *engine) inputMemory() int64 { return e.MaxMemory / 4 * 3 }

// roomToDeal reports whether memory allows another batch. Results may pile up
// behind a slow batch, but there is no point in it behind a slow reader.
func (e *engine) roomToDeal() bool {
	switch {
	case len(e.redo) >= 2*e.width: // as in an outage, when more would only fail too
		return false
	case e.writing():
		return !e.farAhead()
	case e.active == 0 && len(e.redo) == 0:
		return true
	case e.held >= e.MaxMemory/2:
		return false
	}
	oldest := e.order.head
	return e.held < int64(e.width)*ordinaryBatch || oldest == nil || e.due(oldest.began.Add(slowBatch), time.Now())
}

// farAhead reports whether enough results wait to keep any reader busy.
func (e *engine) farAhead() bool {
	return e.held >= min(int64(e.width)*ordinaryBatch/2, e.MaxMemory/2)
}

// writing reports whether the collector has work, and so will free memory.
func (e *engine) writing() bool { return e.delivering != nil || e.collectable() != nil }

// feedBlocked reports whether the open batch of w has all the input that it
// should have waiting.
func (e *engine) feedBlocked(w *worker) bool {
	return e.way == Filter && e.backlog.Records > 0 && w.unsent > int64(e.pool.BlockSize()) &&
		(e.endless() || !e.automatic() && e.pool.Used() > e.inputMemory())
}

// admit waits until size more bytes of result may come from w, and reports
// whether they must go to a file.
func (e *engine) admit(w *worker, size int) (spill bool, err error) {
	var since time.Time
	for {
		switch {
		case w.abandoned:
			return false, errAbandoned
		case w.process.primed, e.header.probing && !w.probing(): // it is not known yet what to do with them
		default:
			ok, spill := e.roomFor(w, int64(size))
			if ok {
				if w.blocked && len(w.batches) > 0 {
					w.batches[0].blocked += time.Since(since)
				}
				w.blocked = false
				return spill, nil
			}
			if !w.blocked {
				w.blocked, since = true, time.Now()
			}
		}
		e.hasRoom.Wait()
	}
}

func (e *engine) roomFor(w *worker, size int64) (ok, spill bool) {
	oldest := e.order.head
	isOldest := len(w.batches) > 0 && w.batches[0] == oldest
	switch {
	case size == 0, len(w.batches) == 0 && !e.loose, w.probing():
		return true, false
	case isOldest && !e.holds:
		return oldest.held < 2*int64(e.pool.BlockSize()), false
	case e.loose:
		return e.held < 2*int64(e.pool.BlockSize()), false
	case !isOldest && e.way == Filter && e.writing() && e.farAhead():
		return false, false
	case e.pool.Used()+size <= e.MaxMemory:
		return true, false
	case e.writing():
		return false, false
	}
	// Waiting is safe if the oldest batch will finish without this one's help.
	running := oldest != nil && oldest.worker != nil && oldest.worker.batches[0] == oldest
	if running && !isOldest && (e.way != Persistent || !e.RoundRobin) {
		return false, false
	}
	return true, true
}

// spill moves s from memory to a temporary file.
func (e *engine) spill(s *span.Span) {
	var err error
	if s.Piece, err = e.pool.Spill(s.Piece); err != nil {
		e.stop(err)
	}
}
