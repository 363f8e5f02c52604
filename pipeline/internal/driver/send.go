package driver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/driver/store"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A sender is the direction of a link that goes to the worker.
type sender struct {
	*worker
	outbox  []message
	unsent  int64 // bytes in it
	hasMail sync.Cond

	headerDue bool         // to the newest command
	loans     buffer.Loans // to it
	header    []byte       // that it has had
	headers   []int64      // the bytes of header that each command has had, until it ends
}

// A message is something for the sending goroutine to do. A Feed has a piece.
type message struct {
	kind  effect.Kind
	begin protocol.Begin
	piece buffer.Piece
}

func (s *sender) apply(e *effect.Effect) error {
	switch e.Kind {
	case effect.Feed, effect.Refeed:
		return s.feed(e)
	case effect.Open:
		s.headerDue, s.header, s.headers = true, nil, append(s.headers, 0)
		s.loans.Restart(0)
		s.d.exam.tap(&s.in)
	case effect.Close:
		s.in.tap.CloseInput()
		s.giveHeader(s.d.command.Split.Prefix)
	}
	s.post(message{kind: e.Kind, begin: protocol.Begin{Number: e.N, Watch: e.Flag}})
	return nil
}

// feed posts the records of a batch.
func (s *sender) feed(e *effect.Effect) (err error) {
	d, b := s.d, s.d.store.Batch(e.Batch.ID)
	switch prefix := d.command.Split.Prefix; {
	case b.Section != nil && (b.Leads || len(prefix) > 0):
		s.giveHeader(b.Section.Header)
	case b.Section == nil && e.Batch.Before.Bytes == 0:
		s.giveHeader(d.command.Header)
	case s.headerDue:
		s.giveHeader(d.command.opening(b))
	}
	if r := b.Routed; r != nil {
		s.post(message{kind: effect.Feed, piece: r.Shares[e.Slot]})
		if r.Shares[e.Slot] = (buffer.Piece{}); d.store.Keyless >= store.Misspelt {
			d.store.Keyless = -1
			d.running.Go(func() {
				d.notice(fmt.Sprintf("none of the first %d records has a value for %v %s, so one worker gets them all", store.Misspelt, option.Key, failure.Name(d.command.Key)))
			})
		}
		return nil
	}
	if e.Kind == effect.Refeed {
		b.Fed = 0
	}
	for read := int(e.N); b.Fed < len(b.Input.Spans); b.Fed++ {
		part := &b.Input.Spans[b.Fed]
		if read < part.Len() {
			s.post(message{kind: effect.Feed, piece: part.Slice(max(read, 0), part.Len())})
		}
		read -= part.Len()
		err = cmp.Or(err, d.store.Spill(part, e.Spill))
	}
	if !e.Flag {
		b.DropFed()
	}
	return err
}

// giveHeader posts header, unless the newest command has had one.
func (s *sender) giveHeader(header []byte) {
	if s.headerDue && len(header) > 0 && len(s.headers) > 0 {
		s.header, s.headers[len(s.headers)-1] = header, int64(len(header))
		s.post(message{kind: effect.Feed, piece: buffer.Static(header)})
	}
	s.headerDue = false
}

// resume goes on with a command that has read so many bytes, and whose worker has dropped the rest.
func (s *sender) resume(consumed int64) {
	s.drop()
	s.loans.Restart(consumed)
	s.post(message{kind: effect.Reclaim})
	if consumed < int64(len(s.header)) {
		s.post(message{kind: effect.Feed, piece: buffer.Static(s.header[consumed:])})
	}
}

// repay takes the bytes that the oldest command has read.
func (s *sender) repay(consumed int64) {
	if len(s.headers) == 1 { // it is the newest too
		s.loans.Repay(consumed)
	}
}

func (s *sender) post(m message) {
	if s.d.command.Repays {
		m.piece = s.loans.Add(m.piece)
	}
	s.outbox = append(s.outbox, m)
	s.unsent += int64(m.piece.Len())
	s.in.tap.Given(m.piece.Len())
	s.hasMail.Signal()
}

// drop discards what has not been sent.
func (s *sender) drop() {
	for _, m := range s.outbox {
		s.unsent -= int64(m.piece.Len())
		m.piece.Release()
	}
	s.outbox = nil
}

// run is the goroutine that empties the outbox. If the link breaks, the receiving
// goroutine finds out why.
func (s *sender) run(link *protocol.Link, about hooks.Event) {
	var env []string // from the hooks, for the next command
	for {
		m, more, ok := s.next()
		if !ok {
			return
		}
		var err error
		switch m.kind {
		case effect.Hook:
			batchEvent := about
			err = s.d.Hooks.Run(s.d.ctx, hooks.BeforeBatch, &batchEvent)
			env = slices.DeleteFunc(slices.Clone(batchEvent.Env), func(pair string) bool { return slices.Contains(about.Env, pair) })
			s.d.noteHook(env)
		case effect.Open:
			m.begin.Env = env
			link.Begin(m.begin)
		case effect.Feed:
			err = link.Data(m.piece)
		case effect.Reclaim:
			link.Resume()
		case effect.Close:
			link.End()
		case effect.Dismiss:
			link.Stop()
		}
		if err == nil && !more {
			err = link.Flush()
		}
		if m.piece.Release(); !s.sent(m, err) {
			return
		}
	}
}

// next waits for a message, and reports whether another is ready to go with it. It
// takes the lock itself.
func (s *sender) next() (m message, more, ok bool) {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	for len(s.outbox) == 0 && !s.abandoned {
		s.hasMail.Wait()
	}
	if s.abandoned {
		return m, false, false
	}
	m, s.outbox[0] = s.outbox[0], message{}
	s.outbox = s.outbox[1:]
	return m, len(s.outbox) > 0 && s.outbox[0].kind != effect.Hook, true
}

// sent reports what became of m, and whether to go on. It takes the lock itself.
func (s *sender) sent(m message, err error) bool {
	if err == nil && m.kind != effect.Feed && m.kind != effect.Hook {
		return true
	}
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	_, unreadable := errors.AsType[*buffer.ReadError](err)
	switch s.unsent -= int64(m.piece.Len()); {
	case s.abandoned:
	case err == nil && m.kind == effect.Hook:
		s.step(event.Event{Kind: event.Hooked})
	case err == nil:
		s.step(event.Event{Kind: event.Sent, N: s.unsent})
	case m.kind == effect.Hook, unreadable:
		s.d.stop(s.slot.blame(err))
	default:
		s.signal(syscall.SIGKILL)
	}
	return err == nil
}
