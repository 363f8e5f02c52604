package fdio

import (
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// ErrStopped is returned by a Writer that was stopped.
var ErrStopped = errors.New("write stopped")

// stopCheck is how long a Writer waits on a full pipe before it arranges to hear of Stop.
// Looking now and then would not do: each time wakes the runtime's monitor dozens of times.
const stopCheck = 50 * time.Millisecond

// A Writer writes to a descriptor. Where that is a pipe, it can lend pages in
// place of copying them, and it lets a full pipe drain before it writes again.
// Stop may be called from any goroutine; the rest, from one at a time.
type Writer struct {
	fd       FD
	copyOnly bool // splicing has been refused
	nap      Nap

	mu      sync.Mutex // held across each system call and its count
	written int64
	stopped bool
	wake    *FD // unless nil, a pipe that a long wait watches
}

// NewWriter returns a Writer to fd, which is a pipe of the given capacity or,
// if that is 0, anything.
func NewWriter(fd FD, capacity int) *Writer {
	return &Writer{fd: fd, copyOnly: capacity == 0}
}

// Write implements io.Writer.
func (w *Writer) Write(p []byte) (int, error) {
	return w.repeat(len(p), func(done int) (int, error) { return unix.Write(int(w.fd), p[done:]) })
}

// Lend is Write without the copy. The pipe, and whatever its reader splices
// into, refers to the pages of p for an unknown time: never change them again.
func (w *Writer) Lend(p []byte) (n int, err error) {
	if !w.copyOnly {
		n, err = w.repeat(len(p), func(done int) (int, error) { return Vmsplice(w.fd, p[done:]) })
		if w.copyOnly = Refused(err); !w.copyOnly {
			return n, err
		}
	}
	rest, err := w.Write(p[n:])
	return n + rest, err
}

// CopyPipe moves size bytes from the pipe src, and returns how many it took.
func (w *Writer) CopyPipe(src FD, size int) (taken int, err error) {
	for taken < size && err == nil {
		src.Readable(Forever)
		ready := min(src.Pending(), size-taken)
		if ready == 0 {
			return taken, io.ErrUnexpectedEOF
		}
		var n int
		n, err = w.copy(src, nil, ready)
		taken += n
	}
	return taken, err
}

// CopyFile moves size bytes at offset in the file src. It returns
// io.ErrUnexpectedEOF if the file is too short.
func (w *Writer) CopyFile(src FD, offset int64, size int) error {
	_, err := w.copy(src, &offset, size)
	return err
}

func (w *Writer) copy(src FD, offset *int64, size int) (taken int, err error) {
	if !w.copyOnly {
		taken, err = w.repeat(size, func(done int) (int, error) { return splice(w.fd, src, offset, size-done) })
		if w.copyOnly = Refused(err); !w.copyOnly {
			return taken, err
		}
	}
	buf := make([]byte, min(size-taken, 2*DefaultPipeSize))
	for taken < size {
		n, err := readAt(src, offset, buf[:min(len(buf), size-taken)])
		if err != nil {
			return taken, err
		}
		taken += n
		if _, err := w.Write(buf[:n]); err != nil {
			return taken, err
		}
	}
	return taken, nil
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

// Stop fails this and all later writes, and returns the final count of bytes
// written. It waits for a system call in progress, so fd should not block.
func (w *Writer) Stop() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped = true; w.wake != nil {
		_, _ = w.wake.Write([]byte{0}) // it is empty, and has a reader
	}
	return w.written
}

// Written returns the count of bytes written, and whether it is final.
func (w *Writer) Written() (n int64, stopped bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.written, w.stopped
}

// repeat calls step until it has moved size bytes.
func (w *Writer) repeat(size int, step func(done int) (int, error)) (done int, err error) {
	for done < size {
		w.mu.Lock()
		n, err := 0, ErrStopped
		if !w.stopped {
			n, err = step(done)
		}
		w.written += int64(max(n, 0))
		w.mu.Unlock()

		switch {
		case errors.Is(err, unix.EAGAIN):
			w.awaitRoom()
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, io.ErrUnexpectedEOF
		default:
			done += n
		}
	}
	return done, nil
}

func (w *Writer) awaitRoom() {
	w.nap.whileDraining(w.fd)
	if w.fd.poll(unix.POLLOUT, stopCheck) != 0 {
		return
	}
	woken, wake, err := Pipe()
	if err != nil {
		return // and look again
	}
	defer woken.Close()
	defer wake.Close()
	defer w.wakeBy(nil)
	if w.wakeBy(&wake) {
		wait([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLOUT}, {Fd: int32(woken), Events: unix.POLLIN}}, Forever)
	}
}

// wakeBy says how Stop should end a wait, and reports whether it has yet to be called.
func (w *Writer) wakeBy(pipe *FD) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wake = pipe
	return !w.stopped
}

// Refused reports whether err means that the kernel, the file system or a
// sandbox does not splice, so that the bytes must be copied.
func Refused(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM) || errors.Is(err, errors.ErrUnsupported)
}
