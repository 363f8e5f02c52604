package node

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A launcher stays in the coordinator's process group, where it can ask for a
// password, so it has no group by which its children could be ended. It therefore
// runs under a guard: this binary again, which adopts and ends them, also after a
// kill -9 of the coordinator.

const (
	// guardArgument makes a binary a guard. The launcher's command line follows.
	guardArgument = "(gomap launcher)"
	// lifeline is the pipe that the coordinator closes to have the launcher ended.
	lifeline = fdio.FD(3)
	// guardGrace is how long processes have to leave at each step of being ended.
	guardGrace = 250 * time.Millisecond
)

// GuardRequested reports whether this process was started as a launcher's guard.
func GuardRequested() bool { return len(os.Args) > 2 && os.Args[1] == guardArgument }

// Guard runs a launcher, and returns its status when nothing of it is left but
// daemons, such as the master of an ssh connection.
func Guard() int {
	syscall.CloseOnExec(int(lifeline))
	process.AdoptOrphans()
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // one for the whole group is for the launcher to act on
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, process.DiesWithParent()
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "gomap: the launcher cannot be started:", err)
		return protocol.StatusCannotRun
	}
	process.ClosePipes(os.Stdin, os.Stdout) // the link must end with the launcher
	go func() {
		lifeline.HungUp(fdio.Forever)
		endDescendants(cmd.Process, syscall.SIGTERM, syscall.SIGKILL)
	}()
	outcome := process.Reap(cmd.Process.Pid, -1)
	if process.HasChildren() {
		endDescendants(nil, 0, syscall.SIGTERM, syscall.SIGKILL) // first, they may leave by themselves
	}
	return int(outcome.Exit)
}

// endDescendants sends one signal after another to the launcher, if it is given,
// and to all that it has started in this session, until none is left.
func endDescendants(launcher *os.Process, signals ...syscall.Signal) {
	for _, sig := range signals {
		pids := process.Descendants()
		if launcher != nil && !slices.Contains(pids, launcher.Pid) { // not every system lists them
			_ = launcher.Signal(sig)
		}
		for _, pid := range pids {
			_, _ = syscall.Kill(pid, sig), syscall.Kill(pid, syscall.SIGCONT) // it may have exited
		}
		for start := time.Now(); time.Since(start) < guardGrace && (launcher != nil || len(process.Descendants()) > 0); {
			time.Sleep(10 * time.Millisecond)
		}
	}
}
