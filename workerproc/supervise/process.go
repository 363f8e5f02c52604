package supervise

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/workerproc/internal/process"
)

// A child is a process that this one started, with a link for each of its workers. It
// leads a session and a process group, which its commands share. It keeps its links
// open until it exits, which it does once each has been stopped, or closed unused.
type child struct {
	pid      int
	stderr   *process.Relay
	status   func() int // reaps it, once a link has ended
	requests *os.File   // its stdin, if that is a pipe; see Reclaimer

	mu      sync.Mutex
	unused  []pipes
	workers int         // that have not been waited for
	ending  bool        // it has been told to end
	reaped  bool        // from here on, pid may be someone else's
	force   *time.Timer // kills it if it does not heed a signal
}

// take returns a link for one more worker, unless c has none left.
func (c *child) take() (link pipes, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unused) == 0 {
		return link, false
	}
	link, c.unused = c.unused[0], c.unused[1:]
	c.workers++
	return link, true
}

// leave counts a worker out, and reports whether c is about to exit.
func (c *child) leave() (exits bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.workers--; c.workers > 0 && !c.ending {
		return false
	}
	c.closeUnused()
	return true
}

func (c *child) closeUnused() {
	for _, link := range c.unused {
		link.close()
	}
	c.unused = nil
}

func (c *child) signal(sig syscall.Signal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reaped {
		return
	}
	if sig != syscall.SIGSTOP && sig != syscall.SIGCONT {
		c.ending = true
		c.closeUnused()
	}
	switch {
	case sig == syscall.SIGKILL, sig == syscall.SIGSTOP, sig == syscall.SIGCONT:
		process.Session(c.pid).Signal(sig)
	case c.force == nil:
		_ = syscall.Kill(c.pid, sig) // it passes that on; see endTree
		_ = syscall.Kill(-c.pid, syscall.SIGCONT)
		c.force = time.AfterFunc(process.Grace(sig)+process.TermGrace/4, func() { c.signal(syscall.SIGKILL) })
	}
}

// reap kills what c has left running, and returns its status.
func (c *child) reap() int {
	_ = syscall.Kill(-c.pid, syscall.SIGKILL) // there may be nobody left
	c.mu.Lock()
	c.reaped = true
	if c.force != nil {
		c.force.Stop()
	}
	c.mu.Unlock()
	status := process.Reap(c.pid, c.pid)
	if status.Exit != 0 {
		process.Session(c.pid).SignalStrays(syscall.SIGKILL)
	}
	c.stderr.Finish()
	process.ClosePipes(c.requests)
	return int(status.Exit)
}

// local is a worker in a child.
type local struct {
	pipes
	child   *child
	room    *room
	drained chan struct{} // closed at the end of the link
}

func (p *local) PID() int { return p.child.pid }

func (p *local) Signal(sig syscall.Signal) {
	select {
	case <-p.drained:
	default:
		p.child.signal(sig)
	}
}

// Reclaim implements Reclaimer.
func (p *local) Reclaim() {
	if conn, err := p.child.requests.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = syscall.Write(int(fd), []byte{0}) }) // if it is full, it has been asked
	}
}

// watch kills the commands of a worker as soon as it dies. Its reader would find
// out only after all results that back-pressure is holding up.
func (p *local) watch() {
	if conn, err := p.toWorker.SyscallConn(); err == nil {
		// A write end becomes "readable" only when its reader is gone.
		err = conn.Read(func(fd uintptr) bool { return fdio.FD(fd).HungUp(0) })
		if err == nil && !wait.Within(p.drained, 20*time.Millisecond) {
			p.Signal(syscall.SIGKILL)
		}
	}
}

func (p *local) Wait() (status int) {
	defer p.room.leave()
	defer p.close()
	if !p.child.leave() {
		close(p.drained)
		return 0
	}
	_, _ = io.Copy(io.Discard, p.fromWorker) // only its end matters
	close(p.drained)
	return p.child.status()
}
