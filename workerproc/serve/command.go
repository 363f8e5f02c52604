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
	// A fork that finds no room is tried again after a pause that doubles within
	// these bounds, until forkPatience is over. protocol.CannotFork says how long.
	firstForkPause, longestForkPause, forkPatience = 10 * time.Millisecond, time.Second, time.Minute
)

// A command is one run of a program. One goroutine owns it.
type command struct {
	program   program.Program
	argv, env []string
	stdin     fdio.FD
	stdout    fdio.FD // fdio.None for a pipe to collect from
	merged    bool    // its stderr goes there too
	feeder    *feeder // of its stdin, if it has one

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
