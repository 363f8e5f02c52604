package pipeline

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// An engine is the coordinator of one run. It is a monitor: a producer offers
// records, each worker has a goroutine that sends and one that receives, and a
// collector delivers results. Each reports what happened under the one lock and
// calls advance, which decides what happens next. Nothing that can block for
// long is done under the lock. Unless its comment says otherwise, a method of
// the engine, or of a worker, needs the lock.
type engine struct {
	*setup
	pool *buffer.Pool
	sink sink.Sink
	log  *eventLog

	ctx     context.Context // of hooks; ends with the run
	cancel  context.CancelCauseFunc
	running sync.WaitGroup // the workers' goroutines

	mu          sync.Mutex
	needsInput  sync.Cond // the producer waits here
	hasOutput   sync.Cond // the collector
	hasRoom     sync.Cond // receivers
	alarm       *time.Timer
	alarmAt     time.Time
	allReady    chan struct{} // closed when dealing may start
	ended       chan struct{} // closed when the run is over
	phase       phase
	over        bool
	err         error
	suspended   bool
	noticesSaid map[string]bool

	intake
	dealer
	collector
	recovery
	slots  []*slot
	nodes  []*node
	header outputHeader
	tally  Snapshot
}

// A phase is how far a run has come. It may be over in any of them.
type phase int

const (
	planning phase = iota // the start of the input may yet change the plan
	warming               // the slots exist, and some workers must be ready first
	dealing
	flushing // the output has failed or met a failure, and is being closed
)

// A total counts input.
type total struct{ batches, records, bytes int64 }

func newEngine(p *setup) *engine {
	e := &engine{
		setup: p, pool: buffer.NewPool(p.MaxMemory),
		allReady: make(chan struct{}), ended: make(chan struct{}), noticesSaid: map[string]bool{},
	}
	e.needsInput.L, e.hasOutput.L, e.hasRoom.L = &e.mu, &e.mu, &e.mu
	e.ctx, e.cancel = context.WithCancelCause(context.Background())
	e.unread, e.meanSize, e.swell = -1, 1, 1
	e.sizer = sizer{target: p.target, limit: p.Timeout}
	return e
}

// do runs f under the lock, and then acts on what it changed.
func (e *engine) do(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
	e.advance()
}

// advance deals what can be dealt, and wakes whoever can go on.
func (e *engine) advance() {
	if e.phase == dealing && !e.over && !e.suspended {
		e.deal(time.Now())
	}
	if e.over || e.wantsInput() || e.settled() {
		e.needsInput.Broadcast()
	}
	if e.over || e.settled() || e.collectable() != nil {
		e.hasOutput.Signal()
	}
	e.hasRoom.Broadcast()
}

// due reports whether t has come. If not, advance will be called when it has.
func (e *engine) due(t, now time.Time) bool {
	if !now.Before(t) {
		return true
	}
	if e.alarmAt.IsZero() || t.Before(e.alarmAt) {
		if e.alarmAt = t; e.alarm == nil {
			e.alarm = time.AfterFunc(t.Sub(now), func() { e.do(func() { e.alarmAt = time.Time{} }) })
		} else {
			e.alarm.Reset(t.Sub(now))
		}
	}
	return false
}

// every calls f once a period, until the run is over. It needs no lock.
func (e *engine) every(period time.Duration, f func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-e.ended:
			return
		case <-ticker.C:
			f()
		}
	}
}

// run works until the input is done or the run is stopped, and returns when no
// process is left. It takes the lock itself. Someone else must call begin, offer
// the records, and end the input.
func (e *engine) run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		e.do(func() { e.stop(context.Cause(ctx)) })
		e.stderr.giveUpSoon()
	})()
	collected := make(chan struct{})
	go func() {
		defer close(collected)
		e.collect()
	}()
	<-e.ended
	e.do(func() {}) // whoever ended it may still be starting a goroutine
	e.running.Wait()
	e.closeNodes()
	e.Hooks.Close()
	if e.ownsOutput {
		<-collected
	} else {
		awaitBriefly(collected) // after a failure, it may be stuck on a reader that does not read
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.alarm != nil {
		e.alarm.Stop()
	}
	e.backlog.Clear()
	for b := e.order.head; b != nil; b = b.next {
		if b != e.delivering {
			b.release()
		}
	}
	e.pool.Close()
	e.log.close()
	if e.err == nil {
		return e.verdict()
	}
	return e.err
}

func awaitBriefly(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(250 * time.Millisecond):
	}
}

// stop ends the run at once. The first error wins.
func (e *engine) stop(err error) {
	if e.err == nil {
		e.err = err
	}
	if !e.over {
		e.over = true
		e.cancel(err)
		close(e.ended)
	}
	sig, signalled := errors.AsType[Signal](err)
	if !signalled {
		sig = Signal(syscall.SIGTERM)
	}
	for w := range e.workers {
		if err == nil && w.idle() && w.ready {
			w.dismiss()
		} else {
			w.abandon(syscall.Signal(sig))
		}
	}
}

// notice passes a remark on, once.
func (e *engine) notice(text string) {
	if e.Notice != nil && !e.noticesSaid[text] {
		e.noticesSaid[text] = true
		e.running.Go(func() { e.Notice(text) })
	}
}
