package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// usualSize returns the records for a batch that is far from the end of the input.
func (e *engine) usualSize() int64 {
	size := min(e.sizer.size(), max(e.mostBytes()/e.meanSize, 1))
	if fits := max(commandLine/(e.meanSize+8), 1); e.way == Many && (e.Timeout == 0 || size > fits) {
		return fits
	}
	return size
}

// mostBytes returns the largest batch that memory allows.
func (e *engine) mostBytes() int64 {
	share := e.MaxMemory / int64(e.width)
	if e.way != Filter {
		return max(min(int64(float64(4*span.Size)/max(e.swell, 1)), span.Size, share/4), 4<<10)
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

// An outlook is the work that is left, as one slot sees it.
type outlook struct {
	remaining int64 // records that have not been dealt
	known     bool  // they are all; otherwise more may come
	idle      int64 // slots, this one included
	busy      int64 // records that the others will have left when this one can start
}

func (e *engine) outlook(s *slot, given int64, now time.Time) outlook {
	if s.worker != nil && (s.worker.process.primed || e.filling != nil) {
		now = now.Add(-e.sizer.startup)
	}
	remaining, known := e.remaining()
	o := outlook{remaining: remaining + given, known: known, idle: 1}
	for _, other := range e.slots[:e.width] {
		if w := other.worker; w != nil && len(w.batches) > 0 {
			o.busy += e.recordsLeft(w, now)
		} else if other != s {
			o.idle++
		}
	}
	return o
}

// recordsLeft estimates how many of its records w has yet to get through.
func (e *engine) recordsLeft(w *worker, now time.Time) (left int64) {
	for _, b := range w.batches {
		if b != e.filling {
			left += b.records
		}
	}
	if e.way == Filter && e.sizer.sure {
		left -= e.sizer.worth(max(now.Sub(w.batches[0].began), 0)) - 1
	}
	return max(left, 0)
}

// eachIdle returns an even share of the remaining records among the idle slots.
func (o outlook) eachIdle() int64 { return ceilDiv(o.remaining, o.idle) }

// measuredQuota trims the usual size so that the workers share the input and
// finish together. The bound on bytes guards against records much longer than
// the last ones.
func (e *engine) measuredQuota(usual int64, o outlook, now time.Time) span.Quota {
	switch e.way {
	case Filter:
		size := e.filterShare(usual, o, now)
		return span.Quota{size, max(2*size*e.meanSize, 64<<10), span.Closely}
	case Many:
		size := min(usual, o.eachIdle())
		if o.known {
			size = min(usual, ceilDiv(o.remaining+o.busy, int64(e.width)))
		}
		return span.Quota{size, max(2*size*e.meanSize, commandLine), span.Exactly}
	}
	size, mostBytes := min(usual, o.eachIdle()), e.mostBytes()
	if o.known {
		size = e.finalShare(usual, o)
	}
	if size == usual && (size+1)*e.meanSize > mostBytes {
		size *= 2 // as large as may be: let the bytes decide, so that spans stay whole
	}
	return span.Quota{size, min(mostBytes, max(4*size*e.meanSize, 64<<10)), span.Roughly}
}

// filterShare returns the records for a batch that costs a start.
func (e *engine) filterShare(usual int64, o outlook, now time.Time) int64 {
	sliver := e.sizer.worth(e.sizer.startup) // less is not worth the start
	switch {
	case o.known && e.sizer.sure:
		size := max(e.finalShare(usual, o), min(2*sliver, o.eachIdle(), usual))
		if o.idle == 1 && o.remaining-size < min(sliver, size) {
			return o.remaining
		}
		return size
	case o.known:
		return e.finalShare(usual, o)
	case e.sizer.cost() == 0 && e.Timeout == 0:
		return blindShare(ceilDiv(o.remaining, o.idle+int64(len(e.slots)-e.width)))
	case e.paused(now) && e.wantsInput():
		return min(usual, max(o.eachIdle(), sliver))
	}
	return usual
}

// finalShare returns the records for a batch when the end of the input is in sight.
func (e *engine) finalShare(usual int64, o outlook) int64 {
	workers := e.width
	if !e.sizer.sure { // they may all be needed
		workers = len(e.slots)
	}
	return e.sizer.share(usual, o.remaining, o.busy, int64(workers))
}
