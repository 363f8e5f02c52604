package fdio

import (
	"errors"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Forever is the timeout that never ends.
const Forever time.Duration = 1<<63 - 1

const (
	// yieldAfter is well under the 10 ms after which the runtime takes a goroutine's slot.
	yieldAfter = 4 * time.Millisecond
	// slotPatience is how long a wait keeps its slot. The runtime interrupts it a hundred
	// times a second, so by then it has cost as much as losing the slot does.
	slotPatience = 250 * time.Millisecond
)

// A Watch is something to wait for on a descriptor, which may be None. A hang-up ends any.
type Watch struct {
	fd     FD
	events int16
}

// Bytes is the Watch for something to read.
func (fd FD) Bytes() Watch { return Watch{fd, unix.POLLIN} }

// Room is the Watch for room to write.
func (fd FD) Room() Watch { return Watch{fd, unix.POLLOUT} }

// HangUp is the Watch for the other end of a pipe to close. Bytes that pass do not end it.
func (fd FD) HangUp() Watch { return Watch{fd, unix.POLLHUP} }

// Readable waits up to timeout until a read would not block.
func (fd FD) Readable(timeout time.Duration) bool { return Wait(timeout, fd.Bytes()).Has(0) }

// Writable reports whether a write would not block.
func (fd FD) Writable() bool { return Wait(0, fd.Room()).Has(0) }

// HungUp waits up to timeout until the other end of the pipe is closed.
func (fd FD) HungUp(timeout time.Duration) bool { return Wait(timeout, fd.HangUp()).Has(0) }

// Ready says which of the watches of a wait have come about.
type Ready uint

// Has reports whether the one at index i has.
func (r Ready) Has(i int) bool { return r&(1<<i) != 0 }

// Wait waits up to timeout for any of the watches.
func Wait(timeout time.Duration, watches ...Watch) Ready { return wait(false, timeout, watches) }

func wait(inSlot bool, timeout time.Duration, watches []Watch) (ready Ready) {
	polled := make([]unix.PollFd, 0, 8) // on the stack
	for _, w := range watches {
		polled = append(polled, unix.PollFd{Fd: int32(w.fd), Events: w.events})
	}
	for start, left := time.Now(), timeout; errors.Is(poll(polled, left, inSlot), unix.EINTR); {
		if timeout != Forever {
			left = max(timeout-time.Since(start), 0)
		}
	}
	for i, p := range polled {
		if p.Revents != 0 {
			ready |= 1 << i
		}
	}
	return ready
}

// A Waiter serves a goroutine that only goes from one system call to the next. The runtime
// takes the scheduler slot of such a one every 10 ms, and after each time its monitor wakes
// some sixty times. On a crowded machine that took two thirds of all context switches.
type Waiter struct {
	// Alone says that no other goroutine is in a hurry, so that a wait may keep its slot.
	Alone bool

	yielded time.Time
}

// yield starts a new turn of 10 ms, unless it just has.
func (w *Waiter) yield() {
	if time.Since(w.yielded) > yieldAfter {
		runtime.Gosched()
		w.yielded = time.Now()
	}
}

// Wait is like the function.
func (w *Waiter) Wait(timeout time.Duration, watches ...Watch) Ready {
	if w.yield(); w.Alone {
		if ready := wait(true, min(timeout, slotPatience), watches); ready != 0 || timeout <= slotPatience {
			return ready
		}
		if timeout != Forever {
			timeout -= slotPatience
		}
	}
	return Wait(timeout, watches...)
}
