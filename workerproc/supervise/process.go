package supervise

import (
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/workerproc/internal/process"
)

// local is a worker that this process started. It leads a session and a process
// group, which its commands share.
type local struct {
	pipes
	pid     int
	room    *room
	stderr  *process.Relay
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
		process.Session(p.pid).Signal(sig)
	default:
		_ = syscall.Kill(p.pid, sig) // the worker passes it on; see endTree
		_ = syscall.Kill(-p.pid, syscall.SIGCONT)
		if p.force == nil {
			p.force = time.AfterFunc(process.Grace(sig)+process.TermGrace/4, func() { p.Signal(syscall.SIGKILL) })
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
	return wait.Within(p.drained, 20*time.Millisecond)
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
	status, _ := process.Reap(p.pid, p.pid, 0)
	if status.Exit != 0 {
		process.Session(p.pid).SignalStrays(syscall.SIGKILL)
	}
	process.ClosePipes(p.toWorker, p.fromWorker)
	p.stderr.Finish()
	p.room.leave()
	return int(status.Exit)
}
