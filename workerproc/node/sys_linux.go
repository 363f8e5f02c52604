package node

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// wakeWithParent continues a stopped node when its sshd or the like exits, so
// that it sees its link drop.
func wakeWithParent() {
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGCONT), 0, 0, 0)
}
