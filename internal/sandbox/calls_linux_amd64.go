package sandbox

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// The calls that newer architectures do without.
var (
	harmlessLegacy = []uint32{
		unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK, unix.SYS_GETDENTS, unix.SYS_DUP2, unix.SYS_PIPE,
		unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_CREATE, unix.SYS_EPOLL_WAIT, unix.SYS_EVENTFD, unix.SYS_SIGNALFD,
		unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_ARCH_PRCTL, unix.SYS_ALARM, unix.SYS_PAUSE, unix.SYS_TIME, unix.SYS_GETPGRP,
	}
	skippedLegacy = []uint32{unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
)

// modern returns r as the call that has since replaced it, if there is one.
func modern(r request) request {
	cwd, a := int64(unix.AT_FDCWD), r.args
	here := uint64(cwd)
	switch r.call {
	case unix.SYS_OPEN:
		r.call, r.args = unix.SYS_OPENAT, [6]uint64{here, a[0], a[1]}
	case unix.SYS_CREAT:
		r.call, r.args = unix.SYS_OPENAT, [6]uint64{here, a[0], unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC}
	case unix.SYS_MKDIR:
		r.call, r.args = unix.SYS_MKDIRAT, [6]uint64{here, a[0]}
	case unix.SYS_UNLINK, unix.SYS_RMDIR:
		r.call, r.args = unix.SYS_UNLINKAT, [6]uint64{here, a[0]}
	case unix.SYS_LINK:
		r.call, r.args = unix.SYS_LINKAT, [6]uint64{here, a[0], here, a[1]}
	case unix.SYS_RENAME:
		r.call, r.args = unix.SYS_RENAMEAT, [6]uint64{here, a[0], here, a[1]}
	}
	return r
}
