// Package process holds what both ends of a link know about processes: how a
// worker learns that it is one, how to find and end what it has started, and how
// to pass on its stderr.
package process

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gomap/gomap/workerproc/protocol"
)

// The variables with which a worker is started. None may reach a command.
const (
	// LinkVariable makes a re-exec'd binary a worker. It lists the descriptors of
	// each link, in and out, and after a semicolon those of the shared files.
	LinkVariable = "GOMAP_LINK"
	// LeanVariable says that GOMAXPROCS was set by the coordinator, not the user.
	LeanVariable = "GOMAP_LEAN"
)

// How long a command's tree has between a polite signal and KILL. A person who
// pressed Ctrl-C can press it again, so that wait may be longer.
const (
	TermGrace      = 500 * time.Millisecond
	interruptGrace = 5 * time.Second
)

// Grace returns how long a process has to heed sig.
func Grace(sig syscall.Signal) time.Duration {
	if sig == syscall.SIGINT {
		return interruptGrace
	}
	return TermGrace
}

// OutcomeOf returns a status as a shell would report it.
func OutcomeOf(status syscall.WaitStatus) protocol.Outcome {
	if status.Signaled() {
		return protocol.Outcome{Exit: 128 + int32(status.Signal()), Signal: int32(status.Signal())}
	}
	return protocol.Outcome{Exit: int32(status.ExitStatus())}
}

// SpawnError corrects the error of a spawn. That moves descriptors above the
// highest, so where it meets the limit it speaks of a bad one.
func SpawnError(err error) error {
	if errors.Is(err, syscall.EBADF) {
		return syscall.EMFILE
	}
	return err
}

// Overlay returns env with each NAME=value of extra in place of any earlier one.
func Overlay(env, extra []string) []string {
	env = slices.Clone(env)
	for _, pair := range extra {
		prefix := pair[:strings.IndexByte(pair, '=')+1]
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, prefix) }), pair)
	}
	return env
}

// ClosePipes closes the ends of pipes, which have nothing to lose. nil is harmless.
func ClosePipes(ends ...*os.File) {
	for _, end := range ends {
		_ = end.Close()
	}
}

// HasChildren reaps the children that have exited, and reports whether any is left.
func HasChildren() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}
