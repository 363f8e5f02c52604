// Package fdio moves bytes through raw descriptors with few copies and few
// wake-ups. Filters read and write 4 KiB at a time; a descriptor in Go's
// network poller wakes a thread for each of those, which costs more than the
// bytes do. So the pipes of a command stay out of the poller, and are visited
// only when there is much to move.
package fdio

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An FD is a descriptor, blocking or not. Its methods wait either way.
type FD int

// None is no descriptor: it is never readable, and every other use of it fails.
const None FD = -1

// Forever is the timeout that never ends.
const Forever time.Duration = -1

// DefaultPipeSize is the capacity of a pipe that nobody has resized.
const DefaultPipeSize = 64 << 10

// Of returns the descriptor of f. Unlike f.Fd, it leaves the mode alone.
func Of(f *os.File) FD {
	fd := None
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(raw uintptr) { fd = FD(raw) }) // else it is closed
	}
	return fd
}

// Read implements io.Reader.
func (fd FD) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(fd), p)
		switch {
		case errors.Is(err, unix.EAGAIN):
			fd.Readable(Forever)
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0 && len(p) > 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

// Write implements io.Writer.
func (fd FD) Write(p []byte) (int, error) { return NewWriter(fd, 0).Write(p) }

// SpliceTo moves up to size bytes from one pipe to another, and never waits.
func (fd FD) SpliceTo(dst FD, size int) (int, error) { return splice(dst, fd, nil, size) }

// Close closes the descriptor.
func (fd FD) Close() {
	if fd != None {
		_ = unix.Close(int(fd))
	}
}

// Pending returns how many bytes wait in the pipe.
func (fd FD) Pending() int {
	n, _ := unix.IoctlGetInt(int(fd), pendingRequest) // not a pipe: none
	return n
}

// Readable waits up to timeout until a read would not block.
func (fd FD) Readable(timeout time.Duration) bool { return fd.poll(unix.POLLIN, timeout) != 0 }

// Ready says which of the descriptors given to Poll are readable.
type Ready uint

// Has reports whether the one at index i is.
func (r Ready) Has(i int) bool { return r&(1<<i) != 0 }

// None reports whether none is.
func (r Ready) None() bool { return r == 0 }

// Poll is Readable for several descriptors, of which any may be None.
func Poll(fds []FD, timeout time.Duration) (ready Ready) {
	polled := make([]unix.PollFd, 0, 4)
	for _, fd := range fds {
		polled = append(polled, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	wait(polled, timeout)
	for i, p := range polled {
		if p.Revents != 0 {
			ready |= 1 << i
		}
	}
	return ready
}

// Writable reports whether a write would not block.
func (fd FD) Writable() bool { return fd.poll(unix.POLLOUT, 0) != 0 }

// HungUp waits up to timeout until the other end of the pipe is closed. Bytes
// that pass meanwhile do not wake it.
func (fd FD) HungUp(timeout time.Duration) bool { return fd.poll(unix.POLLHUP, timeout) != 0 }

// Watch is HungUp without a timeout, which gives up when cancel is hung up.
func (fd FD) Watch(cancel FD) (hungUp bool) {
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLHUP}, {Fd: int32(cancel), Events: unix.POLLHUP}}
	wait(fds, Forever)
	return fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0 && fds[1].Revents == 0
}

func (fd FD) poll(events int16, timeout time.Duration) int16 {
	fds := [1]unix.PollFd{{Fd: int32(fd), Events: events}}
	wait(fds[:], timeout)
	return fds[0].Revents
}

func wait(fds []unix.PollFd, timeout time.Duration) {
	for errors.Is(poll(fds, timeout), unix.EINTR) {
		timeout >>= 1 // so that a storm of signals cannot prolong it
	}
}
