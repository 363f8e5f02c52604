package sizing

import (
	"cmp"
	"math"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"

	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A Sample is how long some records took.
type Sample struct {
	Records int64
	Took    time.Duration
}

// A Model learns from samples that a batch takes Startup + records × Cost.
type Model struct {
	// Target is how long a batch should take. If it is zero, each batch starts a
	// process, and the target follows from the start-up.
	Target time.Duration
	// Timeout, unless zero, is a time that a batch must stay well under.
	Timeout time.Duration

	Startup time.Duration
	Sure    bool // the cost was measured, and is not just a lower bound
	Fitted  bool // two sizes have told the start-up from the cost

	overhead  time.Duration // with a Target: the least that a batch has taken
	firstRead time.Duration // a lower bound of Startup
	quickest  Sample        // its upper bound
	guess     float64       // of the cost, until a batch has finished
	last      Sample

	// Sums over the finished batches, each of which counts twice the one before.
	batches, records, time float64
}

// Opened takes what the first command showed while it was being fed: when it
// began to read, and what it then got through.
func (m *Model) Opened(firstRead time.Duration, through Sample) {
	m.Startup, m.firstRead = firstRead, firstRead
	m.guess = float64(through.Took+1) / float64(max(through.Records, 1))
	m.Sure = through.Records > 0
	m.batches, m.records, m.time = 0, 0, 0
}

// Observe takes the time of a finished batch.
func (m *Model) Observe(b Sample) {
	if b.Records == 0 {
		return
	}
	m.batches, m.records, m.time = m.batches/2+1, m.records/2+float64(b.Records), m.time/2+float64(b.Took+1)
	m.last, m.Sure = b, true
	if m.Target > 0 {
		m.overhead = min(cmp.Or(m.overhead, b.Took), b.Took, tuning.MostOverhead)
		return
	}
	// A command may read first and load later, so its first read can hide most
	// of its start-up. The line through two batches of unlike size cannot.
	if q := m.quickest; q.Records > 0 && (b.Records >= tuning.UnlikeSizes*q.Records || q.Records >= tuning.UnlikeSizes*b.Records) {
		slope := float64(b.Took-q.Took) / float64(b.Records-q.Records)
		m.Startup, m.Fitted = max(m.firstRead, q.Took-time.Duration(slope*float64(q.Records))), true
	}
	if m.quickest.Records == 0 || b.Took < m.quickest.Took {
		m.quickest = b
	}
	m.Startup = min(m.Startup, m.quickest.Took)
}

// Cost returns the nanoseconds that a record takes, or 0 if nothing is known.
func (m *Model) Cost() float64 {
	if m.records == 0 {
		return m.guess
	}
	return max(m.time-m.batches*float64(m.Startup), m.time*tuning.LeastWork) / m.records
}

// Worth returns how many records take the time d.
func (m *Model) Worth(d time.Duration) int64 {
	if m.Cost() == 0 {
		return 1
	}
	return int64(min(math.Ceil(float64(d+1)/m.Cost()), quota.Unlimited>>32)) // so that their bytes can be counted
}

// Goal returns how long a batch should take.
func (m *Model) Goal() time.Duration {
	goal := max(m.Target, tuning.OverheadRatio*m.overhead)
	if m.Target == 0 {
		goal = max(tuning.StartupRatio*m.Startup, tuning.ShortestBatch)
	}
	if m.Timeout > 0 {
		goal = min(goal, m.Timeout/tuning.TimeoutMargin)
	}
	return goal
}

// Size returns the records for a batch that is far from the end of the input.
func (m *Model) Size() int64 {
	size, last := m.Worth(m.Goal()), m.last
	mayExperiment := !m.Fitted && m.Timeout == 0
	switch {
	case m.Timeout > 0 && !m.Sure:
		return 1
	case m.Target > 0:
		return min(size, max(tuning.CautiousGrowth*last.Records, 1))
	case last.Records == 0:
		return size
	case mayExperiment && m.firstRead == 0:
		return max(size, tuning.BlindGrowth*last.Records)
	case mayExperiment && last.Took > 2*m.Goal() && tuning.UnlikeSizes*size > last.Records:
		return tuning.CautiousGrowth * last.Records // too few to shrink: grow, and see whether the time does
	}
	return min(size, tuning.FastestGrowth*max(last.Records, int64(m.records)))
}

// share trims size so that the workers finish together. remaining records have
// not been dealt, and the workers still have busy records to get through.
func (m *Model) share(size, remaining, busy, workers int64) int64 {
	if m.Target > 0 {
		least := min(m.Worth(m.Target/tuning.FinalShrink), quota.Share(remaining, workers))
		return min(size, max(quota.Share(remaining, tuning.FinalRounds*workers), least))
	}
	fair := quota.Share(remaining+busy, workers)
	switch {
	case m.Cost() == 0 && m.Timeout == 0:
		return blindShare(fair)
	case !m.Sure && m.Startup < tuning.CostlyStart:
		return min(size, quota.Share(fair, 2))
	case fair > m.Worth(tuning.StartupRatio*m.Startup): // another round costs little, and evens out surprises
		return min(size, quota.Share(2*fair, 3))
	case fair <= size+size/4: // better a little too long than a sliver left over
		return fair
	}
	return size
}

// blindShare returns how much of its fair share a worker gets when nothing has
// been measured: all of a few records, or else enough to measure.
func blindShare(fair int64) int64 {
	return min(fair, max(fair/tuning.CautiousGrowth, 2), tuning.BlindBatch)
}
