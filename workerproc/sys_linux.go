package workerproc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

// executable returns a path to this very binary, even if it has been replaced.
// The real name comes first, because ps shows it.
func executable() (string, error) {
	const self = "/proc/self/exe"
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	named, _ := os.Stat(path) // gone: not the same file
	if running, err := os.Stat(self); err == nil && !os.SameFile(named, running) {
		return self, nil
	}
	return path, nil
}

// workerAttr wakes a worker that Ctrl-Z stopped when the coordinator dies, so
// that it sees its link close. The signal also comes when only the spawning
// thread ends, and is harmless then.
func workerAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGCONT}
}

// commandAttr covers the case of a worker and its coordinator dying together.
// No thread of a worker ends before the worker does.
func commandAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// watchExit returns a descriptor that is readable once the child pid has exited,
// or -1 before Linux 5.3.
func watchExit(pid int) fdio.FD {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1
	}
	return fdio.FD(fd)
}

// adoptOrphans makes grandchildren ours when their parents exit, so that they
// can be waited for.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// argumentLimit returns the bytes that execve(2) allows for the arguments, the
// environment and their pointers.
func argumentLimit() int {
	stack := unix.Rlimit{}
	_ = unix.Getrlimit(unix.RLIMIT_STACK, &stack) // zero gives the floor
	return int(min(max(stack.Cur/4, 128<<10), 6<<20))
}

// processes lists the ids of all processes.
func processes() (pids []int) { return numbersIn("/proc") }

// continueForks continues the children of spawner that have left its session but have
// not reached exec. A SIGSTOP to its process group can catch one as it leaves, and then
// the group's SIGCONT misses it, and its spawn would never return.
func continueForks(spawner int) {
	const forkedNoExec = 0x40 // PF_FORKNOEXEC
	for _, pid := range processes() {
		var state rune
		var parent, group, session, terminal, foreground, flags int
		_, err := fmt.Sscanf(statOf("/proc/"+strconv.Itoa(pid)), " %c %d %d %d %d %d %d", &state, &parent, &group, &session, &terminal, &foreground, &flags)
		if err == nil && parent == spawner && session == pid && flags&forkedNoExec != 0 {
			_ = syscall.Kill(pid, syscall.SIGCONT) // it may have exited
		}
	}
}

// isBusy reports whether any thread of pid is running or waiting for a disk.
func isBusy(pid int) bool {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	return slices.ContainsFunc(numbersIn(tasks), func(task int) bool {
		stat := statOf(tasks + strconv.Itoa(task))
		return strings.HasPrefix(stat, " R") || strings.HasPrefix(stat, " D")
	})
}

// statOf returns the fields of proc_pid_stat(5) that follow the name, or nothing
// if the process has exited.
func statOf(dir string) string {
	stat, _ := os.ReadFile(dir + "/stat")
	return string(stat[bytes.LastIndexByte(stat, ')')+1:])
}
