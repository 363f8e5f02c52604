package state

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// Memory keeps results within the budget. They pile up behind a slow batch, first
// in memory and then in a file, but there is no point in that behind a slow reader.
type Memory struct {
	*Shared
	Ledger    *Ledger
	Crew      *Crew
	Collector *Collector
	Sizer     *sizing.Sizer

	blocked []*Worker // whose output waits for room
}

// RoomToDeal reports whether there is room for the result of another batch.
func (m *Memory) RoomToDeal() bool {
	held := m.Ledger.Held.Memory
	switch {
	case len(m.Ledger.Redo) >= 2*m.Sizer.InUse: // more would only fail too
		return false
	case m.width() < m.Sizer.InUse && m.Crew.Active >= m.width():
		return false
	case m.Collector.Writing():
		return !m.farAhead()
	case m.Crew.Active == 0 && len(m.Ledger.Redo) == 0:
		return true
	case held >= m.MaxMemory/2:
		// Past the budget, only the weight of batches grows. Output that several workers
		// sent at once may have passed it already, by a message each.
		passed := min(max(m.Store.InUse()-m.MaxMemory, 0), int64(m.Sizer.InUse)*tuning.Message)
		return held < m.MaxMemory/8*9+passed && m.overflows()
	}
	return !m.plenty() || m.behindSlowBatch()
}

// plenty reports whether as many results wait as keeping the workers busy should take.
func (m *Memory) plenty() bool { return m.Ledger.Held.Memory >= m.Sizer.Waiting(m.width()) }

// farAhead reports whether enough results wait to keep any reader busy.
func (m *Memory) farAhead() bool {
	return m.Ledger.Held.bytes() >= min(m.Sizer.Waiting(m.width())*2/3, m.MaxMemory/2)
}

// width returns how many workers the sink keeps up with. More would only make results wait.
func (m *Memory) width() int {
	switch {
	case m.Way != config.Filter || !m.Local(): // nothing else is fast enough
		return m.Sizer.InUse
	case !m.Collector.Writing():
		return m.Sizer.Feeding(0)
	}
	return m.Sizer.Feeding(m.Collector.pace.Cost())
}

func (m *Memory) behindSlowBatch() bool {
	oldest := m.Ledger.Head
	return oldest == nil || m.Due(oldest.Began+tuning.SlowBatch)
}

// overflows reports whether results should go to a file rather than hold up their workers.
func (m *Memory) overflows() bool {
	return !m.Collector.Writing() && m.behindSlowBatch() && m.Ledger.Held.file < m.Store.SpillLimit()
}

// Arrive takes the news that w has output for us.
func (m *Memory) Arrive(w *Worker, bytes int64) {
	if w.arriving, w.blockedSince = bytes, m.Now; !m.admit(w) {
		m.blocked = append(m.blocked, w)
	}
}

// AdmitBlocked lets in whatever there is room for by now.
func (m *Memory) AdmitBlocked() { m.blocked = slices.DeleteFunc(m.blocked, m.admit) }

func (m *Memory) admit(w *Worker) bool {
	if !w.Blocked() { // it was abandoned
		return true
	}
	spill, ok := m.roomFor(w)
	if !ok {
		return false
	}
	if w.arriving, w.spill = 0, spill; w.Busy() {
		w.Batches[0].Blocked += m.Now - w.blockedSince
	}
	m.Emit(effect.Effect{Kind: effect.Admit, Slot: w.Slot, Spill: spill})
	return true
}

func (m *Memory) roomFor(w *Worker) (spill effect.Spill, ok bool) {
	oldest, inFlight := m.Ledger.Head, tuning.BlocksInFlight*m.BlockSize
	isOldest := w.Busy() && w.Batches[0] == oldest
	fits := m.Store.InUse()+w.arriving <= m.MaxMemory
	switch {
	case w.Command.Primed: // it is not known yet whose output that is
		return effect.InMemory, false
	case m.Unanswered:
		return effect.InMemory, m.Ledger.Held.Memory < inFlight
	case !w.Busy(), w.Batches[0].probe: // it will be dropped
		return effect.InMemory, true
	case isOldest && !m.Holds():
		return effect.InMemory, oldest.output.bytes()+m.Collector.delivery.bytes() < inFlight
	case m.Collector.Writing():
		return effect.InMemory, fits && (isOldest || m.Way != config.Filter || !m.farAhead())
	case !isOldest && (!fits || m.Ledger.Held.Memory >= m.MaxMemory/2) && m.overflows():
		return effect.IfPossible, true
	}
	// Waiting is safe if the oldest batch will finish without this one's help.
	running := oldest != nil && oldest.Worker != nil && oldest.Worker.Batches[0] == oldest
	mustGoOn := isOldest || !running || m.Way == config.Persistent && m.RoundRobin
	if fits {
		return effect.InMemory, mustGoOn || m.Way != config.Filter || !m.plenty() || m.behindSlowBatch()
	}
	return effect.Required, mustGoOn
}
