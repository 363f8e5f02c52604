//go:build !linux

package workerproc

import (
	"os"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
)

func executable() (string, error)       { return os.Executable() }
func workerAttr() *syscall.SysProcAttr  { return &syscall.SysProcAttr{Setsid: true} }
func commandAttr() *syscall.SysProcAttr { return nil }
func watchExit(int) fdio.FD             { return -1 }
func continueForks(int)                 {}
func adoptOrphans()                     {}
func argumentLimit() int                { return 256 << 10 }
func processes() []int                  { return nil }
func isBusy(int) bool                   { return false }
