package node

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// launcherGrace is how long a launcher has to exit once its link has ended,
	// which leaves its node the time to end stubborn commands.
	launcherGrace = 2 * process.TermGrace
	// guardPatience is how long its guard then has to end it.
	guardPatience = 4 * guardGrace
	// nodePipeSize is the capacity of each direction of its link.
	nodePipeSize = 1 << 20
)

// A launcher is the local process, such as ssh, whose stdin and stdout are the
// link to a node.
type launcher struct {
	name             string // for messages
	toNode, fromNode *os.File
	stderr           *process.Relay
	guard            *os.Process
	lifeline         *os.File // of its guard

	exited chan struct{}
	status int // set before exited is closed
}

// startLauncher runs argv under a guard. Its caller must call end.
func startLauncher(argv []string, stderr io.Writer) (*launcher, error) {
	_, err1 := program.Find(argv[0])
	self, err2 := process.Executable()
	in, toNode, err3 := os.Pipe()
	fromNode, out, err4 := os.Pipe()
	errIn, errOut, err5 := os.Pipe()
	watched, lifeline, err6 := os.Pipe()
	defer process.ClosePipes(in, out, errOut, watched)
	guard := &exec.Cmd{
		Path: self, Args: append([]string{os.Args[0], guardArgument}, argv...), SysProcAttr: process.WakesWithParent(),
		Stdin: in, Stdout: out, Stderr: errOut, ExtraFiles: []*os.File{watched},
	}
	err := cmp.Or(err1, err2, err3, err4, err5, err6)
	if err == nil {
		fdio.Of(in).Grow(nodePipeSize)
		fdio.Of(out).Grow(nodePipeSize)
		err = process.SpawnError(guard.Start())
	}
	if err != nil {
		process.ClosePipes(toNode, fromNode, errIn, lifeline)
		return nil, err
	}
	l := &launcher{
		name: template.Quote(argv[:1]), toNode: toNode, fromNode: fromNode, lifeline: lifeline,
		stderr: process.RelayLines(errIn, stderr), guard: guard.Process, exited: make(chan struct{}),
	}
	go func() {
		defer close(l.exited)
		l.status = protocol.StatusError
		if state, err := guard.Process.Wait(); err == nil {
			l.status = int(process.OutcomeOf(state.Sys().(syscall.WaitStatus)).Exit)
		}
	}()
	return l, nil
}

// fate says how the launcher ended: "ssh exited 255". It must have.
func (l *launcher) fate() string {
	signal := l.status - 128
	if unix.SignalName(syscall.Signal(signal)) == "" {
		signal = 0
	}
	return l.name + " " + protocol.Describe(l.status, signal)
}

// end closes the link, gives the launcher some time to exit, and then makes it.
// It reports whether that was unnecessary. The launcher's stderr is complete after it.
func (l *launcher) end(patience time.Duration) (willing bool) {
	defer l.stderr.Finish()
	defer process.ClosePipes(l.fromNode, l.lifeline)
	process.ClosePipes(l.toNode)
	go func() { _, _ = io.Copy(io.Discard, l.fromNode) }() // so that it neither blocks nor complains
	if wait.Within(l.exited, patience) {
		return true
	}
	process.ClosePipes(l.lifeline)
	_ = l.guard.Signal(syscall.SIGCONT) // it may have just exited
	wait.Within(l.exited, guardPatience)
	return false
}
