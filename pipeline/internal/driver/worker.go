package driver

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
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

// runtimeCrash is the status of a Go program whose runtime cannot go on, as when
// it gets no thread.
const runtimeCrash = 2

// A worker is one worker process, from before its spawn until after its exit.
type worker struct {
	d    *Driver
	slot *slot
	out  sender
	in   receiver
	jobs jobReceiver // around that, if it runs jobs

	proc      supervise.Process // nil until spawned
	pid       int               // 0 until ready
	abandoned bool
	farewell  syscall.Signal // that it got then
	linger    *time.Timer    // once it has been dismissed
}

func newWorker(d *Driver, s *slot) *worker {
	w := &worker{d: d, slot: s}
	w.out = sender{worker: w, hasMail: sync.Cond{L: &d.mu}}
	w.in = receiver{worker: w, hasRoom: sync.Cond{L: &d.mu}}
	w.jobs.receiver = &w.in
	return w
}

func (w *worker) apply(e *effect.Effect) error {
	switch e.Kind {
	case effect.Admit:
		w.in.admit(e.Spill)
	case effect.Keep:
		return w.in.keep(e)
	case effect.Reclaim:
		if proc, ok := w.proc.(supervise.Reclaimer); ok {
			proc.Reclaim()
		}
	case effect.Abandon:
		w.abandon(syscall.SIGTERM)
	case effect.Dismiss:
		w.linger = time.AfterFunc(lingerLimit, func() { w.proc.Signal(syscall.SIGKILL) })
		fallthrough
	default:
		return w.out.apply(e)
	}
	return nil
}

// step gives the scheduler an event of w.
func (w *worker) step(e event.Event) {
	e.Slot = w.slot.index
	w.d.step(e)
}

// abandon ends w and its commands.
func (w *worker) abandon(sig syscall.Signal) {
	if !w.abandoned {
		w.abandoned, w.farewell = true, sig
		w.signal(sig)
		w.out.hasMail.Signal()
		w.in.hasRoom.Signal()
	}
}

func (w *worker) signal(sig syscall.Signal) {
	if w.proc != nil {
		w.proc.Signal(sig)
	}
}

