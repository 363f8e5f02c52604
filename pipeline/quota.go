package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

const (
	// ordinaryBatch is the bytes that a filter's batch, or its result, takes at
	// most, unless its start-up is too costly to bury in so few.
	ordinaryBatch = 16 << 20
	// streamWorthy is a backlog that a filter may start on while more arrives.
	streamWorthy = 256 << 10
	// commandLine is the bytes of arguments, and pointers to them, for one command.
	commandLine = 1 << 20
	// fullBatch is the most that is gathered to make up an exact Batch of
	// arguments, or for a function.
	fullBatch = 8 << 20
)

// endless reports whether a batch should run for as long as input flows. With one
// worker there is nothing to balance, but a small input still goes in batches,
// since they are all that shows progress.
func (e *engine) endless() bool {
	return e.whole || e.way == Filter && len(e.slots) == 1 && e.offered+e.unread > streamWorthy && e.automatic() && !e.holds && e.Rate == 0
}

func (e *engine) automatic() bool { return e.Batch == 0 && e.block == 0 }

// awaitsFullBatch reports whether the backlog is short of an exact Batch that
// must be dealt in one go.
func (e *engine) awaitsFullBatch() bool {
	return e.way != Filter && e.backlog.Records < int64(e.Batch) && e.backlog.Bytes < min(fullBatch, e.inputMemory())
}

// worthDealing reports whether the backlog should go out now, or wait for more.
func (e *engine) worthDealing(now time.Time) bool {
	switch {
	case e.eof, e.pooled:
		return true
	case e.awaitsFullBatch():
		return e.way == Persistent && e.paused(now)
	case e.Batch > 0, e.whole, e.way != Filter && e.way != Many:
		return true
	case e.way == Filter && (e.backlog.Bytes >= streamWorthy || e.sizer.sure && e.backlog.Records >= e.sizer.size()):
		return true
	}
	return !e.wantsInput() || e.paused(now)
}

// quota returns the size of the next batch for s, given records of which it has
// already, and notes the usual size for reading ahead.
func (e *engine) quota(s *slot, given int64, now time.Time) span.Quota {
	var q span.Quota
	switch {
	case e.oneByOne:
		q = span.Quota{1, span.Unlimited, span.Exactly}
	case e.pooled:
		q = e.poolQuota
	case e.endless():
		return span.Quota{span.Unlimited, span.Unlimited, span.Exactly}
	case e.Batch > 0:
		q = span.Quota{int64(e.Batch), span.Unlimited, span.Exactly}
	case e.block > 0:
		q = span.Quota{span.Unlimited, e.block, span.Exactly}
	default:
		size := e.usualSize()
		q, e.usual = e.measuredQuota(size, e.outlook(s, given, now), now), size*e.meanSize
	}
	if e.automatic() {
		q.Records = min(q.Records, e.rateStep())
	}
	q.Records = min(q.Records, e.recycleRoom(s.worker))
	if !e.automatic() || e.oneByOne {
		e.usual = min(q.Bytes, min(q.Records, ordinaryBatch)*e.meanSize, ordinaryBatch)
	}
	return q
}

// rateStep returns the most records that Rate lets go at once.
func (e *engine) rateStep() int64 {
	if e.Rate == 0 {
		return span.Unlimited
	}
	return int64(max(min(e.Rate/100, span.Unlimited), 1))
}
