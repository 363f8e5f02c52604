package pipeline

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched"
)

// A Snapshot is how far a job has got, and what holds it back.
type Snapshot struct {
	// Fraction of the input is done. It is -1 while the input's size is unknown.
	Fraction float64
	// Records are done. For a plain file it is an estimate, unless Config.Measure.
	Records int64
	// Resumed of them were done by earlier runs of the job, and Cached came from the
	// cache. Reused is the part of Fraction that both make up.
	Resumed, Cached int64
	Reused          float64
	// Uncounted means that the command reads the input itself, as one that runs as one
	// batch does unless Config.Measure. Records is then 0.
	Uncounted bool
	// Total is the records of the whole input. It is -1 until all have been read.
	Total int64
	// With placeholders in Output, Files are whole, of TotalFiles if that is known.
	// Both are 0 otherwise.
	Files, TotalFiles int64
	// Batches and Starts count those that have ended.
	BytesIn, BytesOut, Batches, Starts, Retries, Failures int64

	// Workers is how many slots are in use. The next six divide them by what they
	// are doing at this moment.
	Workers   int
	Starting  int // the worker or, with Config.Measure, its command has not read yet
	Working   int
	NoInput   int // waiting for input
	NoReader  int // waiting for the output to be read
	Behind    int // waiting for another worker's batch, or out of work near the end
	Throttled int // waiting because of Rate, or before a retry

	Busy    time.Duration // the sum of the times of the finished batches
	Slowest time.Duration // the longest of them
	Check   string        // the verdict of the check, in a line; empty if there has been none
	Nodes   []NodeCount   // nil for a local run
}

// A NodeCount is one node's part in a job.
type NodeCount struct {
	Name             string
	Workers          int
	Batches, BytesIn int64
	Lost             bool
}

// Snapshot is cheap enough to call every few milliseconds, and after Wait too.
func (j *Job) Snapshot() Snapshot {
	if len(j.chain) == 0 {
		return Snapshot{Fraction: -1, Total: -1}
	}
	head := j.chain[0] // the part that is split
	p, files := head.Driver.Progress(), head.Destination.Files()
	s := Snapshot{
		Fraction: p.Fraction, Records: p.Records, Total: p.Total, BytesIn: p.BytesIn, BytesOut: p.BytesOut,
		Batches: p.Batches, Starts: p.Starts, Retries: p.Retries, Failures: p.Failures, Busy: p.Busy, Slowest: p.Slowest,
		Workers: p.InUse, Starting: p.Doing[sched.Starting], Working: p.Doing[sched.Working], NoInput: p.Doing[sched.NoInput],
		NoReader: p.Doing[sched.NoReader], Behind: p.Doing[sched.Behind], Throttled: p.Doing[sched.Throttled],
		Files: files.Done, TotalFiles: files.Total, Check: head.Driver.Verdict(),
	}
	s.Resumed, s.Cached, s.Reused = head.Reused(p)
	if handed := head.Input.Handed(); handed != nil {
		s.BytesIn, s.Fraction = handed.Progress()
		s.Total, s.Uncounted = -1, true
	}
	for i, n := range head.Driver.Nodes {
		if n.Remote {
			s.Nodes = append(s.Nodes, NodeCount{n.Name, n.Workers, p.Nodes[i].Batches, p.Nodes[i].BytesIn, p.Nodes[i].Lost})
		}
	}
	return s
}

// A Holding is what one worker is working on.
type Holding struct {
	Slot, PID int
	Node      string
	Where     string // as in "in.jsonl lines 1-40"; empty if it is idle
	For       time.Duration
}

// Holdings describes each worker. It may have to count the lines of a file.
func (j *Job) Holdings() (holdings []Holding) {
	if len(j.chain) == 0 {
		return nil
	}
	for _, h := range j.chain[0].Driver.Holdings() {
		holdings = append(holdings, Holding{Slot: h.Slot, PID: h.PID, Node: h.Node, Where: h.Place.String(), For: h.For})
	}
	return holdings
}
