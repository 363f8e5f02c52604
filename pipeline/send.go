package pipeline

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A message is something for a worker's sending goroutine to do.
type message struct {
	kind  messageKind
	begin protocol.Begin
	piece buffer.Piece
}

type messageKind int

const (
	hookMessage messageKind = iota // run the before-batch hooks
	beginMessage
	dataMessage
	endMessage
	stopMessage
)

func (w *worker) post(m message) {
	w.outbox = append(w.outbox, m)
	w.unsent += int64(m.piece.Len())
	w.hasMail.Signal()
}

// announce has the hooks run before b is sent.
func (w *worker) announce(b *batch) {
	if !b.probe && w.e.Hooks.Has(hooks.BeforeBatch) {
		w.post(message{kind: hookMessage})
	}
}

// begin opens a batch on the link. Every process gets the input's header.
func (w *worker) begin(begin protocol.Begin) {
	w.process = process{open: true}
	w.post(message{kind: beginMessage, begin: begin})
	if w.e.streams() && len(w.e.inputHeader) > 0 && w.e.plan.RepeatsHeader {
		w.feed(buffer.Static(w.e.inputHeader))
	}
}

// feed sends piece, and then releases it.
func (w *worker) feed(piece buffer.Piece) {
	w.process.given += int64(piece.Len())
	w.post(message{kind: dataMessage, piece: piece})
}

// closeInput ends the batch that is open on the link.
func (w *worker) closeInput() {
	p := &w.process
	p.open, p.closing, p.primed = false, w.e.way == Persistent || p.primed, false
	w.post(message{kind: endMessage})
}

// dropMail discards what has not been sent.
func (w *worker) dropMail() {
	for _, m := range w.outbox {
		m.piece.Release()
	}
	w.outbox, w.unsent = nil, 0
}

// send is the goroutine that empties the outbox. If the link breaks, the
// receiving goroutine finds out why.
func (w *worker) send(link *protocol.Link, event hooks.Event) {
	var env []string // from the hooks, for the next process
	for {
		m, more, ok := w.nextMessage()
		if !ok {
			return
		}
		var err error
		switch m.kind {
		case hookMessage:
			batchEvent := event
			w.e.do(func() { w.inHook = len(w.batches) == 1 })
			err = w.e.Hooks.Run(w.e.ctx, hooks.BeforeBatch, &batchEvent)
			env = slices.DeleteFunc(slices.Clone(batchEvent.Env), func(pair string) bool { return slices.Contains(event.Env, pair) })
		case beginMessage:
			m.begin.Env = env
			link.Begin(m.begin)
		case dataMessage:
			err = link.Data(m.piece)
		case endMessage:
			link.End()
		case stopMessage:
			link.Stop()
		}
		if err == nil && !more {
			err = link.Flush()
		}
		m.piece.Release()
		if m.kind == dataMessage || m.kind == hookMessage || err != nil {
			w.e.do(func() { w.sent(m, err) })
		}
		if err != nil {
			return
		}
	}
}

// nextMessage waits for a message, and reports whether another is ready to go
// with it. It takes the lock itself.
func (w *worker) nextMessage() (m message, more, ok bool) {
	w.e.mu.Lock()
	defer w.e.mu.Unlock()
	for len(w.outbox) == 0 && !w.abandoned {
		w.hasMail.Wait()
	}
	if w.abandoned {
		return m, false, false
	}
	m, w.outbox[0] = w.outbox[0], message{}
	w.outbox = w.outbox[1:]
	return m, len(w.outbox) > 0 && w.outbox[0].kind != hookMessage, true
}

func (w *worker) sent(m message, err error) {
	w.unsent -= int64(m.piece.Len())
	if w.inHook && len(w.batches) > 0 {
		w.batches[0].began = time.Now()
	}
	w.inHook = false
	_, unreadable := errors.AsType[*buffer.ReadError](err)
	switch {
	case err == nil || w.abandoned:
	case m.kind == hookMessage, unreadable:
		w.e.stop(w.blame(err))
	default:
		w.signal(syscall.SIGKILL)
	}
}
