package tuning

import "time"

// How long a batch should take.
const (
	// StartupRatio is how many times longer than its start-up a filter should run,
	// so that starting costs 2%.
	StartupRatio = 50
	// ShortestBatch keeps the cost of dealing, some tens of microseconds, small
	// beside a batch's work.
	ShortestBatch = 20 * time.Millisecond
	// OverheadRatio is how many times longer than the quickest round trip a batch
	// that starts no process should take, and MostOverhead the time past which
	// that batch was slow, and not its dealing.
	OverheadRatio = 8
	MostOverhead  = 10 * time.Millisecond
	// TimeoutMargin is how many batches should fit in the time limit, so that an
	// unlucky one does not meet it.
	TimeoutMargin = 4
	// CostlyStart is a start-up that is not to be spent on an experiment.
	CostlyStart = 100 * time.Millisecond
)

// How fast estimates may change.
const (
	// UnlikeSizes is the ratio at which two batches tell start-up from cost.
	UnlikeSizes = 3
	// A batch is at most so many times the last: CautiousGrowth where dealing again
	// is cheap, BlindGrowth (and at least that) until a start-up has been seen, and
	// FastestGrowth otherwise.
	CautiousGrowth = 4
	BlindGrowth    = 16
	FastestGrowth  = 64
	// LeastWork is the part of a batch's time that counts as work, whatever the
	// start-up seems to be.
	LeastWork = 1.0 / 20
	// BlindBatch is the most records that a filter gets before anything is measured.
	BlindBatch = 2048
	// FinalRounds is how many more batches each worker should get once the end is in
	// sight, where they cost no start.
	FinalRounds = 8
	// FinalShrink is how many times shorter than usual those may be. Shorter ones
	// would come from hundreds of workers faster than they can be dealt.
	FinalShrink = 4
)

// How many bytes a batch may have.
const (
	// OrdinaryBatch is the bytes of a filter's batch, or of its result, unless its
	// start-up is too costly for so few. Batches of 4 to 24 MiB were no faster.
	OrdinaryBatch = 16 << 20
	// WaitingResults is about what the pipes that Linux allows a user can hold of results,
	// which the workers share. Each has LeastResult, however many there are.
	WaitingResults = 24 << 20
	LeastResult    = 4 << 20
	// CopyCost is the nanoseconds that it takes to move a byte into fresh memory.
	CopyCost = 0.3
	// CrowdedBatch is the least bytes of quick records on a crowded machine, whose times say little.
	CrowdedBatch = 8 << 20
	// LeastRatio is the start-ups of work for which a batch may exceed that, and
	// that it has even while other workers wait for input.
	LeastRatio = 10
	// MemoryShare is the part of a worker's memory that one batch may fill; the
	// rest is for the batch being read and the result being written.
	MemoryShare = 0.6
	// FileFootprint is the least that a byte of a file counts for, although it
	// stays in its file.
	FileFootprint = 0.125
	// Message is the bytes of a batch that starts no process, and MessageResult
	// those of its result: a pipe's worth, and a few.
	Message       = 1 << 20
	MessageResult = 4 << 20
	// SmallestBatch is a page; LeastBound is a default pipe, below which the bytes
	// need not guard against long records.
	SmallestBatch = 4 << 10
	LeastBound    = 64 << 10
	// CommandLine is the bytes of arguments, and of pointers to them, for one command.
	CommandLine = 1 << 20
	PointerSize = 8
)

// How many slots to use.
const (
	// Narrowest is how many a run starts with even if they only share the CPUs, unless
	// Sharing for each CPU are more. Those are enough to keep it busy.
	Narrowest = 8
	Sharing   = 2
	// QuickRecord, and QuickByte for each of its bytes, is a cost that is surely
	// computing and not waiting.
	QuickRecord = 50 * time.Microsecond
	QuickByte   = 20 * time.Nanosecond
	// NarrowWait is how long input may wait for the first workers to show their pace.
	NarrowWait = 60 * time.Millisecond
	// IdleRatio is how many times more CPU there must be than commands use, for
	// more of them to help.
	IdleRatio = 4
	// FullLoad is the share of the CPUs above which commands hold each other up. The rest goes
	// to moving their bytes.
	FullLoad = 0.6
	// CrowdMemory is how much of a crowd is remembered from one batch to the next. The kernel
	// counts it at one moment, and commands that wait for their bytes come and go.
	CrowdMemory = 0.98
	// SinkMargin is how many times the output that the sink takes the workers should be able to make.
	SinkMargin = 1.5
	// FastestSink is the nanoseconds that a byte takes at least: its reader copies it once.
	FastestSink = 0.2
	// MostSlowStarts is the most slots whose commands start just because the first
	// is slow to.
	MostSlowStarts = 64
)
