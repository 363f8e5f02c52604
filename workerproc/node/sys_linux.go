package node

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// launcherAttr ends a launcher when the coordinator dies, even one that is
// stopped or still connecting. It stays in the coordinator's process group, where
// it can ask for a password.
func launcherAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// wakeWithParent continues a stopped node when its sshd or the like exits, so
// that it sees its link drop.
func wakeWithParent() {
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGCONT), 0, 0, 0)
}
