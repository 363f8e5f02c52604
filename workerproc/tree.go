package workerproc

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

// guardTree ends the worker and all that it started when it is told to by a
// signal, or when its link closes, however busy or blocked it is then. For that
// it watches the pipe of its stderr, which the coordinator closes along with the
// link, and whose little traffic does not wake it.
func guardTree() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(sig) { // as under nohup; commands inherit that
			signal.Notify(signals, sig)
		}
	}
	go func() { endTree((<-signals).(syscall.Signal)) }()
	lifeline, _ := unix.FcntlInt(uintptr(syscall.Stderr), unix.F_DUPFD_CLOEXEC, 0) // there are descriptors to spare this early
	go func() {
		fdio.FD(lifeline).HungUp(fdio.Forever)
		endTree(syscall.SIGTERM)
	}()
}

// endTree sends sig to the worker's process group, waits a while for all to
// exit, and kills the group, itself included. It does not return.
func endTree(sig syscall.Signal) {
	time.AfterFunc(grace(sig), killTree)
	ending.Lock() // for good
	adoptOrphans()
	_ = syscall.Kill(0, sig)
	_ = syscall.Kill(0, syscall.SIGCONT)
	for {
		if _, err := syscall.Wait4(0, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			killTree()
		}
	}
}

func killTree() { _ = syscall.Kill(0, syscall.SIGKILL) }

func grace(sig syscall.Signal) time.Duration {
	if sig == syscall.SIGINT {
		return interruptGrace
	}
	return termGrace
}
