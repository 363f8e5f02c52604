//go:build !linux

package fdio

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func pending(fd FD) int {
	const fionread = 0x4004667f
	n, _ := unix.IoctlGetInt(int(fd), fionread)
	return n
}

// Pipe returns the ends of a blocking, close-on-exec pipe.
func Pipe() (r, w FD, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return -1, -1, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return FD(ends[0]), FD(ends[1]), nil
}

// Grow returns the capacity of the pipe, which is fixed here, or 0 if fd is not
// a pipe.
func (fd FD) Grow(int) int {
	var stat unix.Stat_t
	if unix.Fstat(int(fd), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return 0
	}
	return DefaultPipeSize
}

// Vmsplice is refused: only Linux has it.
func Vmsplice(FD, []byte) (int, error) { return 0, errors.ErrUnsupported }

func splice(_, _ FD, _ *int64, _ int) (int, error) { return 0, errors.ErrUnsupported }

func poll(fds []unix.PollFd, timeout time.Duration, _ bool) error {
	milliseconds := -1
	if timeout != Forever {
		milliseconds = int((timeout + time.Millisecond - 1) / time.Millisecond)
	}
	_, err := unix.Poll(fds, milliseconds)
	return err
}
