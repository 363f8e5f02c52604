// Package serve is the worker's end of a link: it runs each batch in one of
// several ways, and answers for every process that it starts.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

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

// Worker works until it is stopped, and returns an exit status. A process with several
// links is as many workers.
func Worker() int {
	links, files := takeDescriptors()
	if len(links) == 0 || len(links)%2 > 0 || syscall.Getpgrp() != os.Getpid() {
		fmt.Fprintf(os.Stderr, "gomap: %s is set, but gomap did not start this process\n", process.LinkVariable)
		return protocol.StatusError
	}
	guardTree()
	keepNiceness()
	skipBashrc()
	var workers []*worker
	for link := range slices.Chunk(links, 2) {
		w := &worker{link: link, in: protocol.NewBatches(link[0], files), out: protocol.NewResults(link[1]), files: files}
		w.out.Waiter().Alone = len(links) == 2
		workers = append(workers, w)
	}
	var others sync.WaitGroup
	for _, w := range workers[1:] {
		others.Go(w.work)
	}
	workers[0].work() // a Go function may need the main goroutine
	if others.Wait(); workers[0].spec.Way != protocol.Function {
		dismissLeftovers()
	}
	for _, w := range workers {
		w.stderr.redirect(os.Stderr)
		w.stderr.drain() // of what those printed
	}
	return 0
}

// takeDescriptors returns those that the coordinator passed, and hides them and
// its variables from commands, which may be gomap again.
func takeDescriptors() (links, files []fdio.FD) {
	take := func(list string) (fds []fdio.FD) {
		for number := range strings.SplitSeq(list, ",") {
			if fd, err := strconv.Atoi(number); err == nil {
				syscall.CloseOnExec(fd)
				fds = append(fds, fdio.FD(fd))
			}
		}
		return fds
	}
	ofLinks, ofFiles, _ := strings.Cut(os.Getenv(process.LinkVariable), ";")
	_ = os.Unsetenv(process.LinkVariable)
	if os.Getenv(process.LeanVariable) != "" {
		_, _ = os.Unsetenv(process.LeanVariable), os.Unsetenv("GOMAXPROCS")
	}
	return take(ofLinks), take(ofFiles)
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
	link     []fdio.FD
	in       *protocol.Batches
	out      *protocol.Results
	files    []fdio.FD // shared with the coordinator
	spec     protocol.Spec
	stderr   *textPipe // of its commands
	notes    *textPipe // likewise
	shortage shortage
}

// A runner is a way to run. It reads a batch and writes its result, and may do
// both at once. It ends the result once, which may be before the batch has ended,
// and returns after both ends. An error is one of the link.
type runner interface {
	run(protocol.Begin) error
}

func (w *worker) work() {
	if err := w.serve(); err != nil {
		endTree(syscall.SIGTERM) // the coordinator is gone, or will report our death
	}
}

func (w *worker) serve() (err error) {
	if w.spec, err = w.in.Hello(); errors.Is(err, io.EOF) { // the link was not needed
		return nil
	} else if err != nil {
		return err
	}
	for _, pipe := range w.link {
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
