package serve

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/interrupt"
	"github.com/gomap/gomap/workerproc/internal/process"
)

// leftoverLimit is how long a busy background process may delay the end of a run.
const leftoverLimit = 3 * time.Second

// ending is locked for good by endTree. After that no command starts, and no
// result ends: a command that exits 0 on TERM has not finished its batch.
var ending sync.RWMutex

// collecting is shared while the output of a job is collected, so that endTree can
// wait for its last words.
var collecting sync.RWMutex

// commands are those of all workers in this process.
var commands process.Commands

// haltIfEnding never returns once the tree is being ended.
func haltIfEnding() {
	ending.RLock()
	defer ending.RUnlock()
}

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
	s := process.OwnSession()
	time.AfterFunc(process.Grace(sig), func() { s.Signal(syscall.SIGKILL) })
	ending.Lock() // for good
	endTrials()
	process.AdoptOrphans()
	s.Signal(sig)
	s.Signal(syscall.SIGCONT)
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			collecting.Lock()
			s.Signal(syscall.SIGKILL)
		}
	}
}

// dismissLeftovers ends what commands left running, after a run that went well.
// A process that is still at work, such as the gzip of tee >(gzip), first gets a
// while to finish. The coordinator would end them too, but it may be killed first.
func dismissLeftovers() {
	s := process.OwnSession()
	for start, idle := time.Now(), 0; process.HasChildren(); idle++ {
		if s.IsBusy() {
			idle = 0
		}
		if idle == 3 || time.Since(start) > leftoverLimit {
			s.SignalStrays(syscall.SIGKILL)
			s.SignalMembers(syscall.SIGKILL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
