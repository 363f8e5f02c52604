package fdio

import (
	"cmp"
	"runtime"
	"time"
)

// A Nap is how long to leave a busy pipe alone so that, on each visit, about
// three quarters of it have moved. It adapts to what each nap brings, and ends
// early if the pipe is hung up. The zero Nap is ready for use.
type Nap struct {
	length  time.Duration
	yielder Yielder
}

const (
	shortestNap = 20 * time.Microsecond
	firstNap    = 250 * time.Microsecond // right for the fastest commands
	longestNap  = 4 * time.Millisecond
)

// WhileFilling lets a pipe of the given capacity fill, unless it has.
func (n *Nap) WhileFilling(pipe FD, capacity int) {
	if pipe.Pending() < capacity/2 {
		n.take(pipe)
		n.adapt(pipe.Pending(), capacity)
	}
}

// whileDraining lets a full pipe drain.
func (n *Nap) whileDraining(pipe FD) {
	if full := pipe.Pending(); full > 0 {
		n.take(pipe)
		n.adapt(full-pipe.Pending(), full)
	}
}

func (n *Nap) take(pipe FD) {
	n.yielder.Yield()
	n.length = cmp.Or(n.length, firstNap)
	pipe.HungUp(n.length)
}

func (n *Nap) adapt(moved, capacity int) {
	switch {
	case moved > capacity*7/8:
		n.length = max(n.length/2, shortestNap)
	case moved < capacity*5/8:
		n.length = min(n.length*5/4, longestNap)
	}
}

// A Yielder serves a goroutine that only goes from one system call to the next.
// Such a one loses its scheduler slot every 10 ms, and each loss makes the
// runtime's monitor wake some sixty times. Yielding now and then prevents that.
type Yielder struct{ last time.Time }

// Yield yields, unless it just has.
func (y *Yielder) Yield() {
	if time.Since(y.last) > 4*time.Millisecond {
		runtime.Gosched()
		y.last = time.Now()
	}
}
