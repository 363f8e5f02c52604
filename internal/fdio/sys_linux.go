package fdio

import (
	"time"

	"golang.org/x/sys/unix"
)

const pendingRequest = unix.TIOCINQ // FIONREAD

// Pipe returns the ends of a blocking, close-on-exec pipe.
func Pipe() (r, w FD, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return FD(ends[0]), FD(ends[1]), err
}

// Grow tries to make the pipe hold size bytes, which a user's quota may forbid.
// It returns the capacity, or 0 if fd is not a pipe.
func (fd FD) Grow(size int) int {
	capacity, err := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0)
	if err != nil {
		return 0
	}
	if capacity < size {
		if grown, err := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size); err == nil {
			return grown
		}
	}
	return capacity
}

// Vmsplice lends as much of p as fits to the pipe dst; see Writer.Lend.
func Vmsplice(dst FD, p []byte) (int, error) {
	iov := []unix.Iovec{{Base: &p[0]}}
	iov[0].SetLen(len(p))
	return unix.Vmsplice(int(dst), iov, unix.SPLICE_F_NONBLOCK)
}

func splice(dst, src FD, offset *int64, size int) (int, error) {
	n, err := unix.Splice(int(src), offset, int(dst), nil, size, unix.SPLICE_F_NONBLOCK)
	return int(n), err
}

func poll(fds []unix.PollFd, timeout time.Duration) error {
	var limit *unix.Timespec
	if timeout >= 0 {
		spec := unix.NsecToTimespec(int64(timeout))
		limit = &spec
	}
	_, err := unix.Ppoll(fds, limit, nil)
	return err
}
