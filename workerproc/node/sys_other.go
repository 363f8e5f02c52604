//go:build !linux

package node

import "syscall"

func launcherAttr() *syscall.SysProcAttr { return nil }
func wakeWithParent()                    {}
