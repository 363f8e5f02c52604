package driver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"syscall"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

// ErrTooMuch means that a batch beside the run printed more than was allowed.
var ErrTooMuch = errors.New("too much output")

// A spare is a worker in no slot. It has the environment of the first, and no hooks.
type spare struct {
	proc    supervise.Process
	link    *protocol.Link
	batches int64
}

// Beside runs one batch beside the run, for real or as a trial, and returns its result.
func (x *Exam) Beside(ctx context.Context, trial bool, input []byte, maxOutput int64) (_ []byte, _ protocol.Status, err error) {
	d, first := x.d, x.d.slots[0]
	about := first.event(d)
	d.mu.Lock()
	if first.env != nil {
		about.Env = first.env
	}
	begin := protocol.Begin{Trial: trial, Env: x.batchEnv}
	d.mu.Unlock()
	if x.spare == nil {
		proc, err := first.node.host.Spawn(about.Env)
		if err != nil {
			return nil, protocol.Status{}, err
		}
		x.spare = &spare{proc: proc}
	}
	s, r := x.spare, sideResult{room: maxOutput}
	defer context.AfterFunc(ctx, func() { s.proc.Signal(syscall.SIGTERM) })()
	if s.link == nil {
		s.link, err = first.greet(d, s.proc, about, nil)
	}
	if err == nil {
		s.batches++
		begin.Number = s.batches
		err = s.exchange(begin, input, &r)
	}
	if err != nil {
		x.dismissSpare()
	}
	return r.output.Bytes(), r.status, err
}

// exchange sends a batch, and receives its result.
func (s *spare) exchange(begin protocol.Begin, input []byte, r *sideResult) error {
	sent := make(chan struct{})
	defer func() { <-sent }()
	go func() { // if the link breaks, Receive finds out
		defer close(sent)
		s.link.Begin(begin)
		_ = s.link.Data(buffer.Static(input))
		s.link.End()
		_ = s.link.Flush()
	}()
	err := s.link.Receive(r)
	if errors.Is(err, errReceived) {
		return nil
	}
	s.proc.Signal(syscall.SIGTERM)
	return err
}

// dismissSpare ends the spare worker, if there is one, once it has cleaned up.
func (x *Exam) dismissSpare() {
	if s := x.spare; s != nil {
		x.spare = nil
		s.proc.Signal(syscall.SIGTERM)
		s.proc.Wait()
	}
}

// errReceived ends a Receive after one result.
var errReceived = errors.New("the result has ended")

// A sideResult is the protocol.Receiver of a spare.
type sideResult struct {
	output bytes.Buffer
	room   int64
	status protocol.Status
}

func (r *sideResult) Data(from buffer.Splicer, size int) error {
	if r.room -= int64(size); r.room < 0 {
		return ErrTooMuch
	}
	_, err := io.CopyN(&r.output, from, int64(size))
	return err
}

func (r *sideResult) End(status protocol.Status) error {
	r.status = status
	return errReceived
}

func (*sideResult) Consumed(int64)         {}
func (*sideResult) Notice(protocol.Notice) {}
