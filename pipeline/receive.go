package pipeline

import (
	"fmt"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// Data implements protocol.Receiver. It takes the lock itself.
func (w *worker) Data(r buffer.Splicer, size int) error {
	e := w.e
	e.mu.Lock()
	spill, err := e.admit(w, size)
	probing, rule := w.probing(), e.header.rule
	if w.replies == nil && e.replyFormat != nil {
		w.replies = span.NewCutter(e.pool, e.replyFormat, int(e.MaxRecord), span.Position{})
	}
	e.mu.Unlock()
	if err == nil && !probing {
		size, err = w.stripper.strip(rule, r, size)
	}
	if err != nil {
		return err
	}

	var (
		s      span.Span
		badCut error
	)
	switch {
	case size == 0:
	case probing, spill && w.replies == nil:
		s.Piece, err = e.pool.Read(r, size)
	case w.replies == nil:
		s.Piece, err = e.pool.Park(r, size)
	default:
		if err = w.replies.ReadFull(r, size); err == nil {
			s, badCut = w.replies.Cut(false)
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
	return w.blame(fmt.Errorf("a reply of %s is broken, so %w: %w", e.name, failure.ErrUntrusted, why))
}

// takeOutput adds s to the results of the batches of w.
func (e *engine) takeOutput(w *worker, s span.Span, spill bool) {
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

func (e *engine) addOutput(b *batch, s span.Span, spill bool) {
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
	e.held += s.Footprint()
}

// dropOutput discards the result of a try that does not count.
func (e *engine) dropOutput(b *batch) {
	for _, s := range b.output {
		e.held -= s.Footprint()
	}
	b.dropOutput()
}

// Consumed implements protocol.Receiver. It takes the lock itself.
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

// Notice implements protocol.Receiver. It takes the lock itself.
func (w *worker) Notice(n protocol.Notice) { w.e.do(func() { w.e.notice(n.Text(w.e.name)) }) }

// End implements protocol.Receiver. It takes the lock itself.
func (w *worker) End(status protocol.Status) (err error) {
	e := w.e
	var (
		last   span.Span
		broken error
	)
	if w.replies != nil {
		if e.succeeded(status) {
			last, broken = w.replies.Cut(true)
		}
		w.replies.Reset()
	}
	e.do(func() {
		if _, err = e.admit(w, 0); err != nil {
			last.Release()
			return
		}
		e.tally.Starts += int64(status.Starts)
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