// live is the worker's goroutine.
func (w *worker) live() {
	d, about := w.d, w.slot.event(w.d)
	var sending sync.WaitGroup
	link, err := w.spawn(about)
	if err == nil {
		ready := *about
		sending.Go(func() { w.out.run(link, ready) })
		err = w.in.run(link)
	}
	var nodeErr error
	if err != nil {
		nodeErr = w.slot.node.Lost()
	}
	if w.proc != nil {
		about.Exit = w.reap(err)
		w.jobs.cutShort(about.Exit)
	}

	d.mu.Lock()
	w.gone(err, nodeErr, about.Exit)
	d.mu.Unlock()
	if sending.Wait(); w.proc != nil {
		if err := d.Hooks.Run(d.cleanup, hooks.AfterExit, about); err != nil {
			d.Stop(w.slot.blame(err))
		}
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	w.slot.worker = nil
	w.step(event.Event{Kind: event.Vacated})
}

// event returns what hooks are told about a worker in s. It needs no lock.
func (s *slot) event(d *Driver) *hooks.Event {
	about := &hooks.Event{Slot: s.index + 1, Workers: len(d.slots), Node: s.node.Name, Output: d.Stderr}
	about.Env = append([]string{"GOMAP_SLOT=" + strconv.Itoa(about.Slot), "GOMAP_WORKERS=" + strconv.Itoa(about.Workers)}, d.Env...)
	if s.node.Name != "" {
		about.Setenv("GOMAP_NODE", s.node.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(d.SlotEnv)) {
		values := d.SlotEnv[name]
		about.Setenv(name, values[s.local%len(values)])
	}
	return about
}

// greet opens the link to proc, a worker that event describes. It needs no lock.
func (s *slot) greet(d *Driver, proc supervise.Process, about *hooks.Event, inits *hooks.Registry) (*protocol.Link, error) {
	spec := d.spec
	spec.Slot, spec.Workers, spec.Node, spec.Env = about.Slot, about.Workers, about.Node, about.Env
	spec.Hooks = inits
	spec.InputPipe, spec.OtherPipes = supervise.PipeSizes(s.local, s.node.Workers)
	link := protocol.NewLink(proc, d.Shared)
	var err error
	about.PID, err = link.Greet(spec)
	return link, err
}

// spawn starts the process among its hooks, and waits until it is ready. It takes
// the lock itself.
func (w *worker) spawn(about *hooks.Event) (*protocol.Link, error) {
	d, node := w.d, w.slot.node
	if err := d.Hooks.Run(d.ctx, hooks.BeforeSpawn, about); err != nil {
		return nil, err
	}
	proc, err := node.Host.Spawn(about.Env)
	if err != nil {
		return nil, fmt.Errorf("cannot start worker %d: %w", about.Slot, err)
	}
	d.mu.Lock()
	if w.proc = proc; w.abandoned {
		w.signal(w.farewell)
	} else if d.suspended {
		w.signal(syscall.SIGSTOP)
	}
	d.mu.Unlock()

	if !node.Remote || d.Hooks.Has(hooks.AfterSpawn) { // else it would cost a round trip
		about.PID = proc.PID()
	}
	if err := d.Hooks.Run(d.ctx, hooks.AfterSpawn, about); err != nil {
		return nil, err
	}
	spawned := about.PID
	link, err := w.slot.greet(d, proc, about, d.Hooks)
	if err != nil {
		about.PID = spawned
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	w.pid, w.slot.env = about.PID, link.Env()
	w.logLife("worker-ready", nil)
	w.step(event.Event{Kind: event.Ready})
	return link, nil
}

// reap returns the status of the process, whose link ended with err. It takes the
// lock itself.
func (w *worker) reap(err error) int {
	d := w.d
	d.mu.Lock()
	if err != nil && !w.abandoned {
		w.signal(syscall.SIGKILL)
	}
	d.mu.Unlock()
	status := w.proc.Wait()

	d.mu.Lock()
	defer d.mu.Unlock()
	if w.linger != nil {
		w.linger.Stop()
	}
	if w.abandoned && status == 128+int(syscall.SIGKILL) {
		status = 128 + int(w.farewell) // it obeys by killing its group, and so itself
	}
	w.logLife("worker-exit", &status)
	return status
}

// gone tells the scheduler why w is. err is nil if it echoed the stop.
func (w *worker) gone(err, nodeErr error, status int) {
	defer w.out.loans.WriteOff()
	defer w.out.drop()
	defer w.abandon(syscall.SIGKILL)
	if err == nil || w.abandoned {
		w.step(event.Event{Kind: event.Gone})
		return
	}
	_, hook := errors.AsType[*hooks.Error](err)
	_, fault := errors.AsType[*protocol.Fault](err)
	blamed, loss := w.slot.blame(err), event.Died
	died := fmt.Sprintf("worker %d %s", w.slot.index+1, protocol.Describe(status, max(status-128, 0)))
	switch early := w.pid == 0; {
	case nodeErr != nil:
		blamed, loss = w.slot.blame(nodeErr), event.NodeLost
	case hook:
		w.d.stop(blamed)
	case protocol.IsShortage(err):
		blamed.Hint, loss = fmt.Sprintf("fewer %v need less", option.Workers), event.NoResources
	case fault, w.proc == nil:
		w.d.stop(blamed)
	case !early || status == 128+int(syscall.SIGKILL):
		blamed.What = died
	case status == runtimeCrash && w.d.settings.Way != config.Function:
		blamed.What, loss = died+" before it was ready", event.NoResources
	default:
		blamed.What = died + " before it was ready"
		w.d.stop(blamed)
	}
	w.step(event.Event{Kind: event.Gone, Loss: loss, Err: blamed, N: failure.StatusError})
	if d := w.d; nodeErr != nil && d.settings.Retries > 0 && !d.over {
		d.running.Go(func() { d.notice(blamed.Error() + "; the other nodes take its batches") })
	}
}
