// Package driver carries out what the scheduler decides, and tells it what
// happened. It owns the goroutines, the links and the timers, and has no policy.
//
// A producer offers records, each worker has a goroutine that sends and one that
// receives, and a collector delivers results. Each reports an event under the
// one lock, and the effects that come back move bytes between queues and wake
// whoever has work. Nothing that can block for long is done under the lock.
// Exported methods take it themselves; others need it, unless they say otherwise.
package driver

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/driver/eventlog"
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/driver/patience"
	"github.com/gomap/gomap/pipeline/internal/driver/store"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// lingerLimit is how long a dismissed worker may take to exit.
	lingerLimit = 10 * time.Second
	// holdCheck is how often HoldWhile is asked.
	holdCheck = 20 * time.Millisecond
)

// Options are what a run has from its start.
type Options struct {
	Name      string // of the command or function, for messages
	Pool      *buffer.Pool
	MaxRecord int
	Parks     bool // results may wait in the pipes that the workers leave

	Nodes   []nodes.Node // see Connect
	Shared  []*os.File
	Hooks   *hooks.Registry
	Env     []string // NAME=value, for every worker
	SlotEnv map[string][]string

	Stderr *patience.Writer
	Notice func(text string) // may be nil
	Log    *eventlog.Log     // likewise
	Jobs   Jobs
	// HoldWhile, unless nil, is asked now and then whether to start no batch beside those that run.
	HoldWhile func() bool
}

// A Driver drives one run. Someone must call Run, and meanwhile Begin, give
// records to the Inlet, and end the input.
type Driver struct {
	Options
	Inlet *Inlet

	ctx      context.Context // of hooks; ends with the run
	cancel   context.CancelCauseFunc
	cleanup  context.Context // of after-exit hooks, which outlive it
	hurry    context.CancelFunc
	running  sync.WaitGroup // goroutines that Run waits for
	dealing  chan struct{}  // closed when the workers that had to be ready are
	ended    chan struct{}
	epoch    time.Time
	settings config.Config
	spec     protocol.Spec

	mu        sync.Mutex
	sched     *sched.Scheduler // nil before Begin
	event     event.Event
	alarm     *time.Timer
	store     *store.Store
	command   Command
	slots     []*slot
	reached   int // of those, the first that have had a worker
	collector *collector
	exam      *Exam // nil unless the command is examined
	suspended bool
	said      map[string]bool

	over    bool
	orderly bool    // all that was due has been delivered
	err     error   // the first wins
	failure *report // or this, which is yet to be put in words
}

// New returns a Driver that has started nothing.
func New(o Options) *Driver {
	d := &Driver{Options: o, dealing: make(chan struct{}), ended: make(chan struct{}), epoch: time.Now(), said: map[string]bool{}}
	d.ctx, d.cancel = context.WithCancelCause(context.Background())
	d.cleanup, d.hurry = context.WithCancel(context.Background())
	d.store, d.collector, d.Inlet = &store.Store{Pool: o.Pool}, newCollector(d), newInlet(d)
	d.alarm = time.AfterFunc(time.Hour, func() { d.report(event.Event{Kind: event.Tick}) })
	d.alarm.Stop()
	return d
}

// Begin makes the slots, whose workers will be given spec, and starts those that
// must be ready before any record is dealt. Only the first call counts.
func (d *Driver) Begin(c config.Config, spec protocol.Spec) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sched != nil || d.over {
		return
	}
	d.settings, d.spec, d.slots = c, spec, newSlots(d.Nodes)
	d.sched = sched.New(c, d.store)
	if d.HoldWhile != nil {
		d.step(event.Event{Kind: event.Held, Flag: d.HoldWhile()})
		d.running.Go(d.keepHolding)
	}
	d.step(event.Event{Kind: event.Tick})
}

// report takes the lock, and gives the scheduler an event.
func (d *Driver) report(e event.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.step(e)
}

// step gives the scheduler an event, and carries out its effects.
func (d *Driver) step(e event.Event) {
	if d.sched == nil {
		return
	}
	var err error
	d.event = e // so that it needs no allocation
	effects := d.sched.Step(d.now(), &d.event)
	for i := range effects {
		err = cmp.Or(err, d.apply(&effects[i]))
	}
	if err != nil {
		d.stop(err)
	}
}

func (d *Driver) now() time.Duration { return time.Since(d.epoch) }

