package state

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A Worker is a slot, and the process in it if there is one.
type Worker struct {
	Slot int
	Node *node

	Closed      bool          // the slot is not to be used again
	NotBefore   time.Duration // when it may be
	FalseStarts int           // workers in a row that died before they were ready
	idleDeaths  int           // or soon after, with nothing to do

	Batches []*Batch // oldest first
	Life
}

// Life is what ends with a worker's process.
type Life struct {
	Started, Ready bool
	Leaving        bool // it gets no more batches
	Abandoned      bool // and its results are not wanted
	startedAt      time.Duration

	Command Command
	Served  int64 // records, in all
	Unsent  int64 // bytes
	InHook  bool  // its batch waits for a hook

	arriving     int64 // bytes of output that wait for room
	blockedSince time.Duration
	spill        effect.Spill // of those that were last admitted

	Heard time.Duration // when it last showed progress
	Quiet time.Duration // the time since then that counts toward a limit
}

// Command is the input that is open at a worker. That of a persistent command
// carries many batches.
type Command struct {
	Open    bool // its input has not been ended
	Closing bool // it has, and nothing may be sent until it exits
	Primed  bool // it was started before it had a batch
	Reading bool // it has read something, if only a header

	Given    quota.Size
	Consumed int64 // bytes
	LastRead time.Duration

	Replies   int64
	LastReply uint32 // its digest
	Unique    bool   // see Event
}

type node struct {
	config.Node
	Lost           bool
	Batches, Bytes int64
}

// Busy reports whether w has a batch.
func (w *Worker) Busy() bool { return len(w.Batches) > 0 }

// Idle reports whether it has neither a batch nor a command.
func (w *Worker) Idle() bool { return !w.Busy() && !w.Command.Open && !w.Command.Closing }

// Blocked reports whether its output waits for room.
func (w *Worker) Blocked() bool { return w.arriving > 0 }

// Usable reports whether its slot may have a worker.
func (w *Worker) Usable() bool { return !w.Closed && !w.Node.Lost }

// Starved reports whether the command has read all it was given, and may want more.
func (w *Worker) Starved() bool {
	return w.Command.Open && w.Command.Reading && w.Command.Consumed == w.Command.Given.Bytes
}

// The Crew is the slots, and what their workers have been told.
type Crew struct {
	*Shared
	Nodes    []*node
	Slots    []*Worker
	Reached  int  // slots that have ever had a worker
	starting int  // workers that are not ready yet
	Active   int  // batches that are with one
	Shrunk   bool // some slots are closed
}

// NewCrew returns the slots of all nodes, with no worker yet.
func NewCrew(s *Shared) *Crew {
	c := &Crew{Shared: s}
	for _, n := range s.Nodes {
		c.Nodes = append(c.Nodes, &node{Node: n})
	}
	for node := range SlotNodes(s.Nodes) {
		c.Slots = append(c.Slots, &Worker{Slot: len(c.Slots), Node: c.Nodes[node]})
	}
	return c
}

// SlotNodes yields the node of each slot. They take turns, so that a short input
// reaches all of them.
func SlotNodes(nodes []config.Node) func(yield func(node int) bool) {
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

// Used returns the slots that may have a worker.
func (c *Crew) Used() []*Worker { return c.Slots[:c.Reached] }

// Available reports whether w can be given a batch at all.
func (c *Crew) Available(w *Worker) bool {
	return w.Usable() && !w.Leaving && !w.Command.Closing && c.RecycleRoom(w) > 0 && c.Due(w.NotBefore)
}

// RecycleRoom returns how many more records w may be given before a restart.
func (c *Crew) RecycleRoom(w *Worker) int64 {
	if c.Recycle == 0 {
		return quota.Unlimited
	}
	return c.Recycle - w.Served
}

// BusySince reports whether some worker is on a batch that it began at t or later.
func (c *Crew) BusySince(t time.Duration) bool {
	return slices.ContainsFunc(c.Used(), func(w *Worker) bool { return w.Busy() && w.Batches[0].Began >= t })
}

// MayStart reports whether w has a process, or should get one now. If all started at once,
// none would be ready until all were, and the first batch could not show that few will do.
func (c *Crew) MayStart(w *Worker) bool {
	return w.Started || c.starting < tuning.MostStarting || !c.Local() || c.Way == config.Function
}

// Start sees to it that w has a process. Batches may be queued for it at once.
func (c *Crew) Start(w *Worker) {
	if !w.Started {
		w.Started, w.startedAt, c.Reached = true, c.Now, max(c.Reached, w.Slot+1)
		c.starting++
		c.tell(effect.Start, w)
	}
}

// Readied takes the news that the process of w is ready.
func (c *Crew) Readied(w *Worker) {
	w.Ready, w.FalseStarts = true, 0
	c.starting--
	c.Progressed(w)
}

// Vacate forgets the process of w, which is gone.
func (c *Crew) Vacate(w *Worker) {
	if !w.Ready {
		c.starting--
	}
	w.Life = Life{}
}

// Open begins the input of a command on w.
func (c *Crew) Open(w *Worker, number int64, watch bool) {
	c.Start(w)
	w.Command = Command{Open: true}
	c.Emit(effect.Effect{Kind: effect.Open, Slot: w.Slot, N: number, Flag: watch})
}

// CloseInput ends it. Unless the command is that of a batch, w then waits for its exit.
func (c *Crew) CloseInput(w *Worker) {
	if cmd := &w.Command; cmd.Open {
		cmd.Open, cmd.Closing, cmd.Primed = false, c.Way == config.Persistent || cmd.Primed, false
		c.tell(effect.Close, w)
	}
}

// Assign makes b the newest batch of w.
func (c *Crew) Assign(b *Batch, w *Worker) {
	c.Start(w)
	b.Worker, b.Began, b.Blocked = w, c.Now, 0
	if !w.Busy() && w.Ready {
		c.Progressed(w)
	}
	w.Batches = append(w.Batches, b)
	c.Active++
	if c.BatchHooks && !b.probe {
		w.InHook = len(w.Batches) == 1
		c.tell(effect.Hook, w)
	}
}

// Retire takes the oldest batch from w.
func (c *Crew) Retire(w *Worker) *Batch {
	b := w.Batches[0]
	w.Batches, b.Worker = slices.Delete(w.Batches, 0, 1), nil
	c.Active--
	if c.Progressed(w); w.Busy() {
		w.Batches[0].Began = c.Now
	}
	return b
}

// Progressed notes a sign of life from w.
func (c *Crew) Progressed(w *Worker) { w.Heard, w.Quiet = c.Now, 0 }

// Dismiss lets w exit, if it is idle.
func (c *Crew) Dismiss(w *Worker) {
	if w.Ready && w.Idle() && !w.Leaving {
		w.Leaving = true
		c.tell(effect.Dismiss, w)
	}
}

// Abandon ends w and its commands, and forgets any batches that it still has.
func (c *Crew) Abandon(w *Worker) {
	for w.Busy() {
		c.Retire(w)
	}
	if !w.Abandoned {
		w.Leaving, w.Abandoned, w.Command, w.arriving = true, true, Command{}, 0
		c.tell(effect.Abandon, w)
	}
}
