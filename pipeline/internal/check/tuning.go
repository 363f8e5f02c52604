package check

import "time"

// How long the run waits for a verdict.
const (
	// idlePatience is how long a trial may sleep, beyond what its records take, before
	// the run goes ahead on a guess. Time spent waiting for a CPU does not count, so a
	// loaded machine makes no guesses.
	idlePatience = 150 * time.Millisecond
	// busyPatience is the same for a trial that computes, as in importing libraries.
	// It is longer because that takes a CPU whether or not the run waits.
	busyPatience = 3 * time.Second
	// slowRecord is a cost at which even the smallest trial holds up a run on fewer
	// than longInput records by several percent.
	slowRecord, longInput = 20 * time.Millisecond, 1000
	// shortPatience is how long such a run waits all the same. An interpreter needs half
	// of that for records that only sleep, since the sandbox skips their sleep.
	shortPatience = 100 * time.Millisecond
	// rehearsalSlack is what a trial on all of a short input may take, beyond one and a half start-ups.
	rehearsalSlack = 10 * time.Millisecond
	// searchTime is how long into a check strides are still tried.
	searchTime = 2 * time.Second
	// siftTime is how long good records are looked for among many bad ones.
	siftTime = 5 * time.Second
	// lastWait is how long a finished run waits for its first trial.
	lastWait = 2 * time.Second
	// pollPeriod is how often the first process is looked at.
	pollPeriod = 2 * time.Millisecond
)

// What the trials may cost.
const (
	// trialTime ends a trial that nobody waits for.
	trialTime = 20 * time.Second
	// costlyTrial is so much CPU time that further trials are put off, until the run
	// has lasted deferral times as long.
	costlyTrial, deferral = 250 * time.Millisecond, 100
	// commonStride is a multiple of each stride that is looked for.
	commonStride = 120
)

// The sizes of AB, in records. The first trial is small because the cost of a record
// is seldom known by then; the others are as large as is cheap.
const (
	fewest, few, many = 5, 23, 2003
	fewTime, manyTime = 100 * time.Millisecond, 10 * time.Millisecond
	// manyBytes bounds AB, unless the fewest records are more.
	manyBytes = 128 << 10
	// varied is the fewest distinct records that can show an order.
	varied = 3
)

// The sample.
const (
	// SampleBytes are kept from the start of the input: a few times what a trial takes.
	SampleBytes = 4 * manyBytes
	// rehearsalBytes is more than a trial on all of the input may have. The run reads that far ahead.
	rehearsalBytes = 2 << 20
	// An excerpt has excerptBytes, and comes after each 1/excerptShare of a file, or of a stream so far.
	excerptShare, excerptBytes = 32, 8 << 10
	// sparseness is how far apart, in excerpts, those from the rest of the first spans are.
	sparseness = 8
)
