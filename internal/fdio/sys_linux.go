package fdio

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Calls that wait for no other process are raw: Go's runtime would take the scheduler slot
// from one that lasts some tens of microseconds. See Waiter for what that costs.

func pending(fd FD) int {
	var n int32
	_, _, _ = unix.RawSyscall(unix.SYS_IOCTL, uintptr(fd), unix.TIOCINQ, uintptr(unsafe.Pointer(&n))) // FIONREAD
	return int(n)
}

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
	n, _, errno := unix.RawSyscall6(unix.SYS_SPLICE, uintptr(src), uintptr(unsafe.Pointer(offset)), uintptr(dst), 0, uintptr(size), unix.SPLICE_F_NONBLOCK)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// poll waits. With inSlot, the goroutine keeps its scheduler slot meanwhile.
func poll(fds []unix.PollFd, timeout time.Duration, inSlot bool) error {
	var limit *unix.Timespec
	if timeout != Forever {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	if !inSlot {
		_, err := unix.Ppoll(fds, limit, nil)
		return err
	}
	if _, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(unsafe.SliceData(fds))), uintptr(len(fds)), uintptr(unsafe.Pointer(limit)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
