// Package protocol is what a coordinator and a worker say to each other. The
// coordinator holds a [Link]; the worker reads [Batches] and writes [Results].
//
//	coordinator:  Hello    Begin (Data|Range)* End                     Stop
//	worker:          Ready       (Data|Consumed|Notice)* End              Stop
//
// A result may end before its batch does. A link that closes without the echo of
// the stop is a dead worker.
//
// A filter's worker may be asked, outside its link, to give back what its command has not
// read. It sends Unread, and drops all frames up to the echo of that. The batch goes on from there.
package protocol

import (
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/option"
)

// Version is the version of the protocol. Both ends must have the same.
const Version = 3

// Ready answers a [Spec].
type Ready struct {
	Version int
	PID     int
	Env     Strings // that of the Spec, with what the hooks added
	Fault   *Fault  `json:",omitempty"` // why the worker cannot work
}

// Begin opens a batch.
type Begin struct {
	Number int64    // of the first command, for {#}
	Watch  bool     // report how much the command has read
	Trial  bool     // the batch is a trial.Request for the filter, and its result a trial.Result
	Env    []string // NAME=value, for this batch's commands
}

// A Notice is something that the user should know while a batch goes on.
type Notice byte

// The notices.
const (
	OutputHeld Notice = iota // the command has exited, but its stdout is still open
	CannotFork               // the command waits for room to start
)

// Text words the notice for the command of the given name.
func (n Notice) Text(command string) string {
	if n == OutputHeld {
		return fmt.Sprintf("%s left a background process holding its output; waiting for it (redirect its stdout and stderr, or set %s)", command, option.Timeout)
	}
	return fmt.Sprintf("the machine is short of processes, so %s waits a while to start (fewer %s need less)", command, option.Workers)
}

// Status closes a result.
type Status struct {
	Outcome
	Notes string // see Spec.Watched
	Fault string // the command could not run, or the function failed
}

// Outcome is the part of a Status that has a fixed size.
type Outcome struct {
	Exit     int32 // the command's status, or 128 + Signal
	Signal   int32
	PID      int32 // of the last command
	Starts   int32
	Consumed int64         // bytes that a filter read
	Took     time.Duration // from the start of the last command to its exit
	CPU      time.Duration // of the last command, and of the children it waited for
	Memory   int64         // the most bytes that one of those had resident

	// Arguments and functions take records one after another. Done of them
	// succeeded, the next Failed failed, and any others were not tried.
	Done, Failed int64

	NUL       bool // the batch held one; see Spec.NULFault
	Blameless bool // the fault is the machine's, and not the records'
}

// Describe says how a process with the given status ended: "exited 3".
func Describe(status, signal int) string {
	if signal != 0 {
		return fmt.Sprintf("was killed by %s", unix.SignalName(syscall.Signal(signal)))
	}
	return fmt.Sprintf("exited %d", status)
}
