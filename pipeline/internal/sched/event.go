package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
)

// An Event is something that happened. Its Kind says which fields it has.
type Event struct {
	Kind EventKind
	Slot int // from 0
	quota.Size
	N    int64
	Flag bool
	Exit Exit
	Loss Loss
	Err  error

	// Of the replies in Printed, if records may be tried again:
	Digest uint32 // of the last
	Unique bool   // the process's latest replies all differ
}

// An EventKind is what happened.
type EventKind uint8

// The events.
const (
	Tick EventKind = iota // the Alarm is due

	// From the producer, which then waits for ReadMore.
	Offered  // Size joined the backlog; N bytes are to come, or -1; Flag: its last record has no delimiter
	Known    // Size comes next in the input, and has a result of N bytes already; Err if it failed
	Repeated // Size comes next, and probably has the result of an earlier record; see Store.Repeat
	Break    // no batch may span this point; Flag: the command runs once more here, on no records

	// From the producer too.
	Drained    // no more will come, unless the input grows; it waits for Settled
	InputEnded // Err is why, if it is not the end

	// From the worker in Slot.
	Ready
	Hooked   // the hooks before a batch have run
	Sent     // N bytes are still to be sent
	Read     // its command has read N bytes of records
	Arriving // Bytes of output; it waits for Admit
	Printed  // Size of output has arrived; Flag: it is a reply without its delimiter
	Ended    // its command or batch, with Exit
	Gone     // it exited with status N, because of Loss and Err
	Vacated  // and another may take its slot

	Delivered // the sink has taken what Deliver gave it
	Decided   // the answer to Ask. Flag: the input may be split, at multiples of N records
	Suspended // Flag: the commands are stopped; otherwise they go on
	Held      // Flag: start no batch unless none is running; otherwise as usual
	Stopped   // end the run now
)

// An Exit is how a worker finished what it was given.
type Exit struct {
	Err       error // nil for a success
	Status    int
	Blameless bool // the fault is the machine's, and not the records'
	Signalled bool
	Killed    bool // by TERM or KILL, so from outside
	Starts    int64
	Consumed  int64 // bytes of records that it read
	Took, CPU time.Duration
	Crowding  int // about how many times slower its machine was for all else that ran

	// Where records run one after another, Done of them succeeded, the next
	// Failed failed, and any others were not tried.
	Done, Failed int64
}

// A Loss is why a worker is gone.
type Loss uint8

// The losses.
const (
	Dismissed Loss = iota // none: it was told to go
	Died
	NodeLost
	NoResources // it could not start, for want of descriptors or processes
)

// A Store has the bytes. The scheduler moves them by the ids of batches, and
// learns only their sizes. Its calls take effect at once, before the effects of
// the step that makes them.
type Store interface {
	// Take moves records from the backlog to a batch.
	Take(b ID, q quota.Quota) (taken, backlog quota.Size, err error)
	// Divide leaves b its first records, and gives the others to rest.
	Divide(b, rest ID, records int64) (front, back quota.Size, err error)
	// Route divides the records of b by their keys. It fills in the share of each
	// slot, and returns the slot of the last record.
	Route(b ID, shares []quota.Size) (last int)
	// Repeat gives b the oldest Repeated records, once all before them have been
	// delivered. It reports whether their result is known by now, and its bytes.
	Repeat(b ID) (result int64, known bool)
	// InUse returns the bytes of memory that records and results take.
	InUse() int64
	// SpillLimit returns how many bytes of results may wait in a temporary file.
	SpillLimit() int64
}

func (e *Exit) failure(w *worker) *Failure { return &Failure{Err: e.Err, Slot: w.slot} }

func (e *Exit) cause() retry.Cause {
	if e.Blameless {
		return retry.WorkerLost
	}
	return retry.CommandFailed
}
