package workerproc

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
)

// local is a worker that this process started. It leads a session and a process
// group, which its commands share.
type local struct {
	pipes
	pid     int
	stderr  *Relay
	drained chan struct{} // closed at the end of the link

	mu     sync.Mutex
	reaped bool        // from here on, pid may be someone else's
	force  *time.Timer // kills a worker that does not heed a signal
}

func (p *local) PID() int { return p.pid }

func (p *local) Signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reaped {
		return
	}
	switch sig {
	case syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGCONT:
		session(p.pid).signal(sig)
	default:
		_ = syscall.Kill(p.pid, sig) // the worker passes it on; see endTree
		_ = syscall.Kill(-p.pid, syscall.SIGCONT)
		if p.force == nil {
			p.force = time.AfterFunc(grace(sig)+termGrace/4, func() { p.Signal(syscall.SIGKILL) })
		}
	}
}

// watch kills the commands of a worker as soon as it dies. Its reader would find
// out only after all results that back-pressure is holding up.
func (p *local) watch() {
	if conn, err := p.toWorker.SyscallConn(); err == nil {
		// A write end becomes "readable" only when its reader is gone.
		_ = conn.Read(func(fd uintptr) bool { return fdio.FD(fd).HungUp(0) })
		if fdio.Of(p.toWorker).HungUp(0) && !p.reading() {
			p.Signal(syscall.SIGKILL)
		}
	}
}

// reading reports whether the link is read to its end within a moment, as it is
// unless the reader is held up.
func (p *local) reading() bool {
	select {
	case <-p.drained:
		return true
	case <-time.After(20 * time.Millisecond):
		return false
	}
}

func (p *local) Wait() int {
	_, _ = io.Copy(io.Discard, p.fromWorker) // only its end matters
	close(p.drained)
	_ = syscall.Kill(-p.pid, syscall.SIGKILL) // there may be nobody left
	p.mu.Lock()
	p.reaped = true
	if p.force != nil {
		p.force.Stop()
	}
	p.mu.Unlock()
	status, _ := reap(p.pid, p.pid, 0)
	if status.Exit != 0 {
		session(p.pid).signalStrays(syscall.SIGKILL)
	}
	closeAll(p.toWorker, p.fromWorker)
	p.stderr.Finish()
	return int(status.Exit)
}

// reap waits for the child pid, unless options say otherwise. If among is -1, it
// also reaps any other children that it meets.
func reap(pid, among, options int) (outcome Outcome, exited bool) {
	var (
		status syscall.WaitStatus
		usage  syscall.Rusage
	)
	reaped, err := syscall.Wait4(among, &status, options, &usage)
	for errors.Is(err, syscall.EINTR) || reaped > 0 && reaped != pid {
		reaped, err = syscall.Wait4(among, &status, options, &usage)
	}
	outcome = Outcome{Exit: int32(status.ExitStatus()), CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano())}
	switch {
	case err != nil: // someone else reaped it, so success is unproven
		outcome.Exit = StatusError
	case status.Signaled():
		outcome.Signal = int32(status.Signal())
		outcome.Exit = 128 + outcome.Signal
	}
	return outcome, reaped != 0
}

// Describe says how a process with the given status ended: "exited 3".
func Describe(status, signal int) string {
	if signal != 0 {
		return fmt.Sprintf("was killed by %s", unix.SignalName(syscall.Signal(signal)))
	}
	return fmt.Sprintf("exited %d", status)
}
