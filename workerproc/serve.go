package workerproc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
)

var served atomic.Bool

// Served reports whether Serve has returned in this process. Until it has, a
// spawned worker might run main again in place of working.
func Served() bool { return served.Load() }

// Serve returns at once unless this process is a worker or a node. Then it works
// until it is stopped, and exits.
func Serve() {
	hooks.Seal()
	if len(os.Args) == 2 && os.Args[1] == nodeArgument {
		os.Exit(serveNode())
	}
	list, isWorker := os.LookupEnv(marker)
	if !isWorker {
		served.Store(true)
		return
	}
	_ = os.Unsetenv(marker) // a command may be gomap again
	if os.Getenv(leanMarker) != "" {
		_, _ = os.Unsetenv(leanMarker), os.Unsetenv(procs)
	}
	var fds []fdio.FD
	for number := range strings.SplitSeq(list, ",") {
		if fd, err := strconv.Atoi(number); err == nil {
			syscall.CloseOnExec(fd)
			fds = append(fds, fdio.FD(fd))
		}
	}
	if len(fds) < 2 || syscall.Getpgrp() != os.Getpid() {
		fmt.Fprintf(os.Stderr, "gomap: %s is set, but gomap did not start this process\n", marker)
		os.Exit(StatusError)
	}
	served.Store(true) // a function may run workers of its own
	guardTree()
	w := &worker{in: newInput(fds[0], fds[2:]), out: newResults(fds[1])}
	if err := w.serve(); err != nil {
		endTree(syscall.SIGTERM) // the coordinator is gone, or will report our death
	}
	os.Exit(0)
}

// A runner is a way to run. It reads a batch from in and writes its result to
// out, and may do both at once. It calls out.end once, which may be before the
// batch has ended, and returns after both ends.
type runner interface {
	run(begin Begin, in *input, out *results) error
}

type worker struct {
	in  *input
	out *results
}

func (w *worker) serve() error {
	spec, err := readMessage[Spec](w.in.frames, frame.Hello)
	if err != nil {
		return err
	}
	ready := Ready{Version: Version, PID: os.Getpid()}
	r, err := prepare(spec)
	if err != nil {
		ready.Fault = asFault(err)
	}
	if err := w.out.send(frame.Ready, encodeMessage(ready)); err != nil {
		return err
	}
	for {
		kind, _, err := w.in.frames.Next()
		switch {
		case err != nil:
		case kind == frame.Stop:
			if spec.Way != Function {
				dismissLeftovers()
			}
			return w.out.send(frame.Stop, nil)
		case kind == frame.Begin && r != nil:
			err = w.runBatch(r)
		default:
			err = unexpected(kind)
		}
		if err != nil {
			return err
		}
	}
}

func (w *worker) runBatch(r runner) error {
	payload, err := w.in.frames.Payload()
	if err != nil {
		return err
	}
	begin, err := decodeBegin(payload)
	if err != nil {
		return err
	}
	w.out.setEnded(false)
	return r.run(begin, w.in, w.out)
}

// prepare sets up the environment, runs the worker-init hooks, and returns the
// runner, or nil with an error.
func prepare(spec Spec) (runner, error) {
	if spec.Version != Version {
		return nil, fmt.Errorf("the worker speaks protocol %d, not %d", Version, spec.Version)
	}
	if spec.Way != Function { // whose children are its own to wait for
		adoptOrphans()
	}
	setenv(spec.Env)
	event := &hooks.Event{Slot: spec.Slot, Workers: spec.Workers, PID: os.Getpid(), Node: spec.Node, Env: spec.Env, Output: os.Stderr}
	for hook := range slices.Chunk(spec.Hooks, 1) { // so that each sees what the last has added
		if err := hooks.RunInWorker(context.Background(), hook, event); err != nil {
			return nil, err
		}
		setenv(event.Env)
	}
	switch spec.Way {
	case Each, Many:
		return newArguments(spec)
	case Function:
		return newFunction(spec)
	}
	return newFilter(spec)
}

func setenv(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value) // a pair without a name sets nothing
	}
}
