package process

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Resident returns the bytes of memory that the members of s hold.
func (s Session) Resident() (bytes int64) {
	for _, pid := range s.members() {
		var size, pages int64
		statm, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/statm")) // one that has exited holds none
		_, _ = fmt.Sscan(string(statm), &size, &pages)
		bytes += pages * int64(os.Getpagesize())
	}
	return bytes
}

// KillMembers kills and reaps them until none is left. The caller leads s, adopts
// orphans, and has no child outside s.
func (s Session) KillMembers() {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid > 0 {
			continue
		}
		s.SignalMembers(syscall.SIGKILL)
		time.Sleep(time.Millisecond)
	}
}

// SignalMembers signals each of them, and so spares the leader.
func (s Session) SignalMembers(sig syscall.Signal) {
	for _, pid := range s.members() {
		if sid, _ := unix.Getsid(pid); sid == int(s) { // the id is still the same process's
			_ = syscall.Kill(pid, sig) // it may have exited
		}
	}
}
