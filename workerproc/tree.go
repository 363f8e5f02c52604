package workerproc

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/interrupt"
)

// guardTree ends the worker and all that it started when it is told to by a
// signal, or when its link closes, however busy or blocked it is then. For that
// it watches the pipe of its stderr, which the coordinator closes along with the
// link, and whose little traffic does not wake it.
func guardTree() {
	signals := make(chan os.Signal, 1)
	interrupt.Notify(signals)
	go func() { endTree((<-signals).(syscall.Signal)) }()
	lifeline, _ := unix.FcntlInt(uintptr(syscall.Stderr), unix.F_DUPFD_CLOEXEC, 0) // there are descriptors to spare this early
	go func() {
		fdio.FD(lifeline).HungUp(fdio.Forever)
		endTree(syscall.SIGTERM)
	}()
}

// endTree sends sig to all that the worker started, waits a while for them to
// exit, and kills them and itself. It does not return.
func endTree(sig syscall.Signal) {
	s := ownSession()
	time.AfterFunc(grace(sig), func() { s.signal(syscall.SIGKILL) })
	ending.Lock() // for good
	adoptOrphans()
	s.signal(sig)
	s.signal(syscall.SIGCONT)
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			s.signal(syscall.SIGKILL)
		}
	}
}

// dismissLeftovers ends what commands left running, after a run that went well.
// A process that is still at work, such as the gzip of tee >(gzip), first gets a
// while to finish. The coordinator sees to the worker's own group.
func dismissLeftovers() {
	s := ownSession()
	for start, idle := time.Now(), 0; hasChildren(); idle++ {
		if s.isBusy() {
			idle = 0
		}
		if idle == 3 || time.Since(start) > leftoverLimit {
			s.signalStrays(syscall.SIGKILL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// hasChildren reaps the children that have exited, and reports whether any is left.
func hasChildren() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}

func grace(sig syscall.Signal) time.Duration {
	if sig == syscall.SIGINT {
		return interruptGrace
	}
	return termGrace
}
