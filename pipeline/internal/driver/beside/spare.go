// Package beside has the means to examine a command beside its run: a spare worker, and a
// tap on the first process.
package beside

import (
	"bytes"
	"errors"
	"io"
	"syscall"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

// ErrTooMuch means that a batch beside the run printed more than was allowed.
var ErrTooMuch = errors.New("too much output")

// A Spare is a worker in no slot. It has the environment of the first, and no hooks.
type Spare struct {
	Proc    supervise.Process
	Link    *protocol.Link
	Batches int64
}

// Exchange sends a batch, and receives its result.
func (s *Spare) Exchange(begin protocol.Begin, input []byte, r *Result) error {
	sent := make(chan struct{})
	defer func() { <-sent }()
	go func() { // if the link breaks, Receive finds out
		defer close(sent)
		s.Link.Begin(begin)
		_ = s.Link.Data(buffer.Static(input))
		s.Link.End()
		_ = s.Link.Flush()
	}()
	err := s.Link.Receive(r)
	if errors.Is(err, errReceived) {
		return nil
	}
	s.Proc.Signal(syscall.SIGTERM)
	return err
}

// errReceived ends a Receive after one result.
var errReceived = errors.New("the result has ended")

// A Result is the protocol.Receiver of a spare.
type Result struct {
	Output bytes.Buffer
	Room   int64
	Status protocol.Status
}

// Data implements protocol.Receiver.
func (r *Result) Data(from buffer.Splicer, size int) error {
	if r.Room -= int64(size); r.Room < 0 {
		return ErrTooMuch
	}
	_, err := io.CopyN(&r.Output, from, int64(size))
	return err
}

// End implements protocol.Receiver.
func (r *Result) End(status protocol.Status) error {
	r.Status = status
	return errReceived
}

// Consumed implements protocol.Receiver.
func (*Result) Consumed(int64) {}

// Unread implements protocol.Receiver.
func (*Result) Unread(int64) {}

// Notice implements protocol.Receiver.
func (*Result) Notice(protocol.Notice) {}
