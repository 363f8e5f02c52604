package serve

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// orphanCheck is how often the orphans of a running command are reaped.
	orphanCheck = time.Second
	// exitCheck is how often an exit is looked for where the kernel cannot tell.
	exitCheck = 2 * time.Millisecond
	// After a command has exited, a background process may hold its output. The user
	// is told after heldNotice of silence. Behind a command that failed, which the
	// user needs to hear of, heldAfterFailure of silence ends the wait.
	heldNotice, heldAfterFailure = 2 * time.Second, 100 * time.Millisecond
	// A fork that finds no room is tried again after a pause that doubles within
	// these bounds, until forkPatience is over. protocol.CannotFork says how long.
	firstForkPause, longestForkPause, forkPatience = 10 * time.Millisecond, time.Second, time.Minute
	// bulk is the size of output that is worth letting gather.
	bulk = 4096
)

// A command is one run of a program. One goroutine owns it.
type command struct {
	program   program.Program
	argv, env []string
	stdin     fdio.FD
	stdout    fdio.FD // fdio.None for a pipe to collect from
	merged    bool    // its stderr goes there too

	worker  *worker
	pid     int
	output  fdio.FD // the end of that pipe, until it is closed
	exit    fdio.FD // readable once it has exited, where the kernel can tell
	printed int
	outcome protocol.Outcome
	exited  bool
	checked time.Time // for that
}

// start starts c, and waits for room if the machine is short of it.
func (w *worker) start(c *command) error {
	c.worker = w
	return c.program.Explain(w.awaitRoom(c.fork, func() { w.out.Notice(protocol.CannotFork) }))
}

// awaitRoom calls fork until it finds room or forkPatience is over, and returns its
// last error. It calls waiting before the first pause. Only a start renews the
// patience, or each batch and retry behind one that gave up would wait as long again.
func (w *worker) awaitRoom(fork func() error, waiting func()) error {
	for pause := firstForkPause; ; pause = min(2*pause, longestForkPause) {
		err := fork()
		if err == nil {
			w.waited = 0
		}
		// The worker's own descriptors are not freed by waiting.
		if !protocol.IsShortage(err) || errors.Is(err, syscall.EMFILE) || w.waited >= forkPatience {
			return err
		}
		if pause == firstForkPause {
			waiting()
		}
		time.Sleep(pause)
		w.waited += pause
	}
}

func (c *command) fork() (err error) {
	output, stdout := fdio.None, c.stdout
	if stdout == fdio.None {
		if output, stdout, err = fdio.Pipe(); err != nil {
			return err
		}
		defer stdout.Close()
	}
	stderr := c.worker.stderr.writeEnd()
	if c.merged {
		stderr = stdout
	}
	ending.RLock()
	defer ending.RUnlock()
	if c.pid, err = c.program.Start(c.argv, c.env, c.stdin, stdout, stderr); err != nil {
		output.Close()
		return err
	}
	c.output, c.exit, c.checked = output, watchExit(c.pid), time.Now()
	return nil
}

// An outlet takes a command's output.
type outlet interface {
	// Move takes the size bytes that wait in pipe.
	Move(pipe fdio.FD, size int) error
	// Flush sends on what has been taken.
	Flush() error
}

// collect moves all output to out, and reaps the command. An error is one of the
// link.
func (c *command) collect(out outlet) (protocol.Outcome, error) {
	var (
		nap      fdio.Nap
		capacity int
	)
	for c.output != fdio.None || !c.exited {
		size, complained, err := c.awaitOutput(out)
		if size >= bulk && capacity == 0 {
			capacity = c.output.Grow(c.worker.spec.OtherPipes)
		}
		if size > 0 {
			c.printed += size
			err = out.Move(c.output, size)
		}
		if complained {
			c.worker.stderr.drain()
		}
		if size >= bulk && err == nil {
			err = out.Flush()
			nap.WhileFilling(c.output, capacity)
		}
		if err != nil {
			return protocol.Outcome{}, err
		}
	}
	c.worker.stderr.drain()
	c.outcome.PID, c.outcome.Starts = int32(c.pid), 1
	return c.outcome, nil
}

// awaitOutput waits for the command to do something, and returns how many bytes
// of its output wait, and whether any of its stderr do. Anything else it attends to itself.
func (c *command) awaitOutput(out outlet) (size int, complained bool, err error) {
	watched := []fdio.FD{c.output, c.worker.stderr.readEnd(), c.exit}
	ready := fdio.Poll(watched, 0)
	if ready.None() {
		if err := out.Flush(); err != nil {
			return 0, false, err
		}
		ready = fdio.Poll(watched, c.patience())
	}
	if ready.Has(0) {
		if size = min(c.output.Pending(), protocol.LargestData); size == 0 {
			c.closeOutput()
		}
	}
	switch {
	case !c.exited && (ready.None() || ready.Has(2) || time.Since(c.checked) > orphanCheck):
		c.checkExit()
	case ready.None() && c.worker.accepts(c.outcome):
		c.worker.out.Notice(protocol.OutputHeld)
	case ready.None():
		c.closeOutput()
	}
	return size, ready.Has(1), nil
}

// patience returns how long the command may do nothing before it is looked at.
func (c *command) patience() time.Duration {
	switch {
	case c.exited && c.worker.accepts(c.outcome):
		return heldNotice
	case c.exited:
		return heldAfterFailure
	case c.exit == fdio.None && c.output == fdio.None:
		return exitCheck
	}
	return orphanCheck
}

func (c *command) closeOutput() {
	c.output.Close()
	c.output = fdio.None
}

// checkExit reaps the command if it has exited, and the orphans that the worker
// has adopted.
func (c *command) checkExit() {
	c.checked = time.Now()
	if c.outcome, c.exited = process.Reap(c.pid, -1, syscall.WNOHANG); c.exited {
		c.exit.Close()
		c.exit = fdio.None
	}
}

// accepts reports whether outcome is that of a success.
func (w *worker) accepts(outcome protocol.Outcome) bool {
	return outcome.Exit == 0 || slices.Contains(w.spec.OK, int(outcome.Exit))
}
