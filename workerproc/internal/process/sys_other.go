//go:build !linux

package process

import (
	"os"
	"syscall"
)

// maxrssUnit is the unit of a peak in getrusage(2), in bytes.
const maxrssUnit = 1

// Other systems list no processes cheaply, adopt no orphans, and send no signal at
// a parent's death. sys_linux.go has the contracts.

func All() []int                            { return nil }
func Descendants() []int                    { return nil }
func SiblingsAtWork() bool                  { return true }
func AdoptOrphans()                         {}
func Executable() (string, error)           { return os.Executable() }
func DiesWithParent() *syscall.SysProcAttr  { return &syscall.SysProcAttr{} }
func WakesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
func isBusy(int) bool                       { return false }
