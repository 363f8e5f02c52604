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

	"golang.org/x/sys/unix"
)

// An FD is a descriptor, blocking or not. Its methods wait either way.
type FD int

// None is no descriptor: it is never readable, and every other use of it fails.
const None FD = -1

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

// Pending returns how many bytes wait in the pipe, or 0 if fd is none.
func (fd FD) Pending() int { return pending(fd) }
