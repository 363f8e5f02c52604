package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// An Effect is something to do. Its Kind says which fields it has.
type Effect struct {
	Kind    EffectKind
	Slot    int
	Batch   Batch
	N       int64
	Flag    bool
	Spill   Spill
	Failure *Failure
}

// An EffectKind is what to do.
type EffectKind uint8

// The effects.
const (
	// To the worker in Slot, in this order.
	Start   EffectKind = iota // a worker; what follows waits until it is ready
	Hook                      // run the hooks that come before a batch
	Open                      // begin the input of command number N; Flag: report what it reads
	Feed                      // the records of Batch that it has not had; Flag: keep them too, as Spill says
	Refeed                    // likewise, but all of them
	Close                     // end that input
	Admit                     // the output that is arriving; it will be kept as Spill says
	Dismiss                   // let it exit
	Abandon                   // end it and its commands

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

// A Failure is what went wrong. The scheduler gives facts, and leaves the words to others.
type Failure struct {
	Kind   FailureKind
	Err    error // from the event that reported it
	Slot   int
	Advice Advice

	// The records concerned, from the first of Batch to the last of Through, if those have a Number.
	Batch, Through Batch

	Limit            time.Duration
	Replies, Records int64
	Last             *Failure
}

// A FailureKind is which facts a Failure has.
type FailureKind uint8

// The failures.
const (
	Reported       FailureKind = iota // Err says it all
	AfterLastReply                    // Err, but no reply was missing
	TimedOut                          // after Limit
	NotReady                          // a worker, within Limit
	NotReading                        // a persistent command, within Limit
	NotExiting                        // likewise, after its last reply
	Unread                            // a command succeeded and left input unread
	Miscount                          // a command gave so many Replies to so many Records
	CommandAtFault                    // Records failed, none succeeded, and with none it ended in Last
	TooMany                           // Records failed, the Last of which was one too many
	Buffering                         // a persistent command seems to hold its replies
	FewerWorkers                      // one could not start, because of Err
)

// Advice is what would have helped.
type Advice uint8

// The advice.
const (
	NoAdvice   Advice = iota
	Retry             // a lost worker can be replaced
	FindRecord        // the batch can be narrowed down
	SplitInput        // no record can be set aside from the one batch
	Waiting           // nothing: earlier batches are still running
)
