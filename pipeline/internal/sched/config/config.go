// Package config says what a run may do, and what follows from that for its schedule.
package config

import (
	"cmp"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A Way is how a worker runs records.
type Way int

// The ways to run.
const (
	Filter     Way = iota // a process for each batch
	Persistent            // a process for each worker, which answers each record
	Each                  // a command for each record
	Many                  // a command for as many records as fit
	Function              // Go code in the worker
)

// A Node is a machine with slots. The nodes take turns in the order of slots.
type Node struct {
	Workers   int
	Remote    bool
	RoundTrip time.Duration
}

// Config is what a run may do. Fields without a comment mean what they do in the
// Go API.
type Config struct {
	Way   Way
	Nodes []Node
	CPUs  int
	Seed  uint64 // of the jitter in pauses

	// Where batches end.
	Whole        bool // nowhere
	Undecided    bool // nowhere, until a Decided event says so
	Breaks       bool // at Break events too
	Light        bool // not within a small input, since no record takes long
	InTurn       bool // where a command line is full; no two batches run at once
	OneByOne     bool // after each record
	Batch, Block int64
	Pool         quota.Quota // if set, batches are independent: none waits for records, or ends the run

	// Where and when they go.
	RoundRobin bool
	Keyed      bool // each record goes to the slot that the Store names
	Unanswered bool // and its process prints what it likes, not replies
	AllSlots   bool // the slots differ, so all are used from the start
	UpFront    bool // all workers are ready before any record is dealt
	BatchHooks bool // a Hook comes before each batch
	Numbered   bool // a command cannot start before it has a batch
	Recycle    int64
	Rate       float64
	// Expected, if set, says how long the job for a record should take, counting
	// from 0. None starts before the input has ended, and then the longest first.
	Expected func(record int64) time.Duration

	// Memory and output.
	MaxMemory, BlockSize int64 // the latter is the unit in which bytes are held
	InputInFile          bool  // batches are ranges of a file
	Unordered            bool
	WholeResults         bool // none is delivered before it is complete
	SinkReadsInput       bool
	Watch                bool // report what each command has read, even if nothing depends on it

	// Failures.
	ReadsAll             bool // a filter that leaves input unread has failed
	KeepGoing, Rejects   bool
	Retries, MaxFailures int
	MaxFailurePercent    float64
	RetryDelay           time.Duration
	Timeout, InitTimeout time.Duration

	Earlier Earlier
}

// Earlier is the start of the input, which an earlier run has done.
type Earlier struct {
	quota.Size
	Failures int64
	Printed  bool // the output has begun, even if that start is empty
}

// Slots returns how many there are.
func (c *Config) Slots() (n int) {
	for _, node := range c.Nodes {
		n += node.Workers
	}
	return n
}

// Crowded reports whether far more workers than CPUs run commands here, so that
// each counts as a cost.
func (c *Config) Crowded() bool {
	return c.Way != Function && c.Local() && c.Slots() > tuning.Crowd*c.CPUs
}

// FirstWidth returns how many slots are in use from the start; see sizing.Width.
func (c *Config) FirstWidth() int {
	if !c.Local() || !c.Automatic() || c.Arguments() || c.RoundRobin || c.Keyed || c.UpFront || c.AllSlots || c.Rate > 0 {
		return c.Slots()
	}
	return sizing.Narrow(c.Slots(), c.CPUs)
}

// Local reports whether the workers are on this machine.
func (c *Config) Local() bool { return !c.Nodes[0].Remote }

// Pooled reports whether batches are independent; see Pool.
func (c *Config) Pooled() bool { return c.Pool.Records > 0 }

// Automatic reports whether the size of batches is ours to choose.
func (c *Config) Automatic() bool { return c.Batch == 0 && c.Block == 0 }

// Streams reports whether records go to a command's stdin.
func (c *Config) Streams() bool { return c.Way == Filter || c.Way == Persistent }

// Arguments reports whether commands are jobs: each has effects of its own, so it
// is left to finish, and its output is always shown.
func (c *Config) Arguments() bool { return c.Way == Each || c.Way == Many }

// allOrNothing reports whether a batch is one command.
func (c *Config) allOrNothing() bool { return c.Way == Filter || c.Way == Many }

// Narrows reports whether a batch that failed is run again in parts.
func (c *Config) Narrows() bool { return c.KeepGoing && !c.Whole && (c.Way != Many || c.Rejects) }

// Reruns reports whether a batch may run more than once.
func (c *Config) Reruns() bool { return c.Retries > 0 || c.Narrows() || c.Timeout > 0 }

// KeepsInput reports whether a batch's records are needed after they were sent.
func (c *Config) KeepsInput() bool {
	return c.Reruns() || c.KeepGoing || c.SinkReadsInput || !c.Streams()
}

// Reclaims reports whether a batch that runs may have to give records to a worker that has none.
// Batches that know their number may not, since the numbers would leave the input's order.
func (c *Config) Reclaims() bool {
	return c.Way == Filter && c.Local() && c.Slots() > 1 && c.Automatic() && !c.Numbered && !c.RoundRobin && c.Rate == 0
}

// Holds reports whether a result waits until it is complete.
func (c *Config) Holds() bool {
	return c.WholeResults || c.Unordered || c.Keyed || c.Way == Function || c.allOrNothing() && c.Reruns() || c.Way == Each && c.Retries > 0
}

// Policy returns what may be done about a failure.
func (c *Config) Policy() retry.Policy {
	return retry.Policy{
		Retries: c.Retries, Narrows: c.Narrows(), SetsAside: c.KeepGoing && !c.Whole, Fragile: c.Way == Function,
		// Where the user chose what one command gets, parts would change its meaning.
		SplitsSlow: !c.Whole && (c.Automatic() || c.Narrows() || !c.allOrNothing()),
	}
}

// Target returns how long a batch should take, unless that follows from a start-up.
func (c *Config) Target() time.Duration {
	switch c.Way {
	case Filter:
		return 0
	case Many:
		return cmp.Or(c.Timeout, tuning.ShortestBatch)
	case Function: // its results wait until they are whole
		return tuning.ShortestBatch / 2
	}
	return tuning.ShortestBatch
}
