package pipeline

import "time"

const (
	// narrowest is how many workers are used even when they only share the CPUs.
	narrowest = 8
	// quickRecord is a cost per record that is surely computing, not waiting.
	quickRecord = 50 * time.Microsecond
	// narrowWait is how long input may wait on the first workers to show their pace.
	narrowWait = 60 * time.Millisecond
)

// firstWidth returns how many of so many slots to start with; see widen.
func (p *setup) firstWidth(slots int) int {
	if len(p.Nodes) > 0 || p.takesArguments() || p.RoundRobin || p.key != "" || p.upFront || p.Batch > 0 || p.block > 0 || p.Rate > 0 || len(p.SlotEnv) > 0 {
		return slots
	}
	return min(slots, max(narrowest, 2*p.cpus))
}

// widen brings all slots into use, if records are slow. Many more workers than
// CPUs help a command that waits, but only cost start-ups and memory if it
// computes. So the run starts narrow.
func (e *engine) widen(now time.Time) {
	if e.width == len(e.slots) || e.backlog.Records == 0 {
		return
	}
	if e.widenAt.IsZero() || e.opening != nil {
		e.widenAt = now.Add(narrowWait + e.sizer.startup)
	}
	few := e.eof && e.dealt.batches == 0 && e.backlog.Records <= 2*int64(len(e.slots))
	quick := e.sizer.sure && e.sizer.cost() < float64(quickRecord)+20*float64(e.meanSize)
	slowStart := e.opening != nil && e.opening.slow && len(e.slots) <= 8*narrowest
	if few || slowStart || !quick && e.opening == nil && e.due(e.widenAt, now) {
		e.width = len(e.slots)
	}
}

// weigh takes the times of a filter's batch. If commands like it leave the CPUs
// idle, it brings in more slots. If they fight over the CPUs, it returns the time
// that the batch would have taken alone: batches that seem slow would shrink, and
// their start-ups would then make the fight worse.
func (e *engine) weigh(cpu, took time.Duration) time.Duration {
	cpus, running := time.Duration(e.cpus), time.Duration(e.active+1)
	switch {
	case e.way != Filter || len(e.Nodes) > 0:
	case 4*cpu*time.Duration(e.width) < took*cpus:
		if took > shortestBatch {
			e.width = min(2*e.width, len(e.slots))
		}
	default:
		e.widenAt = time.Now().Add(narrowWait + 4*took)
		if running > cpus && e.Timeout == 0 {
			return min(max(cpu, took*cpus/running), took)
		}
	}
	return took
}
