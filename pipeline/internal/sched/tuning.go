package sched

import "time"

// The constants that size batches are in package sizing, and those of pauses in retry.

// When input counts as paused.
const (
	// linePause is the silence after input that comes a few lines at a time, which
	// is all that a live line waits. bulkPause is for a producer that buffers: it
	// writes bulkWrite bytes or more, and is silent while it fills the next.
	linePause, bulkPause = time.Millisecond, 20 * time.Millisecond
	bulkWrite            = 4096
	// longestTrickle is how long input that never pauses waits for more, unless
	// batches take longer than that anyway.
	longestTrickle = 100 * time.Millisecond
)

// How much input waits.
const (
	// leastBacklog is the bytes that are always worth having, and that a filter
	// may start on while more arrives.
	leastBacklog = 256 << 10
	// mostGathered is the most bytes that wait to make up an exact batch that must
	// be sent in one go.
	mostGathered = 8 << 20
	// mostMarks is how many breaks and known results are read ahead.
	mostMarks = 1024
)

// The opening, in which the first filter is measured while it is fed.
const (
	// stepGrowth is how many times what it has had each step adds.
	stepGrowth = 7
	// commandReadAhead is how much a command may have read without having worked on it.
	commandReadAhead = 64 << 10
	// enoughMeasured is the bytes after which the cost is known well enough, and
	// shortestOpening the time, unless a twentieth of the start-up is more.
	enoughMeasured, shortestOpening, openingShare = 2 << 20, 2 * time.Millisecond, 20
	// slowStart is how long it may take to read before memory is spent on seeing how
	// much input there is, and longestOpening when it is given its share anyway.
	slowStart, longestOpening = 250 * time.Millisecond, 5 * time.Second
	// farAway is a round trip at which the steps would cost more than a start.
	farAway = 5 * time.Millisecond
	// fewRecords all go to the first process if it reads them at once, so that the
	// shortest runs wait for no verdict.
	fewRecords = 4
)

// How many batches wait at a worker.
const (
	// roundTripRatio is how many round trips a batch must last for none to.
	roundTripRatio = 30
	// quickQueue wait where records take less than quickCost, and no process starts.
	quickQueue, quickCost = 3, time.Millisecond
	longestQueue          = 16
	// unansweredStep is the time between the batches of a persistent command that
	// has not answered yet: one that reads ahead must not get all before its pace shows.
	unansweredStep = 2 * time.Millisecond
	// A persistent command flushes if its first output is at most flushedReplies,
	// and too small for a full buffer. If it is then silent for leastPatience, and for
	// patienceRatio times its slowest batch, it may be waiting for more input after all.
	flushedReplies, flushedBytes = 2, 1024
	leastPatience, patienceRatio = 2 * time.Second, 4
)

// Memory.
const (
	// slowBatch is the time past which a batch is worth memory, and then disk, to work around.
	slowBatch = 200 * time.Millisecond
	// batchWeight is about the bytes that it takes to keep track of a finished batch.
	batchWeight = 768
	// blocksInFlight of the oldest result keep the sink busy.
	blocksInFlight = 2
)

// Workers, time limits and failures.
const (
	// crowd is how many workers for each CPU are too many to start at once, and
	// startsPerCPU how many then do.
	crowd, startsPerCPU = 4, 2
	// mostIdleDeaths is how many workers in a row may die in one slot with nothing
	// to do, each within shortLife of its start.
	mostIdleDeaths, shortLife = 5, time.Minute
	// Time limits are checked each longestTick, or ticksPerLimit times if that is more often.
	longestTick, shortestTick, ticksPerLimit = 100 * time.Millisecond, time.Millisecond, 10
	// bufferingNotice is how long live input waits on a silent command before the
	// user is told why that may be.
	bufferingNotice = 2 * time.Second
	// failureNotice is how long a failure waits for its turn before it is told out of turn.
	failureNotice = 500 * time.Millisecond
	// lossGrace is how long earlier batches may go on after the loss of a worker.
	// Whoever killed it expects the run to end.
	lossGrace = 300 * time.Millisecond
	// suspicious is how many records may fail, with none succeeding, before the
	// command is tried on none.
	suspicious = 20
	// leastSample is the fewest records that a share of failures is taken of.
	leastSample = 100
	// rateSteps is in how many steps a second's records go, and rateSlack how late
	// a timer may be and still be made up for.
	rateSteps, rateSlack = 100, 2 * time.Millisecond
)
