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
	"github.com/gomap/gomap/workerproc"
)

// lingerLimit is how long a dismissed worker may take to exit.
const lingerLimit = 10 * time.Second

// A slot is a place for one worker at a time.
type slot struct {
	number int // from 1
	local  int // from 0, on its node
	node   *node
	worker *worker // nil until needed, and again once it is gone

	falseStarts int // workers in a row that died before they were ready
}

// A worker is the coordinator's view of one worker process.
type worker struct {
	e     *engine
	slot  *slot
	proc  workerproc.Process // nil until spawned
	pid   int
	ready bool

	leaving   bool // it gets no more batches
	abandoned bool // and its results are not wanted
	farewell  syscall.Signal
	linger    *time.Timer

	outbox  []message
	unsent  int64 // bytes in outbox
	hasMail sync.Cond

	batches    []*batch // oldest first
	process    process
	endedEarly *workerproc.Status // of a command that exited while its batch was open
	served     int64              // records, in all
	blocked    bool               // its result waits for room
	inHook     bool               // its batch waits for a hook
	heard      time.Time          // when it last showed progress
	quiet      time.Duration      // the time since then that counts toward Timeout

	// These belong to the receiving goroutine.
	replies  *cutter // nil unless results are cut into records
	stripper stripper
}

// process is the state of the batch that is open on the link. In persistent
// mode that lasts as long as the command, and carries many of the engine's.
type process struct {
	open    bool // its input has not been ended
	closing bool // it has, and nothing may be sent until it exits
	primed  bool // it was started before it had a batch

	given, consumed  int64 // bytes
	records, replies int64
	lastReply        uint32 // its checksum, if records may be tried again
	lastRead         time.Time
}

func (w *worker) idle() bool {
	return len(w.batches) == 0 && !w.process.open && !w.process.closing
}

// workerIn returns the worker in s, and starts one if there is none. Batches may
// be queued for it at once.
func (e *engine) workerIn(s *slot) *worker {
	if s.worker == nil {
		w := &worker{e: e, slot: s}
		w.hasMail.L = &e.mu
		s.worker, e.reached = w, max(e.reached, s.number)
		e.running.Go(w.live)
	}
	return s.worker
}

// dismiss lets an idle worker exit.
func (w *worker) dismiss() {
	if !w.leaving {
		w.leaving = true
		w.post(message{kind: stopMessage})
		w.linger = time.AfterFunc(lingerLimit, func() { w.e.do(func() { w.signal(syscall.SIGKILL) }) })
	}
}

// abandon ends w and its commands. The caller sees to its batches.
func (w *worker) abandon(sig syscall.Signal) {
	if !w.abandoned {
		w.leaving, w.abandoned, w.farewell, w.process = true, true, sig, process{}
		w.signal(sig)
		w.hasMail.Signal()
	}
}

func (w *worker) signal(sig syscall.Signal) {
	if w.proc != nil {
		w.proc.Signal(sig)
	}
}

// live is the worker's goroutine, from before the spawn until after the exit.
func (w *worker) live() {
	e := w.e
	event := w.event()
	var (
		link    *workerproc.Link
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
		w.replies.reset()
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
func (w *worker) spawn(event *hooks.Event) (workerproc.Process, error) {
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
		return nil, &workerproc.Fault{Status: StatusError, Message: fmt.Sprintf("cannot start worker %d: %v (fewer --workers need less)", w.slot.number, err)}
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
		w.e.stop(w.blame(&workerproc.Fault{
			Status:  StatusTimeout,
			Message: fmt.Sprintf("worker %d was not ready within %v (--init-timeout)", w.slot.number, w.e.InitTimeout),
		}))
	}
}

// greet runs the hooks after the spawn, and waits until the worker is ready. It
// takes the lock itself.
func (w *worker) greet(proc workerproc.Process, event *hooks.Event) (*workerproc.Link, error) {
	e := w.e
	if w.slot.node.remote == nil || e.Hooks.Has(hooks.AfterSpawn) { // else it would cost a round trip
		event.PID = proc.PID()
	}
	if err := e.Hooks.Run(e.ctx, hooks.AfterSpawn, event); err != nil {
		return nil, err
	}
	spec := e.spec
	spec.Slot, spec.Workers, spec.Node, spec.Env = event.Slot, event.Workers, event.Node, event.Env
	spec.Hooks, spec.PipeSize = e.Hooks.ForWorker(), w.slot.node.pipeSize
	link := workerproc.NewLink(proc, e.shared)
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

// blame returns err as an Error of w. It needs no lock.
func (w *worker) blame(err error) *Error {
	failure := asError(err)
	failure.Node = w.slot.node.name
	return failure
}
