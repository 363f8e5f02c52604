package pipeline

import (
	"cmp"
	"math"
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
)

const (
	// burial is how many times longer than its start-up a filter should run.
	burial = 50
	// shortestBatch keeps the cost of dealing small beside a filter's work.
	shortestBatch = 20 * time.Millisecond
	// mostOverhead is the time past which a batch is slow, and not its dealing.
	mostOverhead = 10 * time.Millisecond
	// costlyStart is a start-up that is not to be spent on an experiment.
	costlyStart = 100 * time.Millisecond
)

// A sizer decides how many records a batch should have, from how long earlier
// ones took. Its model is that a batch takes startup + records × cost.
type sizer struct {
	// target is how long a batch should take. If it is zero, each batch starts a
	// process, and the target follows from the start-up.
	target time.Duration
	// limit, unless zero, is a time that a batch must stay well under.
	limit time.Duration

	overhead  time.Duration // with a target: the least that a batch has taken
	startup   time.Duration
	firstRead time.Duration // a lower bound of startup
	guess     float64       // of the cost, until a batch has finished
	sure      bool          // the cost was measured, and is not just a lower bound
	quickest  sample        // the upper bound of startup
	fitted    bool          // two sizes have told startup from cost
	last      sample

	// Sums over the finished batches, in which older ones count for less.
	batches, records, time float64
}

type sample struct {
	records int64
	took    time.Duration
}

// opened takes what the first command showed while it was being fed: when it
// began to read, and that it then got through so many records in the given time.
func (s *sizer) opened(firstRead time.Duration, through sample) {
	s.startup, s.firstRead = firstRead, firstRead
	s.guess = float64(through.took+1) / float64(max(through.records, 1))
	s.sure = through.records > 0
	s.batches, s.records, s.time = 0, 0, 0
}

// observe takes the time of a finished batch.
func (s *sizer) observe(b sample) {
	if b.records == 0 {
		return
	}
	s.batches, s.records, s.time = s.batches/2+1, s.records/2+float64(b.records), s.time/2+float64(b.took+1)
	s.last, s.sure = b, true
	if s.target > 0 {
		s.overhead = min(cmp.Or(s.overhead, b.took), b.took, mostOverhead)
		return
	}
	// A command may read first and load later, so its first read can hide most
	// of its start-up. The line through two batches of unlike size cannot.
	if q := s.quickest; q.records > 0 && (b.records >= 3*q.records || q.records >= 3*b.records) {
		slope := float64(b.took-q.took) / float64(b.records-q.records)
		s.startup, s.fitted = max(s.firstRead, q.took-time.Duration(slope*float64(q.records))), true
	}
	if s.quickest.records == 0 || b.took < s.quickest.took {
		s.quickest = b
	}
	s.startup = min(s.startup, s.quickest.took)
}

// cost returns the nanoseconds that a record takes, or 0 if nothing is known.
func (s *sizer) cost() float64 {
	if s.records == 0 {
		return s.guess
	}
	return max(s.time-s.batches*float64(s.startup), s.time/20) / s.records
}

// worth returns how many records take the time d.
func (s *sizer) worth(d time.Duration) int64 {
	if s.cost() == 0 {
		return 1
	}
	return int64(min(math.Ceil(float64(d+1)/s.cost()), span.Unlimited>>32))
}

// goal returns how long a batch should take.
func (s *sizer) goal() time.Duration {
	goal := max(s.target, 8*s.overhead)
	if s.target == 0 {
		goal = max(burial*s.startup, shortestBatch)
	}
	if s.limit > 0 {
		goal = min(goal, s.limit/4)
	}
	return goal
}

// size returns the records for a batch that is far from the end of the input.
func (s *sizer) size() int64 {
	size, last := s.worth(s.goal()), s.last
	switch {
	case s.limit > 0 && !s.sure:
		return 1
	case s.target > 0:
		return min(size, max(4*last.records, 1))
	case last.records == 0:
		return size
	case !s.fitted && s.limit == 0 && s.firstRead == 0:
		return max(size, 16*last.records) // nothing tells the start-up yet
	case !s.fitted && s.limit == 0 && last.took > 2*s.goal() && 3*size > last.records:
		return 4 * last.records // too few to shrink: grow, and see whether the time does
	}
	return min(size, 64*max(last.records, int64(s.records)))
}

// share trims size so that the workers finish together. remaining records have
// not been dealt, and the workers still have busy records to get through.
func (s *sizer) share(size, remaining, busy, workers int64) int64 {
	if s.target > 0 {
		return min(size, ceilDiv(remaining, 8*workers))
	}
	fair := ceilDiv(remaining+busy, workers)
	switch {
	case s.cost() == 0 && s.limit == 0:
		return blindShare(fair)
	case !s.sure && s.startup < costlyStart:
		return min(size, ceilDiv(fair, 2))
	case fair > s.worth(burial*s.startup): // another round costs little, and evens out surprises
		return min(size, ceilDiv(2*fair, 3))
	case fair <= size+size/4:
		return fair
	}
	return size
}

// blindShare returns how much of its fair share a worker gets when nothing has
// been measured: all of a few records, or else enough to measure.
func blindShare(fair int64) int64 { return min(fair, max(fair/4, 2), 2048) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
