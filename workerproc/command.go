package workerproc

import (
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
)

const (
	// orphanCheck is how often the orphans of a running command are reaped.
	orphanCheck = time.Second
	// After a command that succeeded, a background process may hold its output for
	// so many checks in a row that find it neither printing nor computing.
	lingering, lingerCheck = 20, 100 * time.Millisecond
	// bulk is the size of output that is worth letting gather.
	bulk = 4096
)

// A command is a running process and the pipe of its stdout. One goroutine
// owns it.
type command struct {
	pid    int
	stdout fdio.FD
	exit   fdio.FD // readable once it has exited; -1 where the kernel cannot tell

	printed int
	outcome Outcome
	exited  bool
	checked time.Time // for that
}

// startCommand starts p with a new pipe for its stdout.
func startCommand(p Program, argv, env []string, stdin, stderr fdio.FD) (*command, error) {
	r, w, err := fdio.Pipe()
	if err != nil {
		return nil, p.fault(StatusError, "cannot be started: "+err.Error())
	}
	defer w.Close()
	pid, err := p.start(argv, env, stdin, w, stderr)
	if err != nil {
		r.Close()
		return nil, err
	}
	return &command{pid: pid, stdout: r, exit: watchExit(pid), checked: time.Now()}, nil
}

// An outlet takes a command's output.
type outlet interface {
	// move takes the size bytes that wait in pipe.
	move(pipe fdio.FD, size int) error
	// flush sends on what has been taken.
	flush() error
}

// collect moves all output to out, and reaps the command. The pipe grows to
// pipeSize if there is much output. An error is one of the link.
func (c *command) collect(out outlet, pipeSize int) (Outcome, error) {
	defer c.stdout.Close()
	defer c.exit.Close()
	var nap fdio.Nap
	for capacity := 0; ; {
		if time.Since(c.checked) > orphanCheck {
			c.checkExit()
		}
		size, err := c.awaitOutput(out)
		if size > 0 {
			if size >= bulk && capacity == 0 {
				capacity = c.stdout.Grow(pipeSize)
			}
			err = out.move(c.stdout, size)
		}
		if size >= bulk && err == nil {
			err = out.flush()
			nap.WhileFilling(c.stdout, capacity)
		}
		if err != nil {
			return Outcome{}, err
		}
		if size == 0 {
			break
		}
		c.printed += size
	}
	if !c.exited {
		c.outcome, c.exited = reap(c.pid, -1, 0)
	}
	c.outcome.PID, c.outcome.Starts = int32(c.pid), 1
	return c.outcome, nil
}

// checkExit reaps the command if it has exited, and the orphans that the worker
// has adopted.
func (c *command) checkExit() {
	if c.checked = time.Now(); !c.exited {
		c.outcome, c.exited = reap(c.pid, -1, syscall.WNOHANG)
	}
}

// awaitOutput returns how many bytes wait in the pipe, or 0 at the end of the
// output: when the pipe is closed, or is held only by an idle leftover.
func (c *command) awaitOutput(out outlet) (int, error) {
	if !c.stdout.Readable(0) {
		if err := out.flush(); err != nil {
			return 0, err
		}
		for !c.exited && !c.stdout.ReadableBefore(c.exit, orphanCheck) {
			c.checkExit()
		}
		if c.exited && !c.awaitLeftovers() {
			c.outcome.Detached = true
			return 0, nil
		}
	}
	return min(c.stdout.Pending(), largestData), nil
}

// awaitLeftovers reports whether the pipe of a command that has exited becomes
// readable, and waits for that as long as there is reason to.
func (c *command) awaitLeftovers() bool {
	for idle := 1; !c.stdout.Readable(lingerCheck); idle++ {
		if c.outcome.Exit == 0 && ownSession().isBusy() {
			idle = 0
		} else if c.outcome.Exit != 0 || idle >= lingering {
			return false
		}
	}
	return true
}
