package supervise

import (
	"os"
	"syscall"

	"github.com/gomap/gomap/workerproc/internal/process"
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

// continueForks continues the children of spawner that have left its session but have
// not reached exec. A SIGSTOP to its process group can catch one as it leaves, and then
// the group's SIGCONT misses it, and its spawn would never return.
func continueForks(spawner int) {
	const forkedNoExec = 0x40 // PF_FORKNOEXEC
	for _, pid := range process.All() {
		if s := process.StatOf(pid); s.Parent == spawner && s.Session == pid && s.Flags&forkedNoExec != 0 {
			_ = syscall.Kill(pid, syscall.SIGCONT) // it may have exited
		}
	}
}
