package pipeline

import (
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
	"github.com/gomap/gomap/workerproc/supervise"
)

// lingerLimit is how long a dismissed worker may take to exit.
const lingerLimit = 10 * time.Second

// A worker is the coordinator's view of one worker process.
type worker struct {
	e     *engine
	slot  *slot
	proc  supervise.Process // nil until spawned
	pid   int
	ready bool

	leaving   bool // it gets no more batches
	abandoned bool // and its results are not wanted
	farewell  syscall.Signal
	linger    *time.Timer

	outbox  []message
	unsent  int64 // bytes in outbox
	hasMail sync.Cond

	batches    []*batch // oldest first
	process    process
	endedEarly *protocol.Status // of a command that exited while its batch was open
	served     int64            // records, in all
	blocked    bool             // its result waits for room
	inHook     bool             // its batch waits for a hook
	heard      time.Time        // when it last showed progress
	quiet      time.Duration    // the time since then that counts toward Timeout

	// These belong to the receiving goroutine.
	replies  *span.Cutter // nil unless results are cut into records
	stripper stripper
}

// process is the state of the batch that is open on the link. In persistent
// mode that lasts as long as the command, and carries many of the engine's.
type process struct {
	open    bool // its input has not been ended
	closing bool // it has, and nothing may be sent until it exits
	primed  bool // it was started before it had a batch

	given, consumed  int64 // bytes
	records, replies int64
	lastReply        uint32 // its checksum, if records may be tried again
	lastRead         time.Time
}

func (w *worker) idle() bool {
	return len(w.batches) == 0 && !w.process.open && !w.process.closing
}

// dismiss lets an idle worker exit.
func (w *worker) dismiss() {
	if !w.leaving {
		w.leaving = true
		w.post(message{kind: stopMessage})
		w.linger = time.AfterFunc(lingerLimit, func() { w.e.do(func() { w.signal(syscall.SIGKILL) }) })
	}
}

// abandon ends w and its commands. The caller sees to its batches.
func (w *worker) abandon(sig syscall.Signal) {
	if !w.abandoned {
		w.leaving, w.abandoned, w.farewell, w.process = true, true, sig, process{}
		w.signal(sig)
		w.hasMail.Signal()
	}
}

func (w *worker) signal(sig syscall.Signal) {
	if w.proc != nil {
		w.proc.Signal(sig)
	}
}

// blame returns err as an Error of w. It needs no lock.
func (w *worker) blame(err error) *Error {
	failure := failure.From(err)
	failure.What, failure.Reason = splitFault(failure.What, w.e.name)
	failure.Node = w.slot.node.name
	return failure
}
