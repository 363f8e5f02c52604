// Package tuning has the scheduler's constants, each with its reason.
package tuning

import "time"

// When input counts as paused.
const (
	// LinePause is the silence after input that comes a few lines at a time, which
	// is all that a live line waits. BulkPause is for a producer that buffers: it
	// writes BulkWrite bytes or more, and is silent while it fills the next.
	LinePause = time.Millisecond
	BulkPause = 20 * time.Millisecond
	BulkWrite = 4096
	// LongestTrickle is how long input that never pauses waits for more, unless
	// batches take longer than that anyway.
	LongestTrickle = 100 * time.Millisecond
)

// How much input waits.
const (
	// LeastBacklog is the bytes that are always worth having, and that a filter
	// may start on while more arrives.
	LeastBacklog = 256 << 10
	// MostGathered is the most bytes that wait to make up an exact batch that must
	// be sent in one go.
	MostGathered = 8 << 20
	// MostMarks is how many breaks and known results are read ahead.
	MostMarks = 1024
)

// The opening, in which the first filter is measured while it is fed.
const (
	// StepGrowth is how many times what it has had each step adds.
	StepGrowth = 7
	// CommandReadAhead is how much a command may have read without having worked on it.
	CommandReadAhead = 64 << 10
	// EnoughMeasured is the bytes after which the cost is known well enough, and
	// ShortestOpening the time, unless a twentieth of the start-up is more.
	EnoughMeasured  = 2 << 20
	ShortestOpening = 2 * time.Millisecond
	OpeningShare    = 20
	// PatientOpening is how long it may take to measure anything, if each slot has more than
	// EnoughMeasured to do. Many commands that start at once hold up the first.
	PatientOpening = 100 * time.Millisecond
	// SlowStart is how long it may take to read before memory is spent on seeing how
	// much input there is, and LongestOpening when it is given its share anyway.
	SlowStart      = 250 * time.Millisecond
	LongestOpening = 5 * time.Second
	// FarAway is a round trip at which the steps would cost more than a start.
	FarAway = 5 * time.Millisecond
	// FewRecords all go to the first process if it reads them at once, so that the
	// shortest runs wait for no verdict.
	FewRecords = 4
	// Moment is how long the first process works before the check starts, which costs
	// about as much. More than LongInput bytes take longer anyway.
	Moment    = 8 * time.Millisecond
	LongInput = 8 << 20
	// A command shows that it works as it reads by printing a byte for every
	// LeastPrinting, within PromptOutput of reading them.
	LeastPrinting = 32
	PromptOutput  = 5 * time.Millisecond
)

// Taking records back from a filter, when others have run out.
const (
	// LeastLook is the time over which its pace is measured, unless a start-up is longer, or
	// one part in LookRatio of the time that it has run.
	LeastLook = 5 * time.Millisecond
	LookRatio = 8
	// AnswerPatience is how long one worker's answer is waited for before the next is asked.
	AnswerPatience = 2 * time.Millisecond
)

// How many batches wait at a worker.
const (
	// RoundTripRatio is how many round trips a batch must last for none to.
	RoundTripRatio = 30
	// QuickQueue wait where records take less than QuickCost, and no process starts.
	QuickQueue   = 3
	QuickCost    = time.Millisecond
	LongestQueue = 16
	// UnansweredStep is the time between the batches of a persistent command that
	// has not answered yet: one that reads ahead must not get all before its pace shows.
	UnansweredStep = 2 * time.Millisecond
	// A persistent command flushes if its first output is at most FlushedReplies,
	// and too small for a full buffer. If it is then silent for LeastPatience, and for
	// PatienceRatio times its slowest batch, it may be waiting for more input after all.
	FlushedReplies = 2
	FlushedBytes   = 1024
	LeastPatience  = 2 * time.Second
	PatienceRatio  = 4
)

// Memory.
const (
	// SlowBatch is the time past which a batch is worth memory, and then disk, to work around.
	SlowBatch = 200 * time.Millisecond
	// BatchWeight is about the bytes that it takes to keep track of a finished batch.
	BatchWeight = 768
	// BlocksInFlight of the oldest result keep the sink busy.
	BlocksInFlight = 2
)

// Workers, time limits and failures.
const (
	// Crowd is how many workers for each CPU make each of them count as a cost.
	Crowd = 4
	// MostStarting is how many start at once. Forks take turns, and each is about a
	// fifth of a start, so more would be ready no sooner.
	MostStarting = 8
	// Asking each of more than ManySlots costs more than the rest of an event: 2 µs for 256.
	// While all are busy, that is done once in a RoundPeriod.
	ManySlots   = 32
	RoundPeriod = time.Millisecond
	// MostIdleDeaths is how many workers in a row may die in one slot with nothing
	// to do, each within ShortLife of its start.
	MostIdleDeaths = 5
	ShortLife      = time.Minute
	// Time limits are checked each LongestTick, or TicksPerLimit times if that is more often.
	LongestTick   = 100 * time.Millisecond
	ShortestTick  = time.Millisecond
	TicksPerLimit = 10
	// BufferingNotice is how long live input waits on a silent command before the
	// user is told why that may be.
	BufferingNotice = 2 * time.Second
	// FailureNotice is how long a failure waits for its turn before it is told out of turn.
	FailureNotice = 500 * time.Millisecond
	// LossGrace is how long earlier batches may go on after the loss of a worker.
	// Whoever killed it expects the run to end.
	LossGrace = 300 * time.Millisecond
	// Suspicious is how many records may fail, with none succeeding, before the
	// command is tried on none.
	Suspicious = 20
	// LeastSample is the fewest records that a share of failures is taken of.
	LeastSample = 100
	// RateSteps is in how many steps a second's records go, and RateSlack how late
	// a timer may be and still be made up for.
	RateSteps = 100
	RateSlack = 2 * time.Millisecond
)
