package node

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// launcherGrace is how long a launcher has to exit once its link has ended,
	// which leaves its node the time to end stubborn commands.
	launcherGrace = 2 * process.TermGrace
	// launcherSignalGrace is how long it then has to heed a signal.
	launcherSignalGrace = 500 * time.Millisecond
	// nodePipeSize is the capacity of each direction of its link.
	nodePipeSize = 1 << 20
)

// A launcher is the local process, such as ssh, whose stdin and stdout are the
// link to a node.
type launcher struct {
	name             string // for messages
	toNode, fromNode *os.File
	stderr           *process.Relay
	process          *os.Process

	exited  chan struct{}
	outcome protocol.Outcome // set before exited is closed
}

// startLauncher runs argv. Its caller must call end.
func startLauncher(argv []string, stderr io.Writer) (*launcher, error) {
	in, toNode, err1 := os.Pipe()
	fromNode, out, err2 := os.Pipe()
	errIn, errOut, err3 := os.Pipe()
	defer process.ClosePipes(in, out, errOut)
	l := &launcher{name: template.Quote(argv[:1]), toNode: toNode, fromNode: fromNode, exited: make(chan struct{})}
	err := cmp.Or(err1, err2, err3)
	if err == nil {
		fdio.Of(in).Grow(nodePipeSize)
		fdio.Of(out).Grow(nodePipeSize)
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = in, out, errOut, launcherAttr()
		started := make(chan error)
		go l.run(cmd, started)
		err = <-started
	}
	if err != nil {
		process.ClosePipes(toNode, fromNode, errIn)
		return nil, err
	}
	l.stderr = process.RelayLines(errIn, stderr)
	return l, nil
}

// run starts and reaps cmd, on a thread that lasts as long: the end of that
// thread would kill it.
func (l *launcher) run(cmd *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := process.SpawnError(cmd.Start())
	l.process = cmd.Process
	if started <- err; err != nil {
		return
	}
	defer close(l.exited)
	_ = cmd.Wait() // the state says more
	if cmd.ProcessState == nil {
		l.outcome.Exit = protocol.StatusError
	} else {
		l.outcome = process.OutcomeOf(cmd.ProcessState.Sys().(syscall.WaitStatus))
	}
}

// exitsWithin reports whether the launcher has exited, or does so in time.
func (l *launcher) exitsWithin(patience time.Duration) bool {
	select {
	case <-l.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// fate says how the launcher ended: "ssh exited 255". It must have.
func (l *launcher) fate() string {
	return l.name + " " + protocol.Describe(int(l.outcome.Exit), int(l.outcome.Signal))
}

// end closes the link, gives the launcher some time to exit, and then makes it.
// It reports whether that was unnecessary. The launcher's stderr is complete after it.
func (l *launcher) end(patience time.Duration) (willing bool) {
	defer l.stderr.Finish()
	defer process.ClosePipes(l.fromNode)
	process.ClosePipes(l.toNode)
	go func() { _, _ = io.Copy(io.Discard, l.fromNode) }() // so that it neither blocks nor complains
	if l.exitsWithin(patience) {
		return true
	}
	// These fail if it has just exited, or runs as another user and is beyond us.
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		_ = l.process.Signal(sig)
		_ = l.process.Signal(syscall.SIGCONT)
		if l.exitsWithin(launcherSignalGrace) {
			break
		}
	}
	return false
}
