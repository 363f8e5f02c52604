package sizing

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A Width is how many of the slots are in use. Many more workers than CPUs help
// a command that waits, but only cost start-ups and memory if it computes. So a
// run starts narrow, and widens if records are slow or the CPUs are idle.
type Width struct {
	InUse, Slots, CPUs int

	crowding  float64       // how many times slower the machine has lately been
	crowded   bool          // that is all that held up the last batch
	computing bool          // the commands kept the CPUs busy then
	patience  time.Duration // when to widen, if records are not quick; 0 until input waits
}

// Narrow returns how many of so many slots a run starts with.
func Narrow(slots, cpus int) int { return min(slots, max(tuning.Narrowest, tuning.Sharing*cpus)) }

// Widen brings all slots into use.
func (w *Width) Widen() { w.InUse = w.Slots }

// Spare returns how many more commands than those running would each get work done.
func (w *Width) Spare(running int) int {
	switch {
	case w.crowded:
		return min(w.InUse, tuning.Narrowest) - running
	case w.computing:
		return min(w.InUse, w.CPUs) - running
	}
	return w.InUse - running
}

// SlowStart takes the news that the first command is slow to start.
func (w *Width) SlowStart() {
	if w.Slots <= tuning.MostSlowStarts {
		w.Widen()
	}
}

// Patience returns when input that waits from now on has waited long enough for
// the slots in use to show their pace.
func (w *Width) Patience(now, startup time.Duration) time.Duration {
	if w.patience == 0 {
		w.patience = now + tuning.NarrowWait + startup
	}
	return w.patience
}

// Weigh observes a filter's batch, one of so many running on these CPUs. If commands like
// it leave the CPUs idle, it brings in more slots, and if quick ones fill them, fewer. If they
// fight over the CPUs, with each other or with other programs, it counts the time that the batch
// would have taken alone: batches that seem slow would shrink, and their starts make the fight worse.
func (s *Sizer) Weigh(now time.Duration, b Sample, cpu time.Duration, running, crowding int) {
	s.crowding = max(float64(crowding), s.crowding*tuning.CrowdMemory)
	// Only quick records, after a quick start, can be told from those that wait.
	alone := max(float64(cpu), float64(b.Took)/max(s.crowding, 1))
	if s.crowded = s.crowding > 1 && s.Startup < tuning.CostlyStart && alone < float64(b.Records)*s.quickCost(); s.crowded {
		b.Took = min(cpu, b.Took)
	}
	load := func(commands int) float64 {
		return float64(cpu) * float64(commands) / float64(b.Took+1) / float64(s.CPUs)
	}
	switch {
	case load(s.InUse) >= 1.0/tuning.IdleRatio:
		s.patience = now + tuning.NarrowWait + tuning.IdleRatio*b.Took
	case b.Took > tuning.ShortestBatch:
		s.InUse = min(2*s.InUse, s.Slots)
	}
	if s.computing = load(running) > tuning.FullLoad; s.computing {
		b.Took = min(max(cpu, b.Took*time.Duration(s.CPUs)/time.Duration(running)), b.Took)
	}
	if s.Observe(b); s.computing && s.Quick() && s.Slots > Narrow(s.Slots, s.CPUs) {
		s.InUse = min(s.InUse, tuning.Sharing*s.CPUs)
	}
}

// A Pace is how fast the sink takes results.
type Pace struct{ bytes, time float64 }

// Observe takes the time of a delivery. Those of the last few batches count.
func (p *Pace) Observe(bytes int64, took time.Duration) {
	kept := max(1-float64(bytes)/tuning.OrdinaryBatch, 0)
	p.bytes, p.time = p.bytes*kept+float64(bytes), p.time*kept+float64(took)
}

// Cost returns the nanoseconds that a byte takes, or 0 until enough have been seen.
func (p *Pace) Cost() float64 {
	if p.bytes < tuning.OrdinaryBatch/4 {
		return 0
	}
	return p.time / p.bytes
}
