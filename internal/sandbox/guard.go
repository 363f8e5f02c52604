//go:build linux && (amd64 || arm64)

package sandbox

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A Guard decides on the system calls that the filter does not, and notes what
// it refused. Whatever it lets proceed is still subject to Landlock.
type Guard struct {
	tmp      string
	named    []string // the files that the command's arguments could name
	listener int
	standIns map[string]string // for the files that the command believes it has made
	made     int               // stand-ins, in all

	asked    atomic.Int64
	mu       sync.Mutex
	attempts Attempts
}

func newGuard(tmp string, args []string) *Guard {
	g := &Guard{tmp: tmp, standIns: map[string]string{}}
	cwd, _ := os.Readlink("/proc/self/cwd") // without /proc every path is refused
	for _, arg := range args {
		g.named = append(g.named, from(cwd, arg[strings.IndexByte(arg, '=')+1:]))
	}
	return g
}

// Attempts returns those so far.
func (g *Guard) Attempts() Attempts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.attempts
}

// Asked returns how many system calls have waited for the guard so far.
func (g *Guard) Asked() int64 { return g.asked.Load() }

func (g *Guard) serve(listener int) {
	g.listener = listener
	defer unix.Close(listener)                                                                                  // whatever waits then fails
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP) // faster, from Linux 6.6
	for {
		var r request
		if _, errno := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &r); errno == unix.EINTR || errno == unix.ENOENT {
			continue // a signal came, to either side
		} else if errno != 0 {
			return
		}
		g.asked.Add(1)
		g.mu.Lock()
		answer := g.decide(modern(r))
		g.mu.Unlock()
		answer.id = r.id
		_, _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer) // the caller may have died
	}
}

var proceed = response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

func (g *Guard) refuse() response {
	g.attempts.Hindered = true
	return response{errno: -int32(unix.EACCES)}
}

func (g *Guard) decide(r request) response {
	switch r.call {
	case unix.SYS_OPENAT:
		return g.open(r)
	case unix.SYS_MKDIRAT, unix.SYS_MKNODAT:
		return g.change(r.path(0))
	case unix.SYS_UNLINKAT:
		return g.remove(r.path(0))
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return g.destroy(r.path(2))
	case unix.SYS_LINKAT:
		return g.link(r.path(0), r.path(2))
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_PSELECT6:
		answer := r.sleep()
		g.attempts.Slept = g.attempts.Slept || answer != proceed
		return answer
	case unix.SYS_SETSID: // skipped, since the session is how the processes are found
		g.attempts.Hindered = true
		return response{}
	case unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL:
		if r.signalsOwn() {
			return proceed
		}
	}
	return g.refuse()
}

// signalsOwn reports whether a signal is for the command's own processes: in this
// process's session, but not for this process or its group.
func (r request) signalsOwn() bool {
	target := int(int32(r.args[0])) // a process, a negated group, or 0 for the caller's group
	if target == 0 {
		target, _ = unix.Getpgid(int(r.thread))
	}
	id := max(target, -target)
	session, _ := unix.Getsid(id)
	return id != os.Getpid() && session == os.Getpid()
}
