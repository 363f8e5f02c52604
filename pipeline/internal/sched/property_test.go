package sched_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/sim"
)

// Whatever the job and its faults, the run ends, every record is written or set
// aside once and in order, and memory stays under its ceiling.
func TestAnyJobIsDeliveredOnceAndInOrder(t *testing.T) {
	for seed := range uint64(10_000) {
		s := randomJob(seed)
		if err := judge(s, sim.Run(s, false)); err != nil {
			t.Fatalf("seed %d: %v\n%+v\n%.6000s", seed, err, s, sim.Run(s, true).Transcript)
		}
	}
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// some returns a few of so many records, one time in n.
func (d dice) some(n, records int) (l sim.List) {
	for on := records > 0 && d.oneIn(n); on; on = len(l) < 3 && d.oneIn(2) {
		l = append(l, 1+d.IntN(records))
	}
	return l
}

func randomJob(seed uint64) sim.Scenario {
	const ms = time.Millisecond
	d, s := dice{rand.New(rand.NewPCG(seed, 0))}, sim.Default()
	s.Seed, s.Way = seed, pick(d, config.Filter, config.Filter, config.Persistent, config.Persistent, config.Each, config.Many, config.Function)
	s.Workers, s.CPUs, s.Records = pick(d, 1, 2, 3, 5, 12), pick(d, 1, 2, 8), pick(d, 0, 1, 3, 17, 40, 90)
	s.RecordSize, s.ResultSize, s.MaxMemory = pick(d, 10, 3000), pick(d, 10, 3000, 9000), pick[int64](d, 0, 64<<10, 256<<10)
	s.Startup, s.Cost, s.Skew = pick(d, 0, ms, 300*ms), pick(d, ms/100, ms, 40*ms), pick(d, 0.0, 10)
	s.ReadAhead, s.Buffer, s.Reader = pick(d, 1, 8, 1000), pick(d, 0, 0, 5, 1000), pick(d, 0, 0, 5*ms)
	s.Piped, s.Gap, s.Waits, s.EventCost = d.oneIn(2), pick(d, 0, 0, 0, ms/10, 30*ms), d.oneIn(2), pick(d, 0, ms/100)
	s.Unordered, s.UpFront, s.BatchHooks, s.WholeResults, s.Watch = d.oneIn(6), d.oneIn(6), d.oneIn(6), d.oneIn(6), d.oneIn(6)
	if d.oneIn(8) {
		s.Remotes, s.RoundTrip = 2, pick(d, ms/10, 20*ms)
	}
	s.Bad, s.Flaky, s.Kills = d.some(4, s.Records), d.some(4, s.Records), d.some(8, s.Records)
	if s.Way == config.Persistent && d.oneIn(5) {
		s.Keyed = true
		return s
	}

	s.Retries, s.KeepGoing, s.RoundRobin, s.Rate = pick(d, 0, 1, 6), d.oneIn(2), d.oneIn(8), pick(d, 0.0, 0, 0, 0, 500)
	s.Rejects, s.Batch, s.MostWorkers = s.KeepGoing, pick[int64](d, 0, 0, 0, 1, 7), pick(d, 0, 0, 0, 0, 2)
	if s.Stuck = d.some(8, s.Records); len(s.Stuck) > 0 || d.oneIn(8) {
		s.Timeout = 30 * time.Second
		s.Buffer = min(s.Buffer, 5)
	}
	if (s.Way == config.Persistent || s.Way == config.Function) && d.oneIn(5) {
		s.Recycle = pick[int64](d, 1, 10)
	}
	if s.Way == config.Filter && s.Batch == 0 && d.oneIn(2) {
		s.Verdict, s.Split = pick(d, ms, 200*ms), !d.oneIn(3)
		s.Promise = s.Verdict / 2 * time.Duration(seed%2)
	}
	if s.Split {
		s.Known = d.some(6, s.Records)
	}
	s.Breaks = d.some(6, s.Records)
	if s.Way == config.Each || s.Way == config.Persistent {
		s.Repeats = d.some(3, s.Records)
	}
	if d.oneIn(2) && s.Cost <= ms { // which stays within the time limit
		s.Dear, s.Skew = sim.List{d.IntN(s.Records + 1), s.Records}, 20
	}
	return s
}

func judge(s sim.Scenario, r sim.Result) error {
	// A record may fail for good if its own fault, or those of its neighbours, use up its tries.
	transient := len(s.Flaky) + len(s.Kills)
	lasting := slices.Concat(s.Bad, s.Stuck)
	mayFail := len(lasting) > 0 && (!s.KeepGoing || !s.Split) || transient > 0 && transient+len(lasting) > s.Retries
	switch {
	case !r.Ended:
		return fmt.Errorf("it hangs after %d results", len(r.Written))
	case r.Failure != nil && !mayFail:
		return fmt.Errorf("it failed: %+v", r.Failure)
	case r.Failure == nil && len(r.Written)+len(r.SetAside) != s.Records:
		return fmt.Errorf("it wrote %v, and set aside %v", r.Written, r.SetAside)
	case !s.Unordered && !slices.IsSorted(r.Written):
		return fmt.Errorf("out of order: %v", r.Written)
	case s.Retries == 0 && !s.KeepGoing && s.Timeout == 0 && r.Calls > s.Records:
		return fmt.Errorf("%d calls", r.Calls)
	case s.MaxMemory > 0 && r.PeakMemory > ceiling(s):
		return fmt.Errorf("it held %d bytes, past %d", r.PeakMemory, ceiling(s))
	}
	all := slices.Sorted(slices.Values(slices.Concat(r.Written, r.SetAside)))
	for i, record := range all {
		jobs := s.Way == config.Each || s.Way == config.Many
		if i > 0 && all[i-1] == record || record != i+1 && !jobs && !s.Unordered && !s.Keyed {
			return fmt.Errorf("it wrote %v, and set aside %v", r.Written, r.SetAside)
		}
	}
	for _, record := range r.SetAside {
		if !slices.Contains(lasting, record) && transient == 0 {
			return fmt.Errorf("%d was set aside", record)
		}
	}
	return nil
}

// ceiling allows for what is admitted before it is counted: a write from each worker,
// what the oldest batch may always have, and a batch whose size the user chose.
func ceiling(s sim.Scenario) int64 {
	write := min(int64(s.Buffer+1)*int64(s.ResultSize), 64<<10+int64(s.ResultSize))
	if s.Way == config.Function {
		write = int64(s.Records * s.ResultSize)
	}
	slots := int64(s.Workers * max(s.Remotes, 1))
	return s.MaxMemory + s.MaxMemory/4 + (slots+1)*(write+(s.Batch+1)*int64(s.RecordSize))
}
