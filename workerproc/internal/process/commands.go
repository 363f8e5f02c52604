package process

import (
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/workerproc/protocol"
)

// Commands are the children of a process that also adopts orphans. Reaping those
// takes any child, so it keeps the outcome of each command for whoever started it.
type Commands struct {
	mu      sync.Mutex
	running map[int]*Command
}

// A Command is one of those.
type Command struct {
	PID     int
	of      *Commands
	outcome protocol.Outcome
	exited  bool
}

// Start calls start, which returns the id of a new child. That is not reaped meanwhile.
func (all *Commands) Start(start func() (pid int, err error)) (*Command, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	pid, err := start()
	if err != nil {
		return nil, err
	}
	if all.running == nil {
		all.running = map[int]*Command{}
	}
	all.running[pid] = &Command{PID: pid, of: all}
	return all.running[pid], nil
}

// Reap reaps the children that have exited, up to c.
func (c *Command) Reap() (_ protocol.Outcome, exited bool) {
	c.of.mu.Lock()
	defer c.of.mu.Unlock()
	for !c.exited {
		pid, outcome, err := reap(-1, syscall.WNOHANG)
		if err != nil {
			pid = c.PID
		} else if pid == 0 {
			break
		}
		if reaped := c.of.running[pid]; reaped != nil {
			reaped.outcome, reaped.exited = outcome, true
			delete(c.of.running, pid)
		}
	}
	return c.outcome, c.exited
}

// Reap waits for the child pid. If among is -1, it also reaps any other children that it meets.
func Reap(pid, among int) protocol.Outcome {
	for {
		if reaped, outcome, err := reap(among, 0); reaped == pid || err != nil {
			return outcome
		}
	}
}

// reap is wait4(2). If that fails, someone else has reaped the child, so success is unproven.
func reap(among, options int) (pid int, _ protocol.Outcome, err error) {
	var (
		status syscall.WaitStatus
		usage  syscall.Rusage
	)
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		pid, err = syscall.Wait4(among, &status, options, &usage)
	}
	if err != nil {
		return pid, protocol.Outcome{Exit: protocol.StatusError}, err
	}
	outcome := OutcomeOf(status)
	outcome.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	outcome.Memory = usage.Maxrss * maxrssUnit
	return pid, outcome, nil
}
