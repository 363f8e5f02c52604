// Package failure holds the errors of a run, and the words that they share.
package failure

import (
	"context"
	"errors"
	"syscall"

	"github.com/gomap/gomap/workerproc/protocol"
)

// Exit statuses that are gomap's and not a command's.
const (
	StatusSomeFailed = 123 // the run kept going, and some records failed
	StatusTimeout    = protocol.StatusTimeout
	StatusError      = protocol.StatusError // usage, input, output, a hook, a lost worker, a broken reply
	StatusCannotRun  = protocol.StatusCannotRun
	StatusNotFound   = protocol.StatusNotFound
)

// The ends of a run that a shell would not comment on.
var (
	// ErrNoMatch means that a grep matched nothing in any batch.
	ErrNoMatch = errors.New("nothing matched")
	// ErrReaderLeft means that the output is a pipe that nobody reads any more.
	ErrReaderLeft = errors.New("the reader of the output left")
)

// ErrUnread is the cause of the failure of a filter that left input unread.
var ErrUnread = errors.New("some input was not read")

// The errors that the parts of a run pass each other.
var (
	// ErrOver tells a producer that the run needs no more input.
	ErrOver = errors.New("the run is over")
	// ErrUntrusted means that replies may have gone to the wrong records.
	ErrUntrusted = errors.New("the output cannot be trusted")
)

// A Signal that is the cause of a cancelled context is relayed to the commands
// in place of TERM, and is then the run's error.
type Signal syscall.Signal

func (s Signal) Error() string { return syscall.Signal(s).String() }

// Hidden is the cause of the failure of a stage, in a script that alone would say nothing of
// it. It is the status of the rest.
type Hidden int

func (Hidden) Error() string { return "the script hides the failure" }

// An Error is a failure of a command, a function or a worker.
type Error struct {
	// Status is the command's own, 128 plus its signal, or a Status constant.
	Status int
	// What says what happened, Where to which records, if to any, and Reason why,
	// if that is known.
	What, Where, Reason string
	// Hint is the way out, if there is one.
	Hint string
	// Node is where it happened, if not on this machine.
	Node string
	// Record counts the records before the first of Where, and Records those in
	// it. Both are exact for Go functions.
	Record, Records int64
	// Err is the cause, if that is an error of this process, such as a hook's.
	Err error
}

func (e *Error) Error() string {
	text := e.What
	if e.Where != "" {
		text += " on " + e.Where
	}
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	if e.Node != "" {
		text = "node " + e.Node + ": " + text
	}
	if e.Hint != "" {
		text += " (" + e.Hint + ")"
	}
	return text
}

// From gives err the status that it calls for.
func From(err error) *Error {
	failure := &Error{Status: StatusError, What: err.Error(), Err: err}
	if fault, ok := errors.AsType[*protocol.Fault](err); ok {
		failure.Status = fault.Status
	}
	return failure
}

// Unwrap returns e.Err.
func (e *Error) Unwrap() error { return e.Err }

// ExitStatus returns the status that a process should exit with after err.
func ExitStatus(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	if sig, ok := errors.AsType[Signal](err); ok {
		return 128 + int(sig)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrNoMatch):
		return 1
	case errors.Is(err, ErrReaderLeft):
		return 128 + int(syscall.SIGPIPE)
	case errors.Is(err, context.DeadlineExceeded):
		return StatusTimeout
	}
	return StatusError
}
