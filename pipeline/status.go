package pipeline

import (
	"slices"
	"strings"
	"time"

	"github.com/gomap/gomap/workerproc/protocol"
)

// succeeded reports whether status is that of a success. It needs no lock.
func (p *setup) succeeded(status protocol.Status) bool {
	return status.Fault == "" && (status.Exit == 0 || slices.Contains(p.okExit, int(status.Exit)))
}

// batchEnded acts on the status of the oldest batch of w.
func (e *engine) batchEnded(w *worker, status protocol.Status) {
	b, ok := w.batches[0], e.succeeded(status)
	open := b == e.filling
	if open && !e.automatic() && (ok || e.narrows) {
		w.endedEarly = &status // the batch still takes its records, so that the next starts where it should
		return
	}
	if open {
		w.closeInput()
		if e.whole && ok {
			e.eof, e.finished = true, true
			e.backlog.Clear()
		}
		if ok || e.automatic() && !e.whole {
			e.stopFilling(b)
		}
	}
	w.retire()
	took := time.Since(b.began) - b.blocked
	if w.slot.node.roundTrip > farAway && status.Took > 0 {
		took = min(took, status.Took)
	}
	if e.way == function && e.recycleRoom(w) <= 0 && w.idle() {
		w.dismiss()
	}
	if e.way == Filter {
		e.filterEnded(w, b, status, took, open)
	} else {
		e.recordsEnded(w, b, status, took)
	}
}

// filterEnded acts on a batch that succeeds or fails as a whole. early says that
// the command exited while the batch was still being filled.
func (e *engine) filterEnded(w *worker, b *batch, status protocol.Status, took time.Duration, early bool) {
	e.logBatch(b, w, status)
	if !e.succeeded(status) {
		e.fail(b, e.judge(w, status), causeOf(status))
	} else if failure := e.checkFilter(w, b, status, early); failure != nil {
		e.halt(b, failure)
	} else {
		e.sizer.observe(sample{b.records, e.weigh(status.CPU, took)})
		b.status = int(status.Exit)
		e.succeed(b, w)
	}
}

// recordsEnded acts on a batch whose records were run one after another. It falls
// into those that are done, those that failed, and those that were not tried.
func (e *engine) recordsEnded(w *worker, b *batch, status protocol.Status, took time.Duration) {
	failure, began := e.judge(w, status), b.began
	if done := b; status.Done > 0 {
		b = e.divide(done, status.Done)
		e.sizer.observe(sample{done.records, took})
		done.status = int(status.Exit)
		e.logBatch(done, w, protocol.Status{Outcome: protocol.Outcome{PID: status.PID}})
		e.succeed(done, w)
	}
	if failed := b; failed != nil && failure != nil {
		b, failed.began = e.divide(failed, max(status.Failed, 1)), began
		e.logBatch(failed, w, status)
		e.fail(failed, failure, causeOf(status))
	}
	if b != nil {
		e.requeue(b)
	}
}

// judge returns the Error that status stands for, if it is a failure.
func (e *engine) judge(w *worker, status protocol.Status) *Error {
	if e.succeeded(status) {
		return nil
	}
	failure := &Error{Status: int(status.Exit), What: status.Fault, Node: w.slot.node.name}
	switch {
	case status.Fault == "":
		failure.What = e.name + " " + protocol.Describe(int(status.Exit), int(status.Signal))
	case e.takesArguments():
		failure.What, failure.Reason = "no command could be run", status.Fault
	default:
		failure.What, failure.Reason = splitFault(status.Fault, e.spec.Command[0])
	}
	return failure
}

// checkFilter returns what is wrong with a batch whose filter reported success.
func (e *engine) checkFilter(w *worker, b *batch, status protocol.Status, open bool) *Error {
	if e.plan.ReadsAll && b.records > 0 && (open || status.Consumed < w.process.given) {
		return e.unreadInput(w)
	}
	return e.checkHeader(w)
}

func (e *engine) unreadInput(w *worker) *Error {
	return &Error{
		Status: StatusError, Node: w.slot.node.name,
		What: e.name + " exited without reading all of its input",
		Hint: "--each passes each record as an argument; --input reads a file",
	}
}

// succeed marks b, which w ran, as done.
func (e *engine) succeed(b *batch, w *worker) {
	took := time.Since(b.began)
	e.tally.Batches++
	e.tally.Busy += took
	e.tally.Slowest = max(e.tally.Slowest, took-b.blocked)
	w.slot.node.batches++
	w.slot.node.bytes += b.bytes
	if b.bytes > 0 {
		e.swell = (e.swell + 3*float64(b.produced)/float64(b.bytes)) / 4
	}
	e.proven = true
	e.finish(b)
}

// splitFault divides a worker's message at its first colon outside name.
func splitFault(fault, name string) (what, reason string) {
	from := 0
	if at := strings.Index(fault, name); at == 0 || at == 1 { // it may be quoted
		from = at + len(name)
	}
	what, reason, _ = strings.Cut(fault[from:], ": ")
	return fault[:from] + what, reason
}
