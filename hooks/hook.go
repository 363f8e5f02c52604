// Package hooks runs code at fixed points in a worker's life: to give it a GPU,
// warm a cache, start a server beside it, or clean up after it.
//
// A hook is a Go function ([New], [InWorker]), a shell command ([Shell]) or a
// method of a value ([Registry.AddMethods], [AddWeak]). A [Registry] holds hooks
// in order, and the engine runs them.
//
// A worker is a new process, and closures do not survive exec. Hooks that run in
// the worker are therefore declared apart, with [InWorker], and every other way
// to ask for one fails at once rather than silently never running.
package hooks

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Phase is a point in a worker's life.
type Phase int

// The phases, in the order in which a worker meets them. Only WorkerInit runs
// in the worker; the others run in the coordinator.
const (
	BeforeSpawn Phase = iota // the worker does not exist yet
	AfterSpawn               // the worker has a pid
	WorkerInit               // in the worker, before any work
	BeforeBatch              // the worker is about to be dealt a batch
	AfterExit                // the worker has ended
)

var phaseNames = [...]string{"before-spawn", "after-spawn", "worker-init", "before-batch", "after-exit"}

// String returns the name of the phase's command-line flag, without the dashes.
func (p Phase) String() string {
	if !p.valid() {
		return fmt.Sprintf("Phase(%d)", int(p))
	}
	return phaseNames[p]
}

func (p Phase) valid() bool { return p >= 0 && int(p) < len(phaseNames) }

// An Event tells a hook which worker it runs for.
type Event struct {
	Slot    int    // the worker's place, 1 to Workers, which its replacement keeps
	Workers int    // the number of slots
	PID     int    // the worker's process, or 0 before it has one
	Exit    int    // the worker's exit status, in AfterExit
	Node    string // where the worker runs, or "" for this machine

	// Env holds the NAME=value pairs added to the worker's environment so far:
	// its slot values, then what hooks added.
	Env []string

	// Output takes the stdout and stderr of shell hooks; nil discards them.
	// A process that a hook leaves running keeps writing to it after the hook
	// has returned.
	Output io.Writer
}

// Setenv adds a variable to e.Env, in place of any earlier value. It never
// writes to the old slice, so events may share one.
func (e *Event) Setenv(name, value string) {
	prefix := name + "="
	others := slices.DeleteFunc(slices.Clone(e.Env), func(pair string) bool {
		return strings.HasPrefix(pair, prefix)
	})
	e.Env = append(others, prefix+value)
}

// Func is the body of a hook. It may be called for several workers at once, and
// should return promptly when ctx is done.
type Func func(ctx context.Context, e *Event) error

// A Hook is something to run in one phase. It is immutable, and may be added to
// any number of registries.
type Hook struct {
	phase Phase
	name  string // for a shell hook, the command
	f     Func   // nil for a shell hook
	owner any    // the value that f is a method of, if it can be compared
}

// New returns a hook that calls f in the coordinator. The name appears in
// errors; the hook's identity is the pointer. New panics if p is WorkerInit:
// see [InWorker].
func New(p Phase, name string, f Func) *Hook {
	if p == WorkerInit {
		panic("hooks: New cannot make a worker-init hook, since a closure does not survive exec: declare it with InWorker")
	}
	if !p.valid() || f == nil {
		panic(fmt.Sprintf("hooks: hook %q needs a known phase and a function", name))
	}
	return &Hook{phase: p, name: name, f: f}
}

// Shell returns a hook that runs command with bash, or with sh where there is no
// bash. Two shell hooks with the same phase and command are the same hook.
//
// The command's stdin is empty. Its environment gains the event's Env,
// GOMAP_SLOT and GOMAP_WORKERS, and GOMAP_NODE, GOMAP_PID and GOMAP_EXIT where
// they exist. In BeforeSpawn, WorkerInit and BeforeBatch, NAME=value lines that
// it writes to the file $GOMAP_ENV are added to the event's Env.
//
// The command may leave processes running. Those of a WorkerInit hook stay in the
// worker's process group. All others end with [Registry.Close] or with the
// calling process, however that dies.
func Shell(p Phase, command string) *Hook {
	if !p.valid() {
		panic(fmt.Sprintf("hooks: hook %q needs a known phase", command))
	}
	return &Hook{phase: p, name: command}
}

func (h *Hook) isShell() bool { return h.f == nil }

// is reports whether two hooks of one phase are the same hook.
func (h *Hook) is(other *Hook) bool {
	switch {
	case h.isShell():
		return other.isShell() && h.name == other.name
	case h.owner != nil:
		return h.owner == other.owner
	}
	return h == other
}
