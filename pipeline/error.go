package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/gomap/gomap/workerproc"
)

// Exit statuses that are gomap's and not a command's.
const (
	StatusSomeFailed = 123 // the run kept going, and some records failed
	StatusTimeout    = workerproc.StatusTimeout
	StatusError      = workerproc.StatusError // usage, input, output, a hook, a lost worker, a broken reply
	StatusCannotRun  = workerproc.StatusCannotRun
	StatusNotFound   = workerproc.StatusNotFound
)

// The ends of a run that a shell would not comment on.
var (
	// ErrNoMatch means that a grep matched nothing in any batch.
	ErrNoMatch = errors.New("nothing matched")
	// ErrReaderLeft means that the output is a pipe that nobody reads any more.
	ErrReaderLeft = errors.New("the reader of the output left")
)

// A Signal that is the cause of a cancelled context is relayed to the commands
// in place of TERM, and is then the run's error.
type Signal syscall.Signal

func (s Signal) Error() string { return syscall.Signal(s).String() }

// An Error is a failure of a command, a function or a worker.
type Error struct {
	// Status is the command's own, 128 plus its signal, or a Status constant.
	Status int
	// What says what happened, and Where to which records, if to any.
	What, Where string
	// Hint is the way out, if there is one.
	Hint string
	// Node is where it happened, if not on this machine.
	Node string
	// Record counts the records before the first of Where, and Records those in
	// it. Both are exact for Go functions.
	Record, Records int64

	err error
}

func (e *Error) Error() string {
	text, reason, explained := strings.Cut(e.What, ": ")
	if e.Where == "" {
		text = e.What
	} else if text += " on " + e.Where; explained {
		text += ": " + reason
	}
	if e.Node != "" {
		text = "node " + e.Node + ": " + text
	}
	if e.Hint != "" {
		text += " (" + e.Hint + ")"
	}
	return text
}

// asError gives err the status that it calls for.
func asError(err error) *Error {
	failure := &Error{Status: StatusError, What: err.Error(), err: err}
	if fault, ok := errors.AsType[*workerproc.Fault](err); ok {
		failure.Status = fault.Status
	}
	return failure
}

// Unwrap returns the error of a hook that ran in this process, if that is the cause.
func (e *Error) Unwrap() error { return e.err }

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

// count returns "1 record" or "2 records".
func count[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// cannot returns the error of a failure to read or write the named file. It drops
// the operation and the path from err, since it says them better.
func cannot(verb, name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, name, err)
}
