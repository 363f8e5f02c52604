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
	// A fork that finds no room is tried again after a pause that doubles within these bounds.
	firstForkPause, longestForkPause = 10 * time.Millisecond, time.Second
	// That goes on for forkPatience, or for idleForkPatience while the run has no command
	// whose end would make room.
	forkPatience, idleForkPatience = time.Minute, 8 * time.Second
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
	process *process.Command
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
	waiting := func() { w.out.Notice(protocol.CannotFork) }
	return c.program.Explain(w.shortage.await(c.fork, waiting, process.SiblingsAtWork))
}

// A shortage is how long a worker has waited for room since a command last started. Only a
// start renews its patience, or each batch and retry behind one that gave up would wait as long.
type shortage struct {
	waited time.Duration
	idle   time.Duration // the latest part of that, in which the run had no command
}

// await calls fork until it finds room or its patience is over, and returns its last
// error. It calls waiting before the first pause.
func (s *shortage) await(fork func() error, waiting func(), othersAtWork func() bool) error {
	for pause := firstForkPause; ; pause = min(2*pause, longestForkPause) {
		err := fork()
		if err == nil {
			*s = shortage{}
		}
		// The worker's own descriptors are not freed by waiting.
		if !protocol.IsShortage(err) || errors.Is(err, syscall.EMFILE) || s.waited >= forkPatience || s.idle >= idleForkPatience {
			return err
		}
		if pause == firstForkPause {
			waiting()
		}
		time.Sleep(pause)
		if s.waited, s.idle = s.waited+pause, s.idle+pause; pause == longestForkPause && othersAtWork() {
			s.idle = 0
		}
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
	c.process, err = commands.Start(func() (pid int, err error) {
		if pid, err = c.program.Start(c.argv, c.env, c.stdin, stdout, stderr); err == nil {
			c.exit = watchExit(pid)
		}
		return pid, err
	})
	if err != nil {
		output.Close()
		return err
	}
	c.output, c.checked = output, time.Now()
	return nil
}

// checkExit reaps the command if it has exited, and the orphans that the worker
// has adopted.
func (c *command) checkExit() {
	c.checked = time.Now()
	if c.outcome, c.exited = c.process.Reap(); c.exited {
		c.exit.Close()
		c.exit = fdio.None
	}
}

// accepts reports whether outcome is that of a success.
func (w *worker) accepts(outcome protocol.Outcome) bool {
	return outcome.Exit == 0 || slices.Contains(w.spec.OK, int(outcome.Exit))
}
