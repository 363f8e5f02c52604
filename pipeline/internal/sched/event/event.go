// Package event is what the scheduler is told.
package event

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// An Event is something that happened. Its Kind says which fields it has.
type Event struct {
	Kind Kind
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

// An Kind is what happened.
type Kind uint8

// The events.
const (
	Tick Kind = iota // the Alarm is due

	// From the producer, which then waits for ReadMore.
	Offered  // Size joined the backlog; N bytes are to come, or -1; Flag: its last record has no delimiter
	Known    // Size comes next in the input, and has a result of N bytes already; Err if it failed; Flag likewise
	Repeated // Size comes next, and probably has the result of an earlier record; see Store.Repeat; Flag likewise
	Break    // no batch may span this point; Flag: the command runs once more here, on no records

	// From the producer too.
	Drained    // no more will come, unless the input grows; it waits for Settled
	InputEnded // Err is why, if it is not the end

	// From the worker in Slot.
	Ready
	Hooked    // the hooks before a batch have run
	Sent      // N bytes are still to be sent
	Read      // its command has read N bytes of records
	Reclaimed // likewise, and the rest is dropped: its input is open again
	Arriving  // Bytes of output; it waits for Admit
	Printed   // Size of output has arrived; Flag: it is a reply without its delimiter
	Ended     // its command or batch, with Exit
	Gone      // it exited with status N, because of Loss and Err
	Vacated   // and another may take its slot

	Delivered // the sink has taken what Deliver gave it
	Decided   // the answer to Ask. Flag: the input may be split, at multiples of N records
	Rehearsed // before that answer: the first N records are not worth another start
	Promising // before that answer: it is likely to be yes, and a command that gets no input has no effect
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
