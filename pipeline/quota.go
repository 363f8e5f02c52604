package pipeline

import "time"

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
	return e.way != Filter && e.backlog.records < int64(e.Batch) && e.backlog.bytes < min(fullBatch, e.inputMemory())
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
	case e.way == Filter && (e.backlog.bytes >= streamWorthy || e.sizer.sure && e.backlog.records >= e.sizer.size()):
		return true
	}
	return !e.wantsInput() || e.paused(now)
}

// quota returns the size of the next batch for s, given records of which it has
// already.
func (e *engine) quota(s *slot, given int64, now time.Time) quota {
	var q quota
	switch {
	case e.oneByOne:
		q = quota{1, unlimited, exactly}
	case e.pooled:
		q = e.poolQuota
	case e.endless():
		return quota{unlimited, unlimited, exactly}
	case e.Batch > 0:
		q = quota{int64(e.Batch), unlimited, exactly}
	case e.block > 0:
		q = quota{unlimited, e.block, exactly}
	default:
		q = e.measuredQuota(s, given, now)
	}
	if e.automatic() {
		q.records = min(q.records, e.rateStep())
	}
	q.records = min(q.records, e.recycleRoom(s.worker))
	if !e.automatic() || e.oneByOne {
		e.lastBytes = min(q.bytes, min(q.records, ordinaryBatch)*e.meanSize, ordinaryBatch)
	}
	return q
}

// rateStep returns the most records that Rate lets go at once.
func (e *engine) rateStep() int64 {
	if e.Rate == 0 {
		return unlimited
	}
	return int64(max(min(e.Rate/100, unlimited), 1))
}

func (e *engine) measuredQuota(s *slot, given int64, now time.Time) quota {
	mostBytes := e.mostBytes()
	size := min(e.sizer.size(), max(mostBytes/e.meanSize, 1))
	if fits := max(commandLine/(e.meanSize+8), 1); e.way == Many && (e.Timeout == 0 || size > fits) {
		size = fits
	}
	e.lastBytes = size * e.meanSize

	remaining, known := e.remaining()
	remaining += given
	idle, busy := e.load(s, now)
	switch {
	case e.way == Many && known:
		size = min(size, ceilDiv(remaining+busy, int64(e.width)))
	case e.way == Many:
		size = min(size, ceilDiv(remaining, idle))
	case known:
		most, workers := size, e.width
		if !e.sizer.sure { // they may all be needed
			workers = len(e.slots)
		}
		size = e.sizer.share(size, remaining, busy, int64(workers))
		if sliver := e.sizer.worth(e.sizer.startup); e.way == Filter && e.sizer.sure { // less is not worth a start
			size = max(size, min(2*sliver, ceilDiv(remaining, idle), most))
			if idle == 1 && remaining-size < min(sliver, size) {
				size = remaining
			}
		}
	case e.way != Filter:
		size = min(size, ceilDiv(remaining, idle))
	case e.sizer.cost() == 0 && e.Timeout == 0:
		size = blindShare(ceilDiv(remaining, idle+int64(len(e.slots)-e.width)))
	case e.paused(now) && e.wantsInput():
		size = min(size, max(ceilDiv(remaining, idle), e.sizer.worth(e.sizer.startup)))
	}
	// The bound on bytes guards against records much longer than the last ones.
	if e.way == Filter {
		return quota{size, max(2*size*e.meanSize, 64<<10), closely}
	}
	if e.way == Many {
		return quota{size, max(2*size*e.meanSize, commandLine), exactly}
	}
	if e.lastBytes+e.meanSize > mostBytes && size*e.meanSize == e.lastBytes {
		size *= 2 // as large as may be: let the bytes decide, so that spans stay whole
	}
	return quota{size, min(mostBytes, max(4*size*e.meanSize, 64<<10)), roughly}
}

// mostBytes returns the largest batch that memory allows.
func (e *engine) mostBytes() int64 {
	share := e.MaxMemory / int64(e.width)
	if e.way != Filter {
		return max(min(int64(float64(4*rangeSize)/max(e.swell, 1)), rangeSize, share/4), 4<<10)
	}
	footprint := max(e.swell, 1)
	if len(e.shared) > 0 {
		footprint = max(e.swell, 0.125) // the input stays in its file
	}
	var burying float64
	if e.sizer.startup > shortestBatch { // less may be only noise in the times
		burying = float64(e.sizer.worth(10*e.sizer.startup) * e.meanSize)
	}
	return max(int64(min(max(ordinaryBatch/footprint, burying), 0.6*float64(share)/footprint)), 4<<10)
}

// load returns how many slots are idle, s included, and how many records the
// others will have left by the time that s can start on a batch.
func (e *engine) load(s *slot, now time.Time) (idle, busy int64) {
	if s.worker != nil && (s.worker.process.primed || e.filling != nil) {
		now = now.Add(-e.sizer.startup)
	}
	idle = 1
	for _, other := range e.slots[:e.width] {
		w := other.worker
		if w == nil || len(w.batches) == 0 {
			if other != s {
				idle++
			}
			continue
		}
		var left int64
		for _, b := range w.batches {
			if b != e.filling {
				left += b.records
			}
		}
		if e.way == Filter && e.sizer.sure {
			left -= e.sizer.worth(max(now.Sub(w.batches[0].began), 0)) - 1
		}
		busy += max(left, 0)
	}
	return idle, busy
}
