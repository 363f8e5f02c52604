//go:build !linux

package program

import "syscall"

func commandAttr() *syscall.SysProcAttr { return nil }
