//go:build !linux

package workerproc

import "syscall"

func launcherAttr() *syscall.SysProcAttr { return nil }
func wakeWithParent()                    {}
