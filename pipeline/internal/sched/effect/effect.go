// Package effect is what the scheduler decides.
package effect

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// An Effect is something to do. Its Kind says which fields it has.
type Effect struct {
	Kind    Kind
	Slot    int
	Batch   Batch
	N       int64
	Flag    bool
	Spill   Spill
	Failure *Failure
}

// An Kind is what to do.
type Kind uint8

// The effects.
const (
	// To the worker in Slot, in this order.
	Start   Kind = iota // a worker; what follows waits until it is ready
	Hook                // run the hooks that come before a batch
	Open                // begin the input of command number N; Flag: report what it reads
	Feed                // the records of Batch that it has not had; Flag: keep them too, as Spill says
	Refeed              // likewise, but all of them after the first N bytes
	Close               // end that input
	Reclaim             // what its command has not read of it; the answer, if any, is Reclaimed
	Admit               // the output that is arriving; it will be kept as Spill says
	Dismiss             // let it exit
	Abandon             // end it and its commands

	// About Batch.
	Keep       // N of the replies that Slot Printed, or all it did if N is 0, as Spill says. What is not kept is dropped.
	Empty      // it is the one without records that a Break, or an empty input, calls for
	Recall     // give it the oldest Known result, as Spill says
	Tried      // on Slot, with status N, and with Failure if it failed
	Done       // its result is final, or it is set aside with Failure, though its turn may not have come
	Deliver    // what there is of its result; Flag: that is all, and it ended with Failure if any; N is its Standing
	DropOutput // of a try that does not count
	DropInput  // that has been fed
	Free       // drop both; its id will be used again

	ReadMore    // the producer may go on
	Settled     // all input so far is delivered; Flag: the run could take more
	Sated       // the command needs none of the input before the next Break
	DropBacklog // the run takes no more input
	Dealing     // the workers that had to be ready are
	Ask         // whether the input may be split
	Notice      // tell the user of Failure, which does not end the run yet
	Alarm       // send a Tick at time N, in place of any earlier Alarm
	End         // the run is over, with Failure if any. Flag: all that is due has been delivered.
)

// An ID names a batch until it is freed. IDs are small, so they can index a slice.
type ID int32

// A Batch is some consecutive records.
type Batch struct {
	ID ID
	quota.Size
	Before quota.Size    // the input before it
	Number int64         // from 1, in the order of dealing
	Tries  int           // that failed
	Began  time.Duration // when its worker could start on it
}

// A Spill says whether bytes should move to a temporary file.
type Spill uint8

// The choices.
const (
	InMemory Spill = iota
	IfPossible
	Required // or the run fails
)

// A Standing is what a result means for the run.
type Standing = int64

// The standings.
const (
	Counted Standing = iota // its records are done, or set aside
	Fatal                   // its failure ends the run
	Beyond                  // its job ran, though an earlier one has ended the run
)
