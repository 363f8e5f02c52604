package hooks

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// Error is the failure of one hook.
type Error struct {
	Phase Phase
	Hook  string // the hook's name, or its shell command

	// Err is what the function returned, an *exec.ExitError for a command that
	// failed, or the context's cause for a hook that was stopped.
	Err error
}

// Error names the phase, the hook and what became of it:
//
//	worker-init hook 'exit 7' exited 7
func (e *Error) Error() string {
	name, _, more := strings.Cut(strings.TrimSpace(e.Hook), "\n")
	if more {
		name += " ..."
	}
	return fmt.Sprintf("%s hook '%s' %s", e.Phase, name, outcome(e.Err))
}

func (e *Error) Unwrap() error { return e.Err }

// outcome does not unwrap err: a function that wraps an exit status has more
// to say than the status.
func outcome(err error) string {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return fmt.Sprintf("failed: %v", err)
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return fmt.Sprintf("died of signal %d (%v)", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("exited %d", exit.ExitCode())
}
