package supervise

import (
	"syscall"

	"github.com/gomap/gomap/workerproc/internal/process"
)

// continueForks continues the children of spawner that have left its session but have
// not reached exec. A SIGSTOP to its process group can catch one as it leaves, and then
// the group's SIGCONT misses it, and its spawn would never return.
func continueForks(spawner int) {
	const forkedNoExec = 0x40 // PF_FORKNOEXEC
	for _, pid := range process.All() {
		if s := process.StatOf(pid); s.Parent == spawner && s.Session == pid && s.Flags&forkedNoExec != 0 {
			_ = syscall.Kill(pid, syscall.SIGCONT) // it may have exited
		}
	}
}
