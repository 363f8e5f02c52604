package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

// live is the worker's goroutine, from before the spawn until after the exit.
func (w *worker) live() {
	e := w.e
	event := w.event()
	var (
		link    *protocol.Link
		sending sync.WaitGroup
	)
	proc, err := w.spawn(event)
	if err == nil {
		link, err = w.greet(proc, event)
	}
	if err == nil {
		ready := *event
		sending.Go(func() { w.send(link, ready) })
		err = link.Receive(w)
	}
	if w.replies != nil {
		w.replies.Reset()
	}
	if remote := w.slot.node.remote; remote != nil && err != nil {
		_ = remote.Err() // the first call may wait for the launcher, which the lock must not
	}
	if proc == nil {
		e.do(func() { e.workerGone(w, err, 0) })
	} else {
		e.do(func() {
			if err != nil && !w.abandoned {
				w.leaving = true
				proc.Signal(syscall.SIGKILL)
			}
		})
		event.Exit = proc.Wait()
		e.do(func() {
			if w.abandoned && event.Exit == 128+int(syscall.SIGKILL) {
				event.Exit = 128 + int(w.farewell) // it obeys by killing its group, and so itself
			}
			e.workerGone(w, err, event.Exit)
		})
		sending.Wait()
		err = e.Hooks.Run(e.lastRites, hooks.AfterExit, event)
	}
	e.do(func() {
		if _, failed := errors.AsType[*hooks.Error](err); failed {
			e.stop(w.blame(err))
		}
		if w.slot.worker = nil; e.upFront && !e.over && !w.slot.node.lost && e.cutoff == nil {
			e.workerIn(w.slot)
		}
	})
}

// event returns what hooks are told about w. It needs no lock.
func (w *worker) event() *hooks.Event {
	e, s := w.e, w.slot
	event := &hooks.Event{Slot: s.number, Workers: len(e.slots), Node: s.node.name, Output: e.stderr}
	event.Env = []string{"GOMAP_SLOT=" + strconv.Itoa(s.number), "GOMAP_WORKERS=" + strconv.Itoa(len(e.slots))}
	if s.node.name != "" {
		event.Setenv("GOMAP_NODE", s.node.name)
	}
	if e.sentinel != nil {
		event.Setenv("GOMAP_SENTINEL", *e.sentinel)
	}
	for _, name := range slices.Sorted(maps.Keys(e.SlotEnv)) {
		values := e.SlotEnv[name]
		event.Setenv(name, values[s.local%len(values)])
	}
	return event
}

// spawn starts the process, and the clock of InitTimeout. It takes the lock itself.
func (w *worker) spawn(event *hooks.Event) (supervise.Process, error) {
	e := w.e
	if e.InitTimeout > 0 {
		e.do(func() {
			w.linger = time.AfterFunc(e.InitTimeout, func() { e.do(w.checkReady) })
		})
	}
	if err := e.Hooks.Run(e.ctx, hooks.BeforeSpawn, event); err != nil {
		return nil, err
	}
	proc, err := w.slot.node.host.Spawn(event.Env)
	if err != nil {
		return nil, &protocol.Fault{Status: StatusError, Message: fmt.Sprintf("cannot start worker %d: %v (fewer --workers need less)", w.slot.number, err)}
	}
	e.do(func() {
		if w.proc = proc; w.abandoned {
			w.signal(w.farewell)
		} else if e.suspended {
			w.signal(syscall.SIGSTOP)
		}
	})
	return proc, nil
}

func (w *worker) checkReady() {
	if !w.ready && !w.leaving {
		w.e.stop(w.blame(&protocol.Fault{
			Status:  StatusTimeout,
			Message: fmt.Sprintf("worker %d was not ready within %v (--init-timeout)", w.slot.number, w.e.InitTimeout),
		}))
	}
}

// greet runs the hooks after the spawn, and waits until the worker is ready. It
// takes the lock itself.
func (w *worker) greet(proc supervise.Process, event *hooks.Event) (*protocol.Link, error) {
	e := w.e
	if w.slot.node.remote == nil || e.Hooks.Has(hooks.AfterSpawn) { // else it would cost a round trip
		event.PID = proc.PID()
	}
	if err := e.Hooks.Run(e.ctx, hooks.AfterSpawn, event); err != nil {
		return nil, err
	}
	spec := e.spec
	spec.Slot, spec.Workers, spec.Node, spec.Env = event.Slot, event.Workers, event.Node, event.Env
	spec.Hooks, spec.PipeSize = e.Hooks, w.slot.node.pipeSize
	link := protocol.NewLink(proc, e.shared)
	pid, err := link.Greet(spec)
	if err != nil {
		return nil, err
	}
	event.PID = pid
	e.do(func() {
		w.pid, w.ready, w.heard, w.slot.falseStarts = pid, true, time.Now(), 0
		if w.linger != nil && !w.leaving {
			w.linger.Stop()
		}
		for _, b := range w.batches {
			b.began = w.heard
		}
		e.logWorker("worker-ready", w, nil)
		e.startDealingIfReady()
	})
	return link, nil
}
