package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
)

// A worker is a slot, and the process in it if there is one.
type worker struct {
	slot int
	node *node

	closed      bool          // the slot is not to be used again
	notBefore   time.Duration // when it may be
	falseStarts int           // workers in a row that died before they were ready
	idleDeaths  int           // or soon after, with nothing to do

	batches []*batch // oldest first
	life
}

// life is what ends with a worker's process.
type life struct {
	started, ready bool
	leaving        bool // it gets no more batches
	abandoned      bool // and its results are not wanted
	startedAt      time.Duration

	command command
	served  int64 // records, in all
	unsent  int64 // bytes
	inHook  bool  // its batch waits for a hook

	arriving     int64 // bytes of output that wait for room
	blockedSince time.Duration
	spill        Spill // of those that were last admitted

	heard time.Duration // when it last showed progress
	quiet time.Duration // the time since then that counts toward a limit
}

// command is the input that is open at a worker. That of a persistent command
// carries many batches.
type command struct {
	open    bool // its input has not been ended
	closing bool // it has, and nothing may be sent until it exits
	primed  bool // it was started before it had a batch
	reading bool // it has read something, if only a header

	given    quota.Size
	consumed int64 // bytes
	lastRead time.Duration

	replies   int64
	lastReply uint32 // its digest
	unique    bool   // see Event
}

type node struct {
	Node
	lost           bool
	batches, bytes int64
}

func (w *worker) busy() bool    { return len(w.batches) > 0 }
func (w *worker) idle() bool    { return !w.busy() && !w.command.open && !w.command.closing }
func (w *worker) blocked() bool { return w.arriving > 0 }
func (w *worker) usable() bool  { return !w.closed && !w.node.lost }

// starved reports whether the command has read all it was given, and may want more.
func (w *worker) starved() bool {
	return w.command.open && w.command.reading && w.command.consumed == w.command.given.Bytes
}

// The crew is the slots, and what their workers have been told.
type crew struct {
	*step
	nodes   []*node
	slots   []*worker
	reached int  // slots that have ever had a worker
	active  int  // batches that are with one
	shrunk  bool // some slots are closed
}

func newCrew(s *step) *crew {
	c := &crew{step: s}
	for _, n := range s.Nodes {
		c.nodes = append(c.nodes, &node{Node: n})
	}
	for node := range SlotNodes(s.Nodes) {
		c.slots = append(c.slots, &worker{slot: len(c.slots), node: c.nodes[node]})
	}
	return c
}

// SlotNodes yields the node of each slot. They take turns, so that a short input
// reaches all of them.
func SlotNodes(nodes []Node) func(yield func(node int) bool) {
	return func(yield func(int) bool) {
		for round, more := 0, true; more; round++ {
			more = false
			for i, n := range nodes {
				if round < n.Workers {
					if more = true; !yield(i) {
						return
					}
				}
			}
		}
	}
}

// used returns the slots that may have a worker.
func (c *crew) used() []*worker { return c.slots[:c.reached] }

// available reports whether w can be given a batch at all.
func (c *crew) available(w *worker) bool {
	return w.usable() && !w.leaving && !w.command.closing && c.recycleRoom(w) > 0 && c.due(w.notBefore)
}

// recycleRoom returns how many more records w may be given before a restart.
func (c *crew) recycleRoom(w *worker) int64 {
	if c.Recycle == 0 {
		return quota.Unlimited
	}
	return c.Recycle - w.served
}

// busySince reports whether some worker is on a batch that it began at t or later.
func (c *crew) busySince(t time.Duration) bool {
	return slices.ContainsFunc(c.used(), func(w *worker) bool { return w.busy() && w.batches[0].Began >= t })
}

// start sees to it that w has a process. Batches may be queued for it at once.
func (c *crew) start(w *worker) {
	if !w.started {
		w.started, w.startedAt, c.reached = true, c.now, max(c.reached, w.slot+1)
		c.tell(Start, w)
	}
}

// open begins the input of a command on w.
func (c *crew) open(w *worker, number int64, watch bool) {
	c.start(w)
	w.command = command{open: true}
	c.emit(Effect{Kind: Open, Slot: w.slot, N: number, Flag: watch})
}

// closeInput ends it. Unless the command is that of a batch, w then waits for its exit.
func (c *crew) closeInput(w *worker) {
	if cmd := &w.command; cmd.open {
		cmd.open, cmd.closing, cmd.primed = false, c.Way == Persistent || cmd.primed, false
		c.tell(Close, w)
	}
}

// assign makes b the newest batch of w.
func (c *crew) assign(b *batch, w *worker) {
	c.start(w)
	b.worker, b.Began, b.blocked = w, c.now, 0
	if !w.busy() && w.ready {
		c.progressed(w)
	}
	w.batches = append(w.batches, b)
	c.active++
	if c.BatchHooks && !b.probe {
		w.inHook = len(w.batches) == 1
		c.tell(Hook, w)
	}
}

// retire takes the oldest batch from w.
func (c *crew) retire(w *worker) *batch {
	b := w.batches[0]
	w.batches, b.worker = slices.Delete(w.batches, 0, 1), nil
	c.active--
	if c.progressed(w); w.busy() {
		w.batches[0].Began = c.now
	}
	return b
}

func (c *crew) progressed(w *worker) { w.heard, w.quiet = c.now, 0 }

// dismiss lets w exit, if it is idle.
func (c *crew) dismiss(w *worker) {
	if w.ready && w.idle() && !w.leaving {
		w.leaving = true
		c.tell(Dismiss, w)
	}
}

// abandon ends w and its commands, and forgets any batches that it still has.
func (c *crew) abandon(w *worker) {
	for w.busy() {
		c.retire(w)
	}
	if !w.abandoned {
		w.leaving, w.abandoned, w.command, w.arriving = true, true, command{}, 0
		c.tell(Abandon, w)
	}
}
