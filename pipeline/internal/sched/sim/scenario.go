// Package sim runs the real scheduler against modelled workers, in virtual time.
// The same Scenario always gives the same Result, in about a microsecond an event.
package sim

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/config"
)

// A Scenario is a job, its command and its machine. Records are numbered from 1.
type Scenario struct {
	config.Config
	Workers, Remotes int // on each node; the nodes, if not this machine alone
	RoundTrip        time.Duration
	Cores            int // that the job really gets, if fewer than its CPUs

	Records, RecordSize int
	Gap                 time.Duration // between records, if they come one by one
	Piped               bool          // the size of the input is not known
	Known, Breaks       List          // records whose results are; records that a Break follows
	Repeats             List          // records like an earlier one; the even ones must run after all
	Verdict             time.Duration // how long it takes to decide whether to split
	Promise             time.Duration // and, unless 0, to find that likely
	Split               bool
	Stride              int64

	Spawn, Startup, Cost time.Duration // of a worker, a command and a record
	Skew                 float64       // one record in 16 costs so many times more
	Dear                 List          // or else those from the first of these to the last
	Waits                bool          // the command sleeps, and needs no CPU
	ResultSize           int
	ReadAhead            int // records that it reads at once
	Buffer               int // replies that it holds back

	Bad, Flaky, Stuck, Skipped List          // it fails on them always, or once; hangs on them; forgets to answer
	Broken                     bool          // it fails even on no records
	Outage                     time.Duration // it fails on all records until then
	Kills                      List          // a worker dies on reaching each of these, once
	MostWorkers                int           // that the machine can start
	Refused                    int           // of the first slots, which lose the race for those

	Gather    time.Duration // how long a worker lets a busy command read and print before it tells of that
	Reader    time.Duration // for each result
	EventCost time.Duration // of the coordinator
}

// A List is some records.
type List []int

func (l *List) String() string { return ranges(*l) }

// Set takes numbers between commas.
func (l *List) Set(text string) error {
	for field := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(field)
		if err != nil {
			return err
		}
		*l = append(*l, n)
	}
	return nil
}

// ranges returns, for example, "1-3,5".
func ranges(records []int) string {
	var parts []string
	for len(records) > 0 {
		n := 1
		for n < len(records) && records[n] == records[0]+n {
			n++
		}
		if parts = append(parts, strconv.Itoa(records[0])); n > 1 {
			parts[len(parts)-1] += "-" + strconv.Itoa(records[n-1])
		}
		records = records[n:]
	}
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ",")
}

// Default returns a small job that goes well.
func Default() Scenario {
	return Scenario{
		Config:  config.Config{CPUs: 2, ReadsAll: true},
		Workers: 2, Records: 8, RecordSize: 100, ResultSize: 100, ReadAhead: 1, Split: true,
		Spawn: 2 * time.Millisecond, Startup: time.Millisecond, Cost: time.Millisecond,
	}
}

// Parse returns the Default, changed by flags that are named after its fields.
func Parse(line string) (Scenario, error) {
	s, f := Default(), flag.NewFlagSet("", flag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.Func("way", "", func(name string) error {
		if s.Way = config.Way(slices.Index([]string{"filter", "persistent", "each", "many", "function"}, name)); s.Way < 0 {
			return fmt.Errorf("no way is called %s", name)
		}
		return nil
	})
	define(f.IntVar, map[string]*int{
		"workers": &s.Workers, "remotes": &s.Remotes, "cpus": &s.CPUs, "cores": &s.Cores, "records": &s.Records, "record-size": &s.RecordSize,
		"result-size": &s.ResultSize, "read-ahead": &s.ReadAhead, "buffer": &s.Buffer, "most-workers": &s.MostWorkers, "refused": &s.Refused,
		"retries": &s.Retries, "max-failures": &s.MaxFailures,
	})
	define(f.Int64Var, map[string]*int64{
		"batch": &s.Batch, "block": &s.Block, "recycle": &s.Recycle, "max-memory": &s.MaxMemory, "stride": &s.Stride, "pool": &s.Pool.Records,
	})
	define(f.Float64Var, map[string]*float64{"skew": &s.Skew, "rate": &s.Rate})
	define(f.DurationVar, map[string]*time.Duration{
		"spawn": &s.Spawn, "startup": &s.Startup, "cost": &s.Cost, "gap": &s.Gap, "verdict": &s.Verdict, "promise": &s.Promise, "outage": &s.Outage,
		"round-trip": &s.RoundTrip, "gather": &s.Gather, "reader": &s.Reader, "event-cost": &s.EventCost,
		"timeout": &s.Timeout, "init-timeout": &s.InitTimeout, "retry-delay": &s.RetryDelay,
	})
	define(f.BoolVar, map[string]*bool{
		"piped": &s.Piped, "file": &s.InputInFile, "split": &s.Split, "waits": &s.Waits, "broken": &s.Broken, "whole": &s.Whole,
		"keep-going": &s.KeepGoing, "rejects": &s.Rejects, "unordered": &s.Unordered, "round-robin": &s.RoundRobin, "keyed": &s.Keyed,
		"unanswered": &s.Unanswered, "up-front": &s.UpFront, "hooks": &s.BatchHooks, "whole-results": &s.WholeResults,
	})
	for name, list := range map[string]*List{
		"dear": &s.Dear, "bad": &s.Bad, "flaky": &s.Flaky, "stuck": &s.Stuck, "skipped": &s.Skipped, "kills": &s.Kills, "known": &s.Known, "breaks": &s.Breaks,
		"repeats": &s.Repeats,
	} {
		f.Var(list, name, "")
	}
	err := f.Parse(strings.Fields(line))
	return s, err
}

func define[T any](flag func(*T, string, T, string), fields map[string]*T) {
	for name, field := range fields {
		flag(field, name, *field, "")
	}
}

// config completes the scheduler's part of s, as the Go API would.
func (s *Scenario) config() config.Config {
	c := s.Config
	c.SinkReadsInput = c.SinkReadsInput || len(s.Repeats) > 0 // only the cache has those
	c.Nodes = slices.Repeat([]config.Node{{Workers: s.Workers, Remote: s.Remotes > 0, RoundTrip: s.RoundTrip}}, max(s.Remotes, 1))
	if c.MaxMemory == 0 {
		c.MaxMemory = int64(c.Slots()) * 128 << 20
	}
	c.BlockSize = min(2<<20, max(c.MaxMemory/16, 4<<10))
	c.Undecided, c.Breaks = s.Verdict > 0, len(s.Breaks) > 0
	return c
}

// cost returns the time that a record takes.
func (s *Scenario) cost(record int) time.Duration {
	dear := (uint64(record)+s.Seed)*0x9e3779b97f4a7c15>>60 == 0
	if len(s.Dear) > 0 {
		dear = s.Dear[0] <= record && record <= s.Dear[len(s.Dear)-1]
	}
	if dear && s.Skew > 0 {
		return time.Duration(float64(s.Cost) * s.Skew)
	}
	return s.Cost
}

// Share returns the part of the workers' time that went into records, and into the
// one start each that no schedule can avoid.
func (s *Scenario) Share(r Result) float64 {
	least := r.Working / time.Duration(s.Workers*max(s.Remotes, 1))
	if s.Way == config.Filter || s.Way == config.Persistent {
		least += s.Startup
	}
	return least.Seconds() / r.Took.Seconds()
}

func (s *Scenario) cores() int { return cmp.Or(s.Cores, s.CPUs) }
