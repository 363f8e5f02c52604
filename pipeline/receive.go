package pipeline

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gomap/gomap/workerproc"
)

// Data implements workerproc.Receiver. It takes the lock itself.
func (w *worker) Data(r io.Reader, size int) error {
	e := w.e
	e.mu.Lock()
	spill, err := e.admit(w, size)
	probing, rule := w.probing(), e.header.rule
	e.mu.Unlock()
	if err == nil && !probing {
		size, err = w.stripper.strip(rule, r, size)
	}
	if err != nil {
		return err
	}

	var (
		s      span
		badCut error
	)
	switch {
	case size == 0:
	case w.replies == nil || probing:
		s.Piece = e.pool.Alloc(size)
		_, err = io.ReadFull(r, s.Bytes())
	default:
		if err = w.replies.readFull(r, size); err == nil {
			s, badCut = w.replies.cut(false)
		}
	}
	if err != nil {
		s.Release()
		return err
	}
	e.do(func() {
		e.noteHeader(w)
		e.takeOutput(w, s, spill)
		if badCut != nil {
			e.stop(e.brokenReply(w, badCut))
		}
	})
	return nil
}

func (e *engine) brokenReply(w *worker, why error) *Error {
	return w.blame(fmt.Errorf("a reply of %s is broken, so the output cannot be trusted: %w", e.name, why))
}

// takeOutput adds s to the results of the batches of w.
func (e *engine) takeOutput(w *worker, s span, spill bool) {
	switch {
	case s.Len() == 0, w.abandoned:
		s.Release()
	case e.loose && !w.probing():
		e.takeLoose(w, s)
	case e.way == Persistent && !w.probing():
		e.takeReplies(w, s, spill)
	case len(w.batches) == 0: // of a primed command that got no batch
		s.Release()
	default:
		e.addOutput(w.batches[0], s, spill)
	}
}

func (e *engine) addOutput(b *batch, s span, spill bool) {
	if e.afterCutoff(b) {
		s.Release()
		return
	}
	if spill {
		e.spill(&s)
	}
	b.output = append(b.output, s)
	b.held += int64(s.Len())
	b.produced += int64(s.Len())
	e.held += inMemory(s)
}

func inMemory(s span) int64 { return int64(len(s.Bytes())) }

// dropOutput discards the result of a try that does not count.
func (e *engine) dropOutput(b *batch) {
	for _, s := range b.output {
		e.held -= inMemory(s)
	}
	b.dropOutput()
}

// Consumed implements workerproc.Receiver. It takes the lock itself.
func (w *worker) Consumed(n int64) {
	w.e.do(func() {
		if w.abandoned {
			return
		}
		now := time.Now()
		if w.e.way == Persistent {
			w.e.noteReading(w, n, now)
		}
		w.process.consumed, w.heard, w.quiet = n, now, 0
	})
}

// End implements workerproc.Receiver. It takes the lock itself.
func (w *worker) End(status workerproc.Status) (err error) {
	e := w.e
	var (
		last   span
		broken error
	)
	if w.replies != nil {
		if e.succeeded(status) {
			last, broken = w.replies.cut(true)
		}
		w.replies.reset()
	}
	e.do(func() {
		if _, err = e.admit(w, 0); err != nil {
			last.Release()
			return
		}
		e.tally.Starts += int64(status.Starts)
		if status.Detached && e.succeeded(status) {
			e.notice(e.name + " left a background process holding its output; it was idle, so gomap went on without it")
		}
		switch {
		case w.probing():
			e.probeEnded(w, status)
		case e.way == Persistent:
			e.processEnded(w, status, last)
			if broken != nil && !e.over {
				e.stop(e.brokenReply(w, broken))
			}
		case len(w.batches) == 0:
			w.process = process{}
		default:
			e.batchEnded(w, status)
		}
		if w.endedEarly == nil {
			w.stripper = stripper{}
		}
	})
	return err
}

// succeeded reports whether status is that of a success. It needs no lock.
func (p *plan) succeeded(status workerproc.Status) bool {
	return status.Fault == "" && (status.Exit == 0 || slices.Contains(p.okExit, int(status.Exit)))
}

// batchEnded acts on the status of the oldest batch of w.
func (e *engine) batchEnded(w *worker, status workerproc.Status) {
	b, ok := w.batches[0], e.succeeded(status)
	open := b == e.filling
	if open && !e.automatic() && (ok || e.narrows) {
		w.endedEarly = &status // the batch still takes its records, so that the next starts where it should
		return
	}
	if open {
		w.closeInput()
		e.opening = nil
		if e.whole && ok {
			e.eof, e.finished = true, true
			e.backlog.clear()
		}
		if ok || e.automatic() && !e.whole {
			e.filling = nil
		}
	}
	w.retire()
	took := time.Since(b.began) - b.blocked
	if e.way == function && e.recycleRoom(w) <= 0 && w.idle() {
		w.dismiss()
	}
	failure := e.judge(w, status)
	if ok && e.way == Filter {
		if failure = e.checkFilter(w, b, status, open); failure != nil {
			e.logBatch(b, w, status)
			e.halt(b, failure)
			return
		}
	}

	var failed, rest *batch
	switch {
	case e.way == Filter && !ok:
		b, failed = nil, b
	case e.way == Filter:
	case status.Done == 0:
		b, failed, rest = nil, b, e.divide(b, max(status.Failed, 1))
	default:
		if rest = e.divide(b, status.Done); !ok && rest != nil {
			failed, rest = rest, e.divide(rest, status.Failed)
			failed.began = b.began
		}
	}
	if b != nil {
		e.sizer.observe(sample{b.records, took})
		e.widenIfIdle(status.CPU, took)
		e.matched = e.matched || e.noMatch == 0 || int(status.Exit) != e.noMatch
		if !ok {
			e.logBatch(b, w, workerproc.Status{})
		} else {
			e.logBatch(b, w, status)
		}
		e.succeed(b, w)
	}
	if rest != nil {
		e.requeue(rest)
	}
	if failed != nil {
		e.logBatch(failed, w, status)
		e.fail(failed, failure, commandFailed)
	}
}

// judge returns the Error that status stands for, if it is a failure.
func (e *engine) judge(w *worker, status workerproc.Status) *Error {
	if e.succeeded(status) {
		return nil
	}
	failure := &Error{Status: int(status.Exit), What: status.Fault, Node: w.slot.node.name}
	switch {
	case status.Fault == "":
		failure.What = e.name + " " + workerproc.Describe(int(status.Exit), int(status.Signal))
	case e.way != function:
		failure.What = "no command could be run: " + status.Fault
	}
	return failure
}

// checkFilter returns what is wrong with a batch whose filter reported success.
func (e *engine) checkFilter(w *worker, b *batch, status workerproc.Status, open bool) *Error {
	if e.automatic() && !e.whole && b.records > 0 && (open || status.Consumed < int64(len(e.inputHeader))+b.bytes) {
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
