package driver

import (
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Dealing is closed when the workers that had to be ready are.
func (d *Driver) Dealing() <-chan struct{} { return d.dealing }

// Ended is closed when the run is over, though processes may be left.
func (d *Driver) Ended() <-chan struct{} { return d.ended }

// Suspend stops the workers and their commands, or continues them.
func (d *Driver) Suspend(stopped bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	sig := syscall.SIGCONT
	if d.suspended = stopped; stopped {
		sig = syscall.SIGSTOP
	}
	d.signal(sig)
	d.step(event.Event{Kind: event.Suspended, Flag: stopped})
}

// keepHolding is the goroutine that passes on what HoldWhile says.
func (d *Driver) keepHolding() {
	for !wait.Within(d.ended, holdCheck) {
		d.report(event.Event{Kind: event.Held, Flag: d.HoldWhile()})
	}
}

// Kill ends the run, and gives neither commands nor hooks time to clean up.
func (d *Driver) Kill() {
	d.hurry()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stop(failure.Signal(syscall.SIGKILL))
	d.signal(syscall.SIGKILL)
}

func (d *Driver) signal(sig syscall.Signal) {
	for w := range d.workers {
		w.signal(sig)
	}
}

// Progress describes the run.
func (d *Driver) Progress() sched.Progress {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sched == nil {
		return sched.Progress{Fraction: -1, Total: -1, Nodes: make([]sched.NodeCounts, len(d.Nodes))}
	}
	return d.sched.Progress(d.now())
}

// A Holding is what one worker is working on.
type Holding struct {
	Slot, PID int
	Node      string
	Place     span.Place
	For       time.Duration
}

// Holdings describes each worker.
func (d *Driver) Holdings() (holdings []Holding) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for w := range d.workers {
		h := Holding{Slot: w.slot.index + 1, PID: w.pid, Node: w.slot.node.Name}
		if b, ok := d.sched.Working(w.slot.index); ok {
			h.For, h.Place = d.now()-b.Began, d.store.Batch(b.ID).Place
		}
		holdings = append(holdings, h)
	}
	return holdings
}
