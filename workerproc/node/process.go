package node

import (
	"encoding/json"
	"io"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/mux"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
)

// remoteProcess is a worker that a node runs for us.
type remoteProcess struct {
	link, control *mux.Stream
	roundTrip     time.Duration

	started, exited chan struct{} // closed when pid and status are final
	pid, status     int

	mu      sync.Mutex
	orders  []byte        // not yet sent
	ordered chan struct{} // there are some
}

func newRemoteProcess(link, control *mux.Stream, env []string, roundTrip time.Duration) *remoteProcess {
	p := &remoteProcess{
		link: link, control: control, roundTrip: roundTrip,
		started: make(chan struct{}), exited: make(chan struct{}), ordered: make(chan struct{}, 1),
	}
	p.order(encodeNote(spawnOrder{env}))
	go p.sendOrders()
	go p.receiveReports()
	return p
}

func (p *remoteProcess) Read(b []byte) (int, error)  { return p.link.Read(b) }
func (p *remoteProcess) Write(b []byte) (int, error) { return p.link.Write(b) }

// PID waits for the node's answer. It is 0 if the worker never started.
func (p *remoteProcess) PID() int {
	<-p.started
	return p.pid
}

// Signal does not depend on the link: a worker that should have ended, and has not
// been heard to, is given up. Its node ends it whenever it learns of that.
func (p *remoteProcess) Signal(sig syscall.Signal) {
	p.order(encodeNote(signalOrder{unix.SignalName(sig)}))
	if sig != syscall.SIGSTOP && sig != syscall.SIGCONT {
		time.AfterFunc(process.Grace(sig)+process.TermGrace+2*p.roundTrip, p.close)
	}
}

func (p *remoteProcess) close() {
	_, _ = p.link.Close(), p.control.Close()
}

// Wait returns protocol.StatusError if the node is lost first, or the worker given up.
func (p *remoteProcess) Wait() int {
	_, _ = io.Copy(io.Discard, p.link) // only its end matters
	<-p.exited
	p.close()
	return p.status
}

// order queues a note for the node, since a write would wait on a busy link.
func (p *remoteProcess) order(note []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.orders = append(p.orders, note...)
	select {
	case p.ordered <- struct{}{}:
	default:
	}
}

func (p *remoteProcess) sendOrders() {
	for {
		select {
		case <-p.control.Closed():
			return
		case <-p.ordered:
		}
		p.mu.Lock()
		orders := p.orders
		p.orders = nil
		p.mu.Unlock()
		_, _ = p.control.Write(orders) // fails only once the stream is closed
	}
}

// receiveReports keeps the defaults for any report that does not come.
func (p *remoteProcess) receiveReports() {
	reports := json.NewDecoder(p.control)
	spawn, exit := spawnReport{}, exitReport{protocol.StatusError}
	_ = reports.Decode(&spawn)
	p.pid = spawn.PID
	close(p.started)
	_ = reports.Decode(&exit)
	p.status = exit.Status
	close(p.exited)
}
