package driver

import (
	"github.com/gomap/gomap/pipeline/internal/driver/nodes"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/workerproc/supervise"
)

// A slot is a place for one worker at a time.
type slot struct {
	index  int
	local  int // its index on its node
	node   *nodes.Node
	worker *worker  // the latest, until another may take its place
	env    []string // of the latest, as its hooks left it
}

func newSlots(all []nodes.Node) (slots []*slot) {
	filled := make([]int, len(all))
	for n := range state.SlotNodes(nodes.Scheduled(all)) {
		slots = append(slots, &slot{index: len(slots), local: filled[n], node: &all[n]})
		filled[n]++
	}
	return slots
}

// start gives s a worker.
func (s *slot) start(d *Driver) {
	if d.reached = max(d.reached, s.index+1); d.Parks {
		d.Pool.AllowParking(supervise.SparePipes(d.reached, len(d.slots)))
	}
	s.worker = newWorker(d, s)
	d.running.Go(s.worker.live)
}

// blame returns err as an Error of the node of s. It needs no lock.
func (s *slot) blame(err error) *failure.Error {
	blamed := failure.From(err)
	blamed.Node = s.node.Name
	return blamed
}
