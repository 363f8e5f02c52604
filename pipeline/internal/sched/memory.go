package sched

import (
	"slices"

	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// memory keeps results within the budget. They pile up behind a slow batch, first
// in memory and then in a file, but there is no point in that behind a slow reader.
type memory struct {
	*step
	ledger    *ledger
	crew      *crew
	collector *collector
	sizer     *sizing.Sizer

	blocked []*worker // whose output waits for room
}

// roomToDeal reports whether there is room for the result of another batch.
func (m *memory) roomToDeal() bool {
	held := m.ledger.held.memory
	switch {
	case len(m.ledger.redo) >= 2*m.sizer.InUse: // more would only fail too
		return false
	case m.collector.writing():
		return !m.farAhead()
	case m.crew.active == 0 && len(m.ledger.redo) == 0:
		return true
	case held >= m.MaxMemory/2:
		return held < m.MaxMemory/8*9 && m.overflows() // past the budget, only the weight of batches grows
	}
	return held < int64(m.sizer.InUse)*sizing.OrdinaryBatch || m.behindSlowBatch()
}

// farAhead reports whether enough results wait to keep any reader busy.
func (m *memory) farAhead() bool {
	return m.ledger.held.bytes() >= min(int64(m.sizer.InUse)*sizing.OrdinaryBatch/2, m.MaxMemory/2)
}

func (m *memory) behindSlowBatch() bool {
	oldest := m.ledger.head
	return oldest == nil || m.due(oldest.Began+slowBatch)
}

// overflows reports whether results should go to a file rather than hold up their workers.
func (m *memory) overflows() bool {
	return !m.collector.writing() && m.behindSlowBatch() && m.ledger.held.file < m.store.SpillLimit()
}

// arrive takes the news that w has output for us.
func (m *memory) arrive(w *worker, bytes int64) {
	if w.arriving, w.blockedSince = bytes, m.now; !m.admit(w) {
		m.blocked = append(m.blocked, w)
	}
}

// admitBlocked lets in whatever there is room for by now.
func (m *memory) admitBlocked() { m.blocked = slices.DeleteFunc(m.blocked, m.admit) }

func (m *memory) admit(w *worker) bool {
	if !w.blocked() { // it was abandoned
		return true
	}
	spill, ok := m.roomFor(w)
	if !ok {
		return false
	}
	if w.arriving, w.spill = 0, spill; w.busy() {
		w.batches[0].blocked += m.now - w.blockedSince
	}
	m.emit(Effect{Kind: Admit, Slot: w.slot, Spill: spill})
	return true
}

func (m *memory) roomFor(w *worker) (spill Spill, ok bool) {
	oldest, inFlight := m.ledger.head, blocksInFlight*m.BlockSize
	isOldest := w.busy() && w.batches[0] == oldest
	fits := m.store.InUse()+w.arriving <= m.MaxMemory
	switch {
	case w.command.primed: // it is not known yet whose output that is
		return InMemory, false
	case m.Unanswered:
		return InMemory, m.ledger.held.memory < inFlight
	case !w.busy(), w.batches[0].probe: // it will be dropped
		return InMemory, true
	case isOldest && !m.holds():
		return InMemory, oldest.output.bytes()+m.collector.delivery.bytes() < inFlight
	case m.collector.writing():
		return InMemory, fits && (isOldest || m.Way != Filter || !m.farAhead())
	case !isOldest && (!fits || m.ledger.held.memory >= m.MaxMemory/2) && m.overflows():
		return IfPossible, true
	case fits:
		return InMemory, true
	}
	// Waiting is safe if the oldest batch will finish without this one's help.
	running := oldest != nil && oldest.worker != nil && oldest.worker.batches[0] == oldest
	return Required, isOldest || !running || m.Way == Persistent && m.RoundRobin
}
