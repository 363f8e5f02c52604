package node

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/frame"
	"github.com/gomap/gomap/internal/interrupt"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/mux"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

// relaySize is the most that one system call moves to or from a worker.
const relaySize = 256 << 10

// A node is the far end of a Remote: it spawns workers for the coordinator, and
// relays their links without looking at them.
type node struct {
	session *mux.Session
	host    supervise.Local
	cpus    int
	gpus    gpuDealer
	workers sync.WaitGroup

	ending chan struct{}  // closed when the workers must end
	reason syscall.Signal // that they get then
}

// Requested reports whether this process was started as a node.
func Requested() bool { return len(os.Args) == 2 && os.Args[1] == nodeArgument }

// Serve serves on stdin and stdout until the link drops or a signal comes.
// It returns an exit status when all workers and their commands are gone.
func Serve() int {
	// Raw descriptors, because an os.File would die of SIGPIPE.
	const in, out, stderr = fdio.FD(0), fdio.FD(1), fdio.FD(2)
	wakeWithParent()
	n := &node{cpus: machine.CPUs(), gpus: newGPUDealer(), ending: make(chan struct{}), reason: syscall.SIGTERM}
	n.host.Stderr = &serialWriter{w: stderr}
	if err := n.greet(in, out); err != nil {
		_, _ = fmt.Fprintf(stderr, "gomap: the node got no greeting: %v (a launcher must pass stdin on unchanged)\n", err)
		return protocol.StatusError
	}
	signals := make(chan os.Signal, 1)
	interrupt.Notify(signals)
	link := newPromptLink(in, out)
	// A silent coordinator is not dead: Ctrl-Z may have stopped it.
	n.session = mux.New(link, link, mux.Config{Silence: -1})
	n.workers.Go(n.accept)

	status := 0
	select {
	case <-n.session.Done():
	case sig := <-signals:
		n.reason = sig.(syscall.Signal)
		status = 128 + int(n.reason)
	}
	// The session ends first, so the coordinator blames the node and no batch.
	_ = n.session.Close() // what is unsent no longer matters
	close(n.ending)
	n.workers.Wait()
	return status
}

// greet answers any hello: it is for the coordinator to compare versions.
func (n *node) greet(in io.Reader, out io.Writer) error {
	if _, err := readGreeting(in, frame.Hello); err != nil {
		return err
	}
	hostname, _ := os.Hostname() // it only adorns messages
	if err := writeFrame(out, frame.Ready, encodeNote(greeting{protocol.Version, hostname, n.cpus})); err != nil {
		return err
	}
	// A coordinator that hangs up here says why itself, and the session sees it too.
	if _, err := readFrame(in, frame.Beat); err == nil {
		_ = writeFrame(out, frame.Beat, nil)
	}
	return nil
}

// accept spawns a worker for each pair of streams, until the session ends.
func (n *node) accept() {
	for {
		link, err := n.session.Accept()
		if err != nil {
			return
		}
		control, err := n.session.Accept()
		if err != nil {
			return
		}
		n.spawn(link, control)
	}
}

// spawn leaves write errors to the session, whose end they are.
func (n *node) spawn(link, control *mux.Stream) {
	orders := json.NewDecoder(control)
	var order spawnOrder
	var p supervise.Process
	err := orders.Decode(&order)
	if err == nil {
		p, err = n.host.Spawn(n.gpus.deal(order.Env))
	}
	if err != nil {
		_ = protocol.Refuse(link, fmt.Errorf("a worker cannot be started: %w", err))
		_, _ = link.Close(), control.Close()
		return
	}
	n.workers.Go(func() {
		go obey(n.session, orders, p)
		_, _ = control.Write(encodeNote(spawnReport{p.PID()}))
		_, _ = control.Write(encodeNote(exitReport{n.attend(p, link)}))
		_ = control.Close()
	})
}

// attend relays the link of a worker until it exits, and returns its status.
func (n *node) attend(p supervise.Process, link *mux.Stream) int {
	exited := make(chan struct{})
	defer close(exited)
	go func() {
		select {
		case <-n.ending:
			p.Signal(n.reason)
		case <-exited:
		}
	}()
	go relay(p, link)
	relay(link, p)
	_ = link.Close()
	return p.Wait()
}

// relay copies until either side fails. Why it did shows in the worker's status
// or in the session's.
func relay(dst io.Writer, src io.Reader) {
	_, _ = io.CopyBuffer(dst, src, make([]byte, relaySize))
}

// obey passes the coordinator's signals to p, and ends p if the coordinator gives it up.
func obey(session *mux.Session, orders *json.Decoder, p supervise.Process) {
	for order := (signalOrder{}); orders.Decode(&order) == nil; {
		p.Signal(unix.SignalNum(order.Name))
	}
	if session.Err() == nil { // else the node ends it, with the signal that the node got
		p.Signal(syscall.SIGTERM)
	}
}

// A serialWriter keeps each Write whole, however long it is.
type serialWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *serialWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}
