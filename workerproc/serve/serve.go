// Package serve is the worker's end of a link: it runs each batch in one of
// several ways, and answers for every process that it starts.
package serve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
)

// Requested reports whether this process was started as a worker.
func Requested() bool {
	_, set := os.LookupEnv(process.LinkVariable)
	return set
}

// Worker works until it is stopped, and returns an exit status.
func Worker() int {
	fds := takeDescriptors()
	if len(fds) < 2 || syscall.Getpgrp() != os.Getpid() {
		fmt.Fprintf(os.Stderr, "gomap: %s is set, but gomap did not start this process\n", process.LinkVariable)
		return protocol.StatusError
	}
	guardTree()
	keepNiceness()
	skipBashrc()
	w := &worker{in: protocol.NewBatches(fds[0], fds[2:]), out: protocol.NewResults(fds[1]), files: fds[2:]}
	if err := w.serve(fds[:2]); err != nil {
		endTree(syscall.SIGTERM) // the coordinator is gone, or will report our death
	}
	return 0
}

// takeDescriptors returns those that the coordinator passed, and hides them and
// its variables from commands, which may be gomap again.
func takeDescriptors() (fds []fdio.FD) {
	for number := range strings.SplitSeq(os.Getenv(process.LinkVariable), ",") {
		if fd, err := strconv.Atoi(number); err == nil {
			syscall.CloseOnExec(fd)
			fds = append(fds, fdio.FD(fd))
		}
	}
	_ = os.Unsetenv(process.LinkVariable)
	if os.Getenv(process.LeanVariable) != "" {
		_, _ = os.Unsetenv(process.LeanVariable), os.Unsetenv("GOMAXPROCS")
	}
	return fds
}

// skipBashrc keeps every bash -c from reading ~/.bashrc, and so from overriding the
// worker's variables. It does that when it takes itself for the first shell under sshd.
func skipBashrc() {
	if level, _ := strconv.Atoi(os.Getenv("SHLVL")); level < 1 && os.Getenv("SSH_CLIENT") != "" {
		_ = os.Setenv("SHLVL", "1")
	}
}

// A worker is what every way to run starts from.
type worker struct {
	in     *protocol.Batches
	out    *protocol.Results
	files  []fdio.FD // shared with the coordinator
	spec   protocol.Spec
	stderr *stderrPipe   // of its commands
	waited time.Duration // for room, since a command last started
}

// A runner is a way to run. It reads a batch and writes its result, and may do
// both at once. It ends the result once, which may be before the batch has ended,
// and returns after both ends. An error is one of the link.
type runner interface {
	run(protocol.Begin) error
}

func (w *worker) serve(link []fdio.FD) (err error) {
	if w.spec, err = w.in.Hello(); err != nil {
		return err
	}
	for _, pipe := range link {
		pipe.Grow(w.spec.OtherPipes)
	}
	r, fault := w.prepare()
	if err := w.out.Ready(w.spec.Env, fault); err != nil {
		return err
	}
	for {
		w.out.Waiter().Wait(fdio.Forever, w.in.Arrival())
		switch begin, err := w.in.Next(); {
		case errors.Is(err, protocol.ErrStopped):
			if w.spec.Way != protocol.Function {
				dismissLeftovers()
			}
			w.stderr.redirect(os.Stderr)
			w.stderr.drain() // of what those printed
			return w.out.Stop()
		case err != nil:
			return err
		case fault != nil:
			return fault
		default:
			if err := r.run(begin); err != nil {
				return err
			}
		}
	}
}

// prepare sets up the environment, runs the worker-init hooks, and returns the
// runner.
func (w *worker) prepare() (runner, error) {
	spec := w.spec
	if spec.Version != protocol.Version {
		return nil, fmt.Errorf("the worker speaks protocol %d, not %d", protocol.Version, spec.Version)
	}
	if spec.Way != protocol.Function { // whose children are its own to wait for
		process.AdoptOrphans()
	}
	setenv(spec.Env)
	event := &hooks.Event{Slot: spec.Slot, Workers: spec.Workers, PID: os.Getpid(), Node: spec.Node, Env: spec.Env, Output: os.Stderr}
	if err := spec.Hooks.Run(context.Background(), hooks.WorkerInit, event); err != nil {
		return nil, &protocol.Fault{Status: protocol.StatusError, Message: err.Error()}
	}
	setenv(event.Env)
	w.spec.Env = event.Env
	switch spec.Way {
	case protocol.Each, protocol.Many:
		return newArguments(w)
	case protocol.Cat:
		return newCat(w)
	case protocol.Function:
		return newFunction(w)
	}
	return newFilter(w)
}

// end closes the result. Once the tree is being ended it never returns.
func (w *worker) end(status protocol.Status) error {
	haltIfEnding()
	return w.out.End(status)
}

// failed returns the Status of a batch that err kept from running.
func failed(err error) protocol.Status {
	fault := protocol.AsFault(err)
	unfit := errors.Is(err, template.ErrUnfit)
	return protocol.Status{
		Outcome: protocol.Outcome{Exit: int32(fault.Status), Blameless: fault.Status == protocol.StatusError && !unfit},
		Fault:   fault.Message,
	}
}

func setenv(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value) // a pair without a name sets nothing
	}
}
