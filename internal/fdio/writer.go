package fdio

import (
	"errors"
	"io"
	"slices"

	"golang.org/x/sys/unix"
)

// ErrFull means that a pipe has no room for more just now.
var ErrFull error = unix.EAGAIN

// copySize is the bytes that are copied at a time where they cannot be spliced.
const copySize = 2 * DefaultPipeSize

// A Writer writes to a descriptor. Where that is a pipe, it can lend pages in
// place of copying them, and it lets a full pipe drain before it writes again.
type Writer struct {
	Waiter Waiter

	fd       FD
	copyOnly bool // splicing has been refused
	nap      Nap
	written  int64
	copied   []byte // what TryCopy last read
	held     []byte // the part of that for which there was no room
}

// NewWriter returns a Writer to fd, which is a pipe of the given capacity or,
// if that is 0, anything.
func NewWriter(fd FD, capacity int) *Writer {
	return &Writer{fd: fd, copyOnly: capacity == 0}
}

// Written returns the count of bytes that have reached the descriptor.
func (w *Writer) Written() int64 { return w.written }

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	return w.finish(func(done int) (int, error) { return w.tryWrite(p[done:]) })
}

// Lend is Write without the copy. The pipe, and whatever its reader splices
// into, refers to the pages of p for an unknown time: never change them again.
func (w *Writer) Lend(p []byte) (n int, err error) {
	if !w.copyOnly {
		n, err = w.finish(func(done int) (int, error) {
			return w.try(len(p)-done, func(more int) (int, error) { return Vmsplice(w.fd, p[done+more:]) })
		})
		if w.copyOnly = Refused(err); !w.copyOnly {
			return n, err
		}
	}
	rest, err := w.Write(p[n:])
	return n + rest, err
}

// CopyPipe moves size bytes that wait in the pipe src, and returns how many it took.
func (w *Writer) CopyPipe(src FD, size int) (taken int, err error) {
	return w.finish(func(done int) (int, error) { return w.TryCopy(src, nil, size-done) })
}

// TryCopy moves size bytes that wait in the pipe src or, if offset is not nil, lie there in
// the file src. It advances offset, and returns io.ErrUnexpectedEOF if the file is too short.
// After ErrFull it must be called again, even if it has taken all.
func (w *Writer) TryCopy(src FD, offset *int64, size int) (taken int, err error) {
	if !w.copyOnly {
		taken, err = w.try(size, func(done int) (int, error) { return splice(w.fd, src, offset, size-done) })
		if w.copyOnly = Refused(err); !w.copyOnly {
			return taken, err
		}
	}
	for {
		n, err := w.tryWrite(w.held)
		if w.held = w.held[n:]; err != nil || taken == size {
			return taken, err
		}
		w.copied = slices.Grow(w.copied[:0], min(size-taken, copySize))
		if n, err = readAt(src, offset, w.copied[:min(size-taken, copySize)]); err != nil {
			return taken, err
		}
		w.held, taken = w.copied[:n], taken+n
	}
}

// readAt reads at *offset and advances it or, if offset is nil, just reads.
func readAt(src FD, offset *int64, p []byte) (int, error) {
	if offset == nil {
		return src.Read(p)
	}
	for {
		switch n, err := unix.Pread(int(src), p, *offset); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.ErrUnexpectedEOF
		default:
			*offset += int64(n)
			return n, nil
		}
	}
}

func (w *Writer) tryWrite(p []byte) (int, error) {
	return w.try(len(p), func(done int) (int, error) { return unix.Write(int(w.fd), p[done:]) })
}

// try repeats a system call until it has moved size bytes, or fails.
func (w *Writer) try(size int, call func(done int) (int, error)) (done int, err error) {
	for done < size {
		switch n, err := call(done); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, io.ErrUnexpectedEOF
		default:
			done, w.written = done+n, w.written+int64(n)
		}
	}
	return done, nil
}

// finish repeats a try for as long as it finds the pipe full.
func (w *Writer) finish(try func(done int) (int, error)) (done int, err error) {
	for {
		n, err := try(done)
		if done += n; !errors.Is(err, ErrFull) {
			return done, err
		}
		w.nap.whileDraining(&w.Waiter, w.fd)
		w.Waiter.Wait(Forever, w.fd.Room())
	}
}

// Refused reports whether err means that the kernel, the file system or a
// sandbox does not splice, so that the bytes must be copied.
func Refused(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM) || errors.Is(err, errors.ErrUnsupported)
}
