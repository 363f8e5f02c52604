package sizing

import "time"

// How long a batch should take.
const (
	// startupRatio is how many times longer than its start-up a filter should run,
	// so that starting costs 2%.
	startupRatio = 50
	// ShortestBatch keeps the cost of dealing, some tens of microseconds, small
	// beside a batch's work.
	ShortestBatch = 20 * time.Millisecond
	// overheadRatio is how many times longer than the quickest round trip a batch
	// that starts no process should take, and mostOverhead the time past which
	// that batch was slow, and not its dealing.
	overheadRatio = 8
	mostOverhead  = 10 * time.Millisecond
	// timeoutMargin is how many batches should fit in the time limit, so that an
	// unlucky one does not meet it.
	timeoutMargin = 4
	// CostlyStart is a start-up that is not to be spent on an experiment.
	CostlyStart = 100 * time.Millisecond
)

// How fast estimates may change.
const (
	// unlikeSizes is the ratio at which two batches tell start-up from cost.
	unlikeSizes = 3
	// A batch is at most so many times the last: cautiousGrowth where dealing again
	// is cheap, blindGrowth (and at least that) until a start-up has been seen, and
	// fastestGrowth otherwise.
	cautiousGrowth, blindGrowth, fastestGrowth = 4, 16, 64
	// leastWork is the part of a batch's time that counts as work, whatever the
	// start-up seems to be.
	leastWork = 1.0 / 20
	// blindBatch is the most records that a filter gets before anything is measured.
	blindBatch = 2048
	// finalRounds is how many more batches each worker should get once the end is in
	// sight, where they cost no start.
	finalRounds = 8
)

// How many bytes a batch may have.
const (
	// OrdinaryBatch is the bytes of a filter's batch, or of its result, unless its
	// start-up is too costly for so few. Batches of 4 to 24 MiB were no faster.
	OrdinaryBatch = 16 << 20
	// leastRatio is the start-ups of work for which a batch may exceed that, and
	// that it has even while other workers wait for input.
	leastRatio = 10
	// memoryShare is the part of a worker's memory that one batch may fill; the
	// rest is for the batch being read and the result being written.
	memoryShare = 0.6
	// fileFootprint is the least that a byte of a file counts for, although it
	// stays in its file.
	fileFootprint = 0.125
	// Message is the bytes of a batch that starts no process, and messageResult
	// those of its result: a pipe's worth, and a few.
	Message, messageResult = 1 << 20, 4 << 20
	// smallestBatch is a page; leastBound is a default pipe, below which the bytes
	// need not guard against long records.
	smallestBatch, leastBound = 4 << 10, 64 << 10
	// CommandLine is the bytes of arguments, and of pointers to them, for one command.
	CommandLine, pointerSize = 1 << 20, 8
)

// How many slots to use.
const (
	// narrowest is how many are used even when they only share the CPUs.
	narrowest = 8
	// quickRecord, and quickByte for each of its bytes, is a cost that is surely
	// computing and not waiting.
	quickRecord, quickByte = 50 * time.Microsecond, 20 * time.Nanosecond
	// narrowWait is how long input may wait for the first workers to show their pace.
	narrowWait = 60 * time.Millisecond
	// idleRatio is how many times more CPU there must be than commands use, for
	// more of them to help.
	idleRatio = 4
	// mostSlowStarts is the most slots whose commands start just because the first
	// is slow to.
	mostSlowStarts = 64
)
