package tuning

import "time"

// Pauses, searches and outages.
const (
	// The pause before a retry doubles from the first, unless the user chose
	// another, to the longest. Up to a quarter more keeps workers out of step.
	FirstPause    = 100 * time.Millisecond
	LongestPause  = 30 * time.Second
	JitterDivisor = 4
	// TimeoutParts is into how many a slow batch is divided. Each round of the
	// search costs a whole timeout, so there are few.
	TimeoutParts = 16
	// LeastOutage is how many failures in a row, and at least half the workers,
	// are an outage and not chance.
	LeastOutage = 3
	// BatchesPerFailure is how many batches should pass for each that fails, so
	// that a tenth of the records run twice at most.
	BatchesPerFailure = 8
)
