package workerproc

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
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

// treeIsBusy reports whether another process of the worker's group is running
// or waiting for a disk.
func treeIsBusy() bool {
	group := strconv.Itoa(os.Getpid())
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well formed
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // it may have exited
		// After the name in parentheses come the state, the parent and the group.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 2 && string(fields[2]) == group && path != "/proc/"+group+"/stat" && bytes.ContainsAny(fields[0], "RD") {
			return true
		}
	}
	return false
}
