package state

import (
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// A Store has the bytes. The scheduler moves them by the ids of batches, and
// learns only their sizes. Its calls take effect at once, before the effects of
// the step that makes them.
type Store interface {
	// Take moves records from the backlog to a batch.
	Take(b effect.ID, q quota.Quota) (taken, backlog quota.Size, err error)
	// Divide leaves b its first records, and gives the others to rest.
	Divide(b, rest effect.ID, records int64) (front, back quota.Size, err error)
	// Reach returns how many of the first records of b it takes to have so many bytes.
	Reach(b effect.ID, bytes int64) (records int64, err error)
	// Route divides the records of b among slots, by their keys. It fills in the share of each
	// slot, and returns the slot of the last record.
	Route(b effect.ID, slots []int, shares []quota.Size) (last int)
	// Repeat gives b the oldest Repeated records, once all before them have been
	// delivered. It reports whether their result is known by now, and its bytes.
	Repeat(b effect.ID) (result int64, known bool)
	// InUse returns the bytes of memory that records and results take.
	InUse() int64
	// SpillLimit returns how many bytes of results may wait in a temporary file.
	SpillLimit() int64
}
