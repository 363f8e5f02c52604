package process

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxrssUnit is the unit of a peak in getrusage(2), in bytes.
const maxrssUnit = 1 << 10

// All lists the ids of all processes.
func All() []int { return NumbersIn("/proc") }

// A Stat is the start of proc_pid_stat(5).
type Stat struct {
	State                  rune
	Parent, Session, Flags int
}

// StatOf returns the Stat of a process or a thread, which is zero if that has exited.
func StatOf(id int) (s Stat) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/stat")
	afterName := text[bytes.LastIndexByte(text, ')')+1:]
	var group, terminal, foreground int
	_, _ = fmt.Sscanf(string(afterName), " %c %d %d %d %d %d %d", &s.State, &s.Parent, &group, &s.Session, &terminal, &foreground, &s.Flags)
	return s
}

// isBusy reports whether any thread of pid is running or waiting for a disk.
func isBusy(pid int) bool {
	return slices.ContainsFunc(NumbersIn("/proc/"+strconv.Itoa(pid)+"/task"), func(thread int) bool {
		state := StatOf(thread).State
		return state == 'R' || state == 'D'
	})
}

// SiblingsAtWork reports whether this worker, or another of the same parent, may have a command running.
func SiblingsAtWork() bool {
	for s := range sessions() {
		if StatOf(int(s)).Parent == os.Getppid() {
			return true
		}
	}
	return false
}

// AdoptOrphans makes grandchildren ours when their parents exit, so that they
// can be waited for.
func AdoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Executable returns a path to this very binary, even if it has been replaced.
// The real name comes first, because ps shows it.
func Executable() (string, error) {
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

// DiesWithParent covers the case of a guard or a worker dying together with its
// coordinator. No thread of either ends before the process does.
func DiesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// WakesWithParent continues a process that Ctrl-Z stopped when the coordinator
// dies, so that it sees its pipes close. The signal also comes when only the
// spawning thread ends, and is harmless then.
func WakesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGCONT}
}

// Descendants lists the living descendants of this process that are in its session.
func Descendants() []int {
	self := os.Getpid()
	session, children := StatOf(self).Session, map[int][]int{}
	for _, pid := range All() {
		if s := StatOf(pid); s.Session == session && s.State != 'Z' {
			children[s.Parent] = append(children[s.Parent], pid)
		}
	}
	found := children[self]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
