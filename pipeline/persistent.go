package pipeline

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// runOnNothing starts the command for an input that has no records.
func (e *engine) runOnNothing(now time.Time) bool {
	s := e.slotFor(nil, now)
	if s == nil || e.header.probing {
		return false
	}
	e.ranOnNothing = true
	e.workerIn(s).begin(protocol.Begin{})
	return true
}

// takeReplies gives each of the replies in s to the batch that it answers.
func (e *engine) takeReplies(w *worker, s span.Span, spill bool) {
	p := &w.process
	if p.replies == 0 && p.open && s.Records <= 2 && (p.records <= 3 || s.Len() < 1024) && !e.pace.doubted {
		e.pace.flushes = true
	}
	p.replies += int64(s.Records)
	e.pace.answers, w.heard, w.quiet = true, time.Now(), 0
	for s.Len() > 0 {
		if len(w.batches) == 0 {
			s.Release()
			e.stop(e.miscount(w))
			return
		}
		b, replies := w.batches[0], s
		if s = (span.Span{}); int64(replies.Records) > b.owed {
			replies, s = replies.Split(e.replyFormat.Prefix(replies.Bytes(), int(b.owed), math.MaxInt))
		}
		if e.keepsInput {
			p.lastReply = e.lastOf(replies)
		}
		e.addOutput(b, replies, spill)
		if b.owed -= int64(replies.Records); b.owed > 0 {
			continue
		}
		if w.retire(); b.doubt != nil {
			b.doubt.echoed = b.doubt.lastReply == p.lastReply
		}
		if took := w.heard.Sub(b.began) - b.blocked; e.pace.flushes && (p.consumed > 0 || p.replies > b.records) {
			e.sizer.observe(sample{b.records, took})
			e.pace.longest = max(e.pace.longest, took)
		}
		e.logBatch(b, w, protocol.Status{})
		e.succeed(b, w)
	}
}

func (e *engine) miscount(w *worker) *Error {
	hint := "without -p a command may print any number of lines; or end each reply with a --sentinel"
	if e.sentinel != nil {
		hint = fmt.Sprintf("each reply must end with the line %q", *e.sentinel)
	}
	if len(e.inputHeader) > 0 && w.process.replies > w.process.records {
		hint += "; --output-header N declares a header"
	}
	replies := fmt.Sprintf("%d replies", w.process.replies)
	if w.process.replies == 1 {
		replies = "1 reply"
	}
	return &Error{
		Status: StatusError, Node: w.slot.node.name, Hint: hint, Err: failure.ErrUntrusted,
		What: fmt.Sprintf("%s gave %s to %s, so %v", e.name, replies, failure.Count(w.process.records, "record"), failure.ErrUntrusted),
	}
}

// processEnded acts on the exit of a persistent command. last is what it printed
// that only the end of its output made whole.
func (e *engine) processEnded(w *worker, status protocol.Status, last span.Span) {
	early := w.process.open
	if early {
		w.closeInput()
	}
	// A reply without its delimiter would run into the next, unless it is the last.
	unterminated := !bytes.HasSuffix(last.Bytes(), e.replyFormat.Delimiter())
	if unterminated && !e.loose && len(w.batches) > 0 && !e.isLast(w.batches[len(w.batches)-1]) {
		last.Release()
		last = span.Span{}
	}
	if unterminated && e.loose && last.Len() > 0 && len(e.slots) > 1 { // where none is the last
		ended := e.pool.Adopt(slices.Concat(last.Bytes(), e.replyFormat.Delimiter()))
		last.Release()
		last.Piece = ended
	}
	e.takeOutput(w, last, false)

	failure := e.judge(w, status)
	killed := syscall.Signal(status.Signal) == syscall.SIGKILL || syscall.Signal(status.Signal) == syscall.SIGTERM
	switch {
	case e.over:
	case failure != nil && len(w.batches) > 0:
		e.logBatch(w.batches[0], w, status)
		w.process.consumed = status.Consumed
		if p := w.process; !early && status.Signal == 0 && p.consumed == p.given && p.replies > 0 {
			w.batches[len(w.batches)-1].doubt = &doubt{miscount: e.miscount(w), lastReply: p.lastReply, failures: e.tally.Failures}
		}
		e.failProcess(w, failure, causeOf(status))
	case failure != nil:
		if !e.loose {
			failure.What += " after its last reply"
		}
		if !killed || !e.absorbIdleDeath(w) {
			e.halt(e.newBatch(), failure)
		}
	case len(w.batches) > 0:
		e.stop(e.miscount(w))
	case e.keyOf != nil && (early || status.Consumed < w.process.given):
		e.halt(e.newBatch(), e.unreadInput(w))
	default:
		if failure := e.checkHeader(w); failure != nil {
			e.stop(failure)
		}
		if e.offered == 0 {
			e.finish(e.newBatch()) // for the header to be delivered with
		}
		e.statuses = e.statuses.Add(int(status.Exit))
	}
	w.process = process{}
}

// isLast reports whether b holds the last record of the input.
func (e *engine) isLast(b *batch) bool {
	if b.parent != nil {
		route := b.parent.weave.route
		return b.parent.weave.parts[route[len(route)-1]] == b && e.isLast(b.parent)
	}
	return e.eof && e.backlog.Records == 0 && b.offset+b.bytes == e.dealt.bytes
}
