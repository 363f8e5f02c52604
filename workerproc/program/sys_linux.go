package program

import "syscall"

// commandAttr covers the case of a worker and its coordinator dying together.
// No thread of a worker ends before the worker does.
func commandAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