func (d *Driver) apply(e *effect.Effect) error {
	switch e.Kind {
	case effect.Start:
		d.slots[e.Slot].start(d)
	case effect.Hook, effect.Open, effect.Feed, effect.Refeed, effect.Close, effect.Reclaim, effect.Admit, effect.Dismiss, effect.Abandon, effect.Keep:
		return d.slots[e.Slot].worker.apply(e)
	case effect.Tried:
		d.store.Batch(e.Batch.ID).Status = int(e.N)
		w := d.slots[e.Slot].worker
		w.jobs.timedOut = e.Failure != nil && e.Failure.Kind == effect.TimedOut
		w.logBatch(e)
	case effect.Done, effect.Deliver:
		d.collector.apply(e)
	case effect.Free:
		b := d.store.Batch(e.Batch.ID)
		d.collector.drop(b.Output...)
		b.Output = nil
		fallthrough
	case effect.Empty, effect.Recall, effect.DropOutput, effect.DropInput:
		return d.store.Apply(e)
	case effect.Sated:
		d.Inlet.sated.Store(true)
	case effect.DropBacklog:
		d.store.Backlog.Clear()
		d.Inlet.refused = true
		fallthrough
	case effect.ReadMore, effect.Settled:
		d.Inlet.wake(e.Flag)
	case effect.Dealing:
		close(d.dealing)
	case effect.Ask:
		d.exam.start()
	case effect.Notice:
		r := d.describe(e.Failure)
		d.running.Go(func() { d.notice(r.error().Error()) })
	case effect.Alarm:
		d.alarm.Reset(time.Duration(e.N) - d.now())
	case effect.End:
		if d.orderly = e.Flag; d.err == nil && e.Failure != nil {
			d.failure = d.collector.reportOf(e.Failure)
		}
		d.end()
	}
	return nil
}

// notice passes a remark on, once. It must be called without the lock.
func (d *Driver) notice(text string) {
	d.mu.Lock()
	said := d.said[text]
	d.said[text] = true
	d.mu.Unlock()
	if d.Notice != nil && !said {
		d.Notice(text)
	}
}

// Stop ends the run at once. The first error wins.
func (d *Driver) Stop(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stop(err)
}

func (d *Driver) stop(err error) {
	if d.err == nil && d.failure == nil {
		d.err = err
	}
	d.step(event.Event{Kind: event.Stopped})
	d.end()
}

// end wakes all who wait, and ends the workers, except any that are leaving after a success.
func (d *Driver) end() {
	if !d.over {
		d.over = true
		d.alarm.Stop()
		d.cancel(d.err)
		close(d.ended)
		d.Inlet.wake(false)
		d.collector.wake.Signal()
	}
	sig, signalled := errors.AsType[failure.Signal](d.err)
	if !signalled {
		sig = failure.Signal(syscall.SIGTERM)
	}
	for w := range d.workers {
		if w.linger == nil || d.err != nil || d.failure != nil {
			w.abandon(syscall.Signal(sig))
		}
	}
}

// workers yields the workers that exist.
func (d *Driver) workers(yield func(*worker) bool) {
	for _, s := range d.slots {
		if s.worker != nil && !yield(s.worker) {
			return
		}
	}
}

// An Outlet is where results go.
type Outlet struct {
	sink.Sink
	// Prompt means that it never blocks for long, so that even a stopped run waits for it.
	Prompt bool
	// Watched, unless nil, is a pipe or the like whose reader may leave.
	Watched *os.File
	// Verify, unless nil, has the last word on a run that went well.
	Verify func() error
}

// Run delivers results until the input is done or the run is stopped, and returns
// when no process is left.
func (d *Driver) Run(ctx context.Context, out Outlet) error {
	defer context.AfterFunc(ctx, func() {
		d.Stop(context.Cause(ctx))
		d.Stderr.GiveUpSoon()
	})()
	collected := make(chan struct{})
	go func() {
		defer close(collected)
		d.collector.run(out)
	}()
	if out.Watched != nil {
		d.running.Go(func() { watchReader(d, out.Watched) })
	}

	<-d.ended
	d.mu.Lock() // whoever ended it may still be starting a goroutine
	patient := d.orderly
	d.mu.Unlock()
	d.running.Wait()
	nodes.Disconnect(d.Nodes)
	d.Hooks.Close()
	if out.Prompt {
		<-collected
	} else {
		patience.Await(ctx, collected, patient)
	}
	logErr := d.Log.Close(ctx)

	d.mu.Lock()
	d.store.Clear()
	err, failed := d.err, d.failure
	d.mu.Unlock()
	d.Pool.Close()
	if failed != nil {
		return failed.error()
	}
	return cmp.Or(err, logErr)
}
