// Package supervise is the coordinator's end of a worker's life: it spawns the
// process, relays its stderr and signals, and sees that nothing outlives it.
package supervise

import (
	"io"
	"syscall"
)

// A Host is a machine that can run workers. It is safe for concurrent use.
type Host interface {
	// Spawn starts a worker. env is what the hello will add to its environment.
	// If the machine has no room for it, protocol.IsShortage is true of the error,
	// or of that of the greeting.
	Spawn(env []string) (Process, error)
}

// A Process is a running worker. Read and Write are the two directions of its
// link, and both fail once it is gone.
type Process interface {
	io.ReadWriter

	// PID returns the worker's process id on its host.
	PID() int

	// Signal relays a signal to the worker and its commands. INT, TERM and HUP
	// end them, by force after a grace; KILL does so at once; STOP and CONT
	// pause and continue them. It never blocks, and after Wait it does nothing. It
	// also reaches any workers that share the process.
	Signal(sig syscall.Signal)

	// Wait discards what is left on the link until the worker has exited, kills
	// whatever it left running, and returns its status (128 + n for a signal).
	// One that has echoed the stop leaves all that to the others in its process.
	// Call it exactly once, when no Read is in progress.
	Wait() (status int)
}

// A Reclaimer is a Process that can be reached past the input that waits on its link.
type Reclaimer interface {
	// Reclaim asks it to give back what its filter has not read. It never blocks. There is
	// no answer if the filter is done, or if the system has no way to do that.
	Reclaim()
}
