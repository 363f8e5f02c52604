//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// maxOverwritten bounds the files that are remembered.
const maxOverwritten = 1000

// ownFiles begin the paths of what a process has open. Here they would lead to
// the guard's.
var ownFiles = []string{"/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"}

// A Guard decides on the system calls that the filter does not, and notes what
// it refused. Whatever it lets proceed is still subject to Landlock.
type Guard struct {
	tmp      string
	named    []string // the files that the command's arguments could name
	null     *os.File
	listener int

	asked    atomic.Int64
	mu       sync.Mutex
	attempts Attempts
}

func newGuard(tmp string, args []string) (g *Guard, err error) {
	g = &Guard{tmp: tmp}
	cwd, _ := os.Readlink("/proc/self/cwd") // without /proc every path is refused
	for _, arg := range args {
		g.named = append(g.named, from(cwd, arg[strings.IndexByte(arg, '=')+1:]))
	}
	g.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0)
	return g, err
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
		return g.change(r.path(0), false)
	case unix.SYS_UNLINKAT:
		return g.change(r.path(0), true)
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return g.change(r.path(2), true)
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

// change decides on a call that makes an entry in a directory, or destroys one.
func (g *Guard) change(path string, destroys bool) response {
	if destroys && slices.Contains(g.named, path) {
		g.overwrite(path)
	}
	g.attempts.Hindered = g.attempts.Hindered || !g.isPrivate(path)
	return proceed // to Landlock, after the kernel has said whether the entry exists
}

// open refuses devices and named pipes, which even reading changes. A file to be
// written is replaced by /dev/null, so that a command with a log can be tried.
func (g *Guard) open(r request) response {
	path, flags := r.path(0), r.args[2]
	isOwn := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	switch {
	case path == "":
		return g.refuse()
	case path == "/dev/tty": // as for any command of a worker
		return response{errno: -int32(unix.ENXIO)}
	case g.isPrivate(path), slices.Contains(devices, path), slices.ContainsFunc(ownFiles, isOwn), flags&unix.O_PATH != 0:
		return proceed
	}
	info, err := os.Stat(path)
	exists, truncates := err == nil, flags&unix.O_TRUNC != 0
	switch {
	case exists && info.Mode().Type()&^fs.ModeDir != 0:
		return g.refuse()
	case flags&unix.O_ACCMODE == unix.O_RDONLY && !truncates && (exists || flags&unix.O_CREAT == 0):
		return proceed
	case truncates, flags&unix.O_APPEND == 0 && flags&unix.O_ACCMODE != unix.O_RDONLY && slices.Contains(g.named, path):
		g.overwrite(path)
	}
	if exists && !truncates && flags&unix.O_ACCMODE == unix.O_RDWR { // it would read the wrong bytes
		return g.refuse()
	}
	g.attempts.Hindered = true
	fd, errno := ioctl(g.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &gift{id: r.id, from: uint32(g.null.Fd()), toFlag: uint32(flags & unix.O_CLOEXEC)})
	return response{value: fd, errno: -int32(errno)}
}

func (g *Guard) isPrivate(path string) bool { return strings.HasPrefix(path+"/", g.tmp+"/") }

func (g *Guard) overwrite(path string) {
	if files := g.attempts.Overwrote; len(files) < maxOverwritten && !slices.Contains(files, path) {
		g.attempts.Overwrote = append(files, path)
	}
}

// path returns the absolute path that argument n, a directory, and the next one,
// a name, stand for. It is empty if they cannot be read.
func (r request) path(n int) string {
	process := fmt.Sprint("/proc/", r.thread)
	memory, err := unix.Open(process+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(memory)
	var text [unix.PathMax]byte
	size, _ := unix.Pread(memory, text[:], int64(r.args[n+1])) // it stops where the memory does
	name, _, ended := bytes.Cut(text[:max(size, 0)], []byte{0})
	dir := process + "/cwd"
	if fd := int32(r.args[n]); fd != unix.AT_FDCWD {
		dir = fmt.Sprint(process, "/fd/", fd)
	}
	if !bytes.HasPrefix(name, []byte("/")) {
		dir, err = os.Readlink(dir)
	}
	if !ended || err != nil {
		return ""
	}
	return from(dir, string(name))
}

// from returns the path of name as seen from dir.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
