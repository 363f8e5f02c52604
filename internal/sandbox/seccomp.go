//go:build linux && (amd64 || arm64)

package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// An action is what the filter does with a system call.
type action uint32

const (
	allow action = unix.SECCOMP_RET_ALLOW
	ask   action = unix.SECCOMP_RET_USER_NOTIF
	// skip reports success, and does nothing.
	skip action = unix.SECCOMP_RET_ERRNO
)

func fail(errno unix.Errno) action { return unix.SECCOMP_RET_ERRNO | action(errno) }

// A rule applies an action to some system calls: always, or only if their
// argument number arg has one of values.
type rule struct {
	action action
	calls  []uint32
	arg    uint32
	values []uint32
}

// A request is struct seccomp_notif: a system call that waits for the guard.
type request struct {
	id     uint64
	thread uint32
	_      uint32
	call   uint32
	_      [3]uint32
	args   [6]uint64
}

// A response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32 // negated
	flags uint32
}

// A gift is struct seccomp_notif_addfd: a descriptor for the waiting process.
type gift struct {
	id                 uint64
	_, from, _, toFlag uint32
}

func ioctl[T request | response | gift](listener int, op uintptr, arg *T) (int64, unix.Errno) {
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), op, uintptr(unsafe.Pointer(arg)))
	return int64(n), errno
}

// install gives this thread a filter in which the first rule that matches decides,
// and the guard is asked if none does.
func install(rules []rule) (listener int, err error) {
	const callOffset, archOffset, argsOffset = 0, 4, 16 // in struct seccomp_data, little-endian
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(value uint32, ifEqual, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: ifEqual, Jf: ifNot}
	}
	do := func(a action) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: uint32(a)} }

	code := []unix.SockFilter{load(archOffset), jump(nativeArch, 1, 0), do(fail(unix.ENOSYS)), load(callOffset)}
	for _, r := range rules {
		for _, call := range r.calls {
			if r.values == nil {
				code = append(code, jump(call, 0, 1), do(r.action))
			}
			for _, value := range r.values {
				code = append(code, jump(call, 0, 4), load(argsOffset+8*r.arg), jump(value, 0, 1), do(r.action), load(callOffset))
			}
		}
	}
	code = append(code, do(ask))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}
