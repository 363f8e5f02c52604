package serve

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

// watchExit returns a descriptor that is readable once the child pid has exited,
// or None before Linux 5.3.
func watchExit(pid int) fdio.FD {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return fdio.None
	}
	return fdio.FD(fd)
}

// argumentLimit returns the bytes that execve(2) allows for the arguments, the
// environment and their pointers.
func argumentLimit() int {
	stack := unix.Rlimit{}
	_ = unix.Getrlimit(unix.RLIMIT_STACK, &stack) // zero gives the floor
	return int(min(max(stack.Cur/4, 128<<10), 6<<20))
}

// keepNiceness lets `nice gomap` reach the commands. Where the scheduler groups
// processes by session, niceness counts only within one, and the worker's new
// session competes with all others at 0; see "The autogroup feature" in sched(7).
func keepNiceness() {
	priority, err := unix.Getpriority(unix.PRIO_PROCESS, 0)
	nice := 20 - priority // the system call never returns a negative number
	if err != nil || nice == 0 {
		return
	}
	go func() { // the kernel takes ten such writes a second from all who are not root
		for errors.Is(os.WriteFile("/proc/self/autogroup", []byte(strconv.Itoa(nice)), 0), unix.EAGAIN) {
			time.Sleep(100 * time.Millisecond)
		}
	}()
}

// pathOf returns a path by which a command can open file, as often as it likes and
// whatever descriptors it closes.
func pathOf(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fdio.Of(file)) }

// reopen returns a new end of a pipe, which both reads and writes, and never waits.
func reopen(pipe fdio.FD) (fdio.FD, error) {
	fd, err := unix.Open(fmt.Sprintf("/proc/self/fd/%d", pipe), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	return fdio.FD(fd), err
}
