//go:build !linux

package supervise

import (
	"os"
	"syscall"
)

func executable() (string, error)      { return os.Executable() }
func workerAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
func continueForks(int)                {}
