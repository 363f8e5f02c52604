package pipeline

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/workerproc/protocol"
)

// lossGrace is how long earlier batches may go on after the loss of a worker.
const lossGrace = 300 * time.Millisecond

// workerGone acts on the exit of w. err is nil if it echoed the stop.
func (e *engine) workerGone(w *worker, err error, status int) {
	defer w.dropMail()
	defer w.abandon(syscall.SIGKILL)
	if w.linger != nil {
		w.linger.Stop()
	}
	if w.proc != nil {
		e.logWorker("worker-exit", w, &status)
	}
	if err == nil || w.abandoned {
		return
	}
	_, hook := errors.AsType[*hooks.Error](err)
	_, fault := errors.AsType[*protocol.Fault](err)
	failure, why := w.blame(err), workerLost
	if lost := e.checkNode(w.slot.node); lost != nil {
		failure, why = w.blame(lost), nodeLost
	} else if hook || fault {
		e.stop(failure)
		return
	} else {
		failure.What, failure.Reason = fmt.Sprintf("worker %d %s", w.slot.number, protocol.Describe(status, max(status-128, 0))), ""
		if !w.ready && status != 128+int(syscall.SIGKILL) {
			failure.What += " before it was ready"
			e.stop(failure)
			return
		}
	}
	if e.Retries == 0 && e.way != function {
		failure.Hint = "--retries would carry on"
	}
	if !w.ready && why != nodeLost {
		w.slot.falseStarts++
	}
	switch {
	case !w.ready && w.slot.falseStarts > e.Retries: // or it might be replaced for ever
		e.stop(failure)
	case len(w.batches) > 0 && !e.over:
		e.failWorker(w, failure, why)
		if b := e.cutoff; b != nil && b.failure == failure && why == workerLost && e.streams() {
			e.running.Go(func() { e.stopSoonAt(b) })
		}
	case !e.absorbIdleDeath(w):
		e.stop(failure)
	}
	e.startDealingIfReady()
}

// stopSoonAt is the goroutine that ends a run whose worker was lost at b, if the
// commands before b take long. Whoever killed the worker expects that. Argument
// jobs are not hurried so, since each may be half done with a file.
func (e *engine) stopSoonAt(b *batch) {
	if e.endsWithin(lossGrace) {
		return
	}
	var lost batch
	e.do(func() { lost = *b })
	failure := e.locate(&lost)
	e.do(func() {
		if !e.over && e.cutoff == b && e.active > 0 {
			e.stop(failure)
		}
	})
}

// absorbIdleDeath lets the run go on, if it may, after w or its command has died
// with no batch. If that was the run on empty input, it costs a retry.
func (e *engine) absorbIdleDeath(w *worker) (absorbed bool) {
	if e.offered == 0 && w.process.closing {
		e.ranOnNothing = false
		e.tally.Retries++
		return e.tally.Retries <= int64(e.Retries)
	}
	return e.Retries > 0 || e.pooled
}

// failWorker abandons w, and fails what it was working on.
func (e *engine) failWorker(w *worker, failure *Error, why cause) {
	defer w.abandon(syscall.SIGTERM)
	w.endedEarly = nil
	e.logBatch(w.batches[0], w, protocol.Status{Outcome: protocol.Outcome{Exit: int32(failure.Status)}})
	if e.way == Persistent && !w.probing() {
		e.failProcess(w, failure, why)
		return
	}
	if b := e.filling; b != nil && b.worker == w && e.automatic() && !e.whole {
		e.stopFilling(b)
	}
	b := w.retire()
	for len(w.batches) > 0 {
		if waiting := w.retire(); e.keepsInput {
			e.requeue(waiting)
		}
	}
	switch {
	case !b.probe:
		e.fail(b, failure, why)
	case e.mayRetry(b, why):
		e.retry(b, why)
	default:
		e.stop(failure)
	}
}
