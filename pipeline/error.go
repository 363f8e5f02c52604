package pipeline

import "github.com/gomap/gomap/pipeline/internal/failure"

// Exit statuses that are gomap's and not a command's.
const (
	StatusSomeFailed = failure.StatusSomeFailed // the run kept going, and some records failed
	StatusTimeout    = failure.StatusTimeout
	StatusError      = failure.StatusError // usage, input, output, a hook, a lost worker, a broken reply
	StatusCannotRun  = failure.StatusCannotRun
	StatusNotFound   = failure.StatusNotFound
)

// The ends of a run that a shell would not comment on.
var (
	// ErrNoMatch means that a grep matched nothing in any batch.
	ErrNoMatch = failure.ErrNoMatch
	// ErrReaderLeft means that the output is a pipe that nobody reads any more.
	ErrReaderLeft = failure.ErrReaderLeft
)

// ErrUnread is the cause of the failure of a filter that left input unread.
var ErrUnread = failure.ErrUnread

// A Signal that is the cause of a cancelled context is relayed to the commands
// in place of TERM, and is then the run's error. Convert a [syscall.Signal] to it.
type Signal = failure.Signal

// An Error is a failure of a command, a function or a worker. It has the exit
// Status; What happened, Where in the input, for what Reason and on which Node; a
// Hint at the way out; and the number of Records, and of those before them (Record).
type Error = failure.Error

// ExitStatus returns the status that a process should exit with after err.
func ExitStatus(err error) int { return failure.ExitStatus(err) }
