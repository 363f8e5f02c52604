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

	"golang.org/x/sys/unix"
)

// maxOverwritten and maxStandIns bound the files that are remembered.
const maxOverwritten, maxStandIns = 1000, 100

// ownFiles begin the paths of what a process has open. Here they would lead to
// the guard's.
var ownFiles = []string{"/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"}

// open refuses devices and named pipes, which even reading changes. A file to be
// written gets a stand-in, so that a command with a log or a scratch file can be tried.
func (g *Guard) open(r request) response {
	path, flags := r.path(0), int(r.args[2])
	isOwn := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	switch {
	case path == "":
		return g.refuse()
	case path == "/dev/tty": // as for any command of a worker
		return response{errno: -int32(unix.ENXIO)}
	case g.isPrivate(path), slices.Contains(devices, path), slices.ContainsFunc(ownFiles, isOwn), flags&unix.O_PATH != 0:
		return proceed
	case g.standIns[path] != "":
		return g.give(r, g.standIns[path])
	}
	info, err := os.Stat(path)
	exists, access, truncates := err == nil, flags&unix.O_ACCMODE, flags&unix.O_TRUNC != 0
	switch {
	case exists && info.Mode().Type()&^fs.ModeDir != 0:
		return g.refuse()
	case !exists && flags&unix.O_CREAT == 0, exists && access == unix.O_RDONLY && !truncates: // it fails, or only reads
		return proceed
	case truncates, flags&unix.O_APPEND == 0 && access != unix.O_RDONLY && slices.Contains(g.named, path):
		g.overwrite(path)
	}
	g.attempts.Hindered = true
	if exists && !truncates { // no stand-in has its contents
		if access == unix.O_RDWR || flags&unix.O_EXCL != 0 {
			return g.refuse()
		}
		return g.give(r, os.DevNull)
	}
	if g.made++; g.made > maxStandIns {
		return g.give(r, os.DevNull)
	}
	g.standIns[path] = fmt.Sprint(g.tmp, "/.stand-in-", g.made)
	return g.give(r, g.standIns[path])
}

// give answers a call of open with another file.
func (g *Guard) give(r request, path string) response {
	flags := int(r.args[2])
	fd, err := unix.Open(path, flags&(unix.O_ACCMODE|unix.O_APPEND|unix.O_TRUNC)|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return g.refuse()
	}
	defer unix.Close(fd)
	theirs, errno := ioctl(g.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &gift{id: r.id, from: uint32(fd), toFlag: uint32(flags & unix.O_CLOEXEC)})
	return response{value: theirs, errno: -int32(errno)}
}

// link gives a stand-in a second name, which is how a named semaphore is made.
func (g *Guard) link(path, also string) response {
	if g.standIns[path] == "" {
		return g.change(also)
	}
	g.standIns[also] = g.standIns[path]
	return response{}
}

func (g *Guard) remove(path string) response {
	if g.standIns[path] == "" {
		return g.destroy(path)
	}
	delete(g.standIns, path)
	return response{}
}

// destroy decides on a call that removes or replaces a file.
func (g *Guard) destroy(path string) response {
	if slices.Contains(g.named, path) {
		g.overwrite(path)
	}
	return g.change(path)
}

// change decides on a call that changes an entry of a directory.
func (g *Guard) change(path string) response {
	g.attempts.Hindered = g.attempts.Hindered || !g.isPrivate(path)
	return proceed // to Landlock, after the kernel has said whether the entry exists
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
	name, _, ended := bytes.Cut(r.pointee(n+1, unix.PathMax), []byte{0})
	var err error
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

// pointee returns up to size bytes of what argument n points to.
func (r request) pointee(n, size int) []byte {
	memory, err := unix.Open(fmt.Sprint("/proc/", r.thread, "/mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(memory)
	data := make([]byte, size)
	size, _ = unix.Pread(memory, data, int64(r.args[n])) // it stops where the memory does
	return data[:max(size, 0)]
}

// from returns the path of name as seen from dir.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
