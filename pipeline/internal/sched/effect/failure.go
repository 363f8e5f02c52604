package effect

import (
	"time"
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
