package fdio

import (
	"cmp"
	"time"
)

// A Nap is how long to leave a busy pipe alone so that, on each visit, about
// three quarters of it have moved. It adapts to what each nap brings. The zero
// Nap is ready for use.
type Nap struct {
	length time.Duration
	began  time.Time // zero between naps
}

const (
	shortestNap = 20 * time.Microsecond
	firstNap    = 250 * time.Microsecond // right for the fastest commands
	longestNap  = 4 * time.Millisecond
)

// Begin starts a nap, and returns its length.
func (n *Nap) Begin() time.Duration {
	n.began, n.length = time.Now(), cmp.Or(n.length, firstNap)
	return n.length
}

// Left returns how much of the nap is, which is 0 if there is none.
func (n *Nap) Left() time.Duration {
	if n.began.IsZero() {
		return 0
	}
	return max(n.length-time.Since(n.began), 0)
}

// End ends the nap, if there is one, during which so much of a pipe's capacity has moved.
func (n *Nap) End(moved, capacity int) {
	switch {
	case n.began.IsZero():
	case moved > capacity*7/8:
		n.length = max(n.length/2, shortestNap)
	case moved < capacity*5/8 && n.Left() == 0:
		n.length = min(n.length*5/4, longestNap)
	}
	n.began = time.Time{}
}

// WhileFilling lets a pipe of the given capacity fill, unless it has or is hung up.
func (n *Nap) WhileFilling(w *Waiter, pipe FD, capacity int) {
	if pipe.Pending() < capacity/2 {
		w.Wait(n.Begin(), pipe.HangUp())
		n.End(pipe.Pending(), capacity)
	}
}

// whileDraining lets a full pipe drain, unless it is hung up.
func (n *Nap) whileDraining(w *Waiter, pipe FD) {
	if full := pipe.Pending(); full > 0 {
		w.Wait(n.Begin(), pipe.HangUp())
		n.End(full-pipe.Pending(), full)
	}
}
