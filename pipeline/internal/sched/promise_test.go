package sched_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/sim"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
)

func simulate(t *testing.T, flags string) sim.Result {
	t.Helper()
	s, err := sim.Parse(flags)
	if err != nil {
		t.Fatal(err)
	}
	r := sim.Run(s, false)
	if !r.Ended {
		t.Fatalf("%s hangs", flags)
	}
	return r
}

// every returns every nth of so many records, for a flag.
func every(n, records int) string {
	var list []string
	for record := n; record <= records; record += n {
		list = append(list, strconv.Itoa(record))
	}
	return strings.Join(list, ",")
}

func TestRetriesRepeatLittle(t *testing.T) {
	for _, flags := range []string{"-workers 2 -cost 20us -startup 20ms", "-workers 8 -cost 5ms -startup 20ms -waits", "-way persistent"} {
		r := simulate(t, flags+" -records 2000 -read-ahead 80 -retries 4 -flaky "+every(50, 2000))
		if r.Failure != nil || r.Calls > 2600 {
			t.Errorf("%s: %d calls for 2000 records, and %+v", flags, r.Calls, r.Failure)
		}
	}
}

func TestABadRecordCostsAPersistentCommandFewStarts(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		flags := "-way persistent -records 5000 -cost 50us -startup 1s -read-ahead 80 -keep-going -workers " + strconv.Itoa(workers)
		clean, r := simulate(t, flags), simulate(t, flags+" -bad 2500")
		if !slices.Equal(r.SetAside, []int{2500}) || r.Starts > clean.Starts+3 {
			t.Errorf("%d workers: %d starts, against %d, to set aside %v", workers, r.Starts, clean.Starts, r.SetAside)
		}
	}
}

func TestAnOutageCostsNoRecord(t *testing.T) {
	for _, way := range []string{"filter", "persistent", "each", "many", "function"} {
		r := simulate(t, "-workers 8 -records 300 -outage 20s -retries 4 -retry-delay 5s -keep-going -rejects -way "+way)
		if len(r.Written) != 300 || r.Took > 2*time.Minute {
			t.Errorf("%s: %d results after %v", way, len(r.Written), r.Took)
		}
	}
}

func TestOnlyACommandThatFailsOnNothingIsBlamed(t *testing.T) {
	for _, way := range []string{"filter", "persistent"} {
		if r := simulate(t, "-records 500 -keep-going -broken -way "+way); r.Failure == nil || r.Failure.Kind != effect.CommandAtFault || len(r.SetAside) > 0 {
			t.Errorf("%s: a broken command ended with %+v, and cost %d records", way, r.Failure, len(r.SetAside))
		}
		if r := simulate(t, "-records 60 -keep-going -way "+way+" -bad "+every(1, 59)); r.Failure != nil || !slices.Equal(r.Written, []int{60}) {
			t.Errorf("%s: bad records ended with %+v, and %v", way, r.Failure, r.Written)
		}
	}
}

func TestLargeResultsDoNotHoldUpTheirWorkers(t *testing.T) {
	// The first job is the slow one, and the others print ten times what memory holds.
	s, _ := sim.Parse("-way each -workers 4 -records 40 -cost 1s -waits -result-size 60000 -max-memory 240000 -timeout 30s -keep-going -stuck 1")
	if r := sim.Run(s, false); len(r.Written) != 39 || r.Took > 31*time.Second || r.PeakMemory > 2*s.MaxMemory {
		t.Errorf("%d results after %v, in %d bytes", len(r.Written), r.Took, r.PeakMemory)
	}
}

func TestResultsThatArriveAtOnceDoNotStopTheDealing(t *testing.T) {
	// Each of the first two fits in memory, and both are let in before either is counted.
	r := simulate(t, "-way each -workers 3 -records 20 -cost 1s -waits -result-size 800000 -max-memory 1000000 -event-cost 1ms -timeout 30s -keep-going -stuck 1")
	if len(r.Written) != 19 || r.Took > 31*time.Second {
		t.Errorf("%d results after %v", len(r.Written), r.Took)
	}
}

func TestWaitingCommandsGetAllSlots(t *testing.T) {
	for flags, want := range map[string]int{"-waits -cost 10ms -records 5000": 64, "-cost 1us -records 2000000 -read-ahead 600 -buffer 600": 4} {
		if got := simulate(t, "-workers 64 "+flags).Progress.InUse; got != want {
			t.Errorf("%s: %d slots in use, want %d", flags, got, want)
		}
	}
}

func TestHundredsOfCoresAreKeptAtWork(t *testing.T) {
	const machine = "-cpus 256 -workers 256 -spawn 3ms -event-cost 3us -gather 4ms "
	for _, flags := range []string{
		"-way each -records 400000 -record-size 4 -result-size 4 -startup 600us -cost 0",
		"-way persistent -piped -records 400000 -record-size 13600 -result-size 15000 -buffer 4 -startup 1s -cost 450us",
	} {
		s, _ := sim.Parse(machine + flags)
		if share := s.Share(simulate(t, machine+flags)); share < 0.9 {
			t.Errorf("%s: the workers are at work for %.0f%% of the time", flags, 100*share)
		}
	}
}

func TestWorkersFinishTogetherWhereverTheSlowRecordsAre(t *testing.T) {
	for _, dear := range []string{"1,4000", "60000,64000", "96000,100000"} {
		for _, flags := range []string{"-workers 2", "-workers 2 -piped", "-workers 16 -cpus 16", "-workers 16 -cpus 16 -piped -retries 1"} {
			flags += " -records 100000 -cost 10us -startup 20ms -read-ahead 20 -buffer 20 -skew 1000 -dear " + dear
			s, _ := sim.Parse(flags)
			if r := simulate(t, flags); s.Share(r) < 0.85 || r.Calls != s.Records {
				t.Errorf("%s: at work for %.0f%% of the time, with %d calls", flags, 100*s.Share(r), r.Calls)
			}
		}
	}
}

// A fixed store has one record for each batch that asks.
type fixed struct{ state.Store }

var one = quota.Size{Records: 1, Bytes: 10}

func (fixed) Take(effect.ID, quota.Quota) (_, _ quota.Size, _ error) { return one, quota.Size{}, nil }
func (fixed) InUse() int64                                           { return 0 }

func (fixed) Divide(_, _ effect.ID, _ int64) (_, _ quota.Size, _ error) {
	return one, quota.Size{}, nil
}

func oneWorker(way config.Way) config.Config {
	return config.Config{Way: way, Nodes: []config.Node{{Workers: 1}}, CPUs: 1, Batch: 1, MaxMemory: 1 << 20, BlockSize: 1 << 16}
}

func TestOrdinaryEventsAllocateNothing(t *testing.T) {
	for _, way := range []config.Way{config.Filter, config.Persistent, config.Each, config.Many, config.Function} {
		events := []event.Event{
			{Kind: event.Offered, Size: one, N: -1}, {Kind: event.Sent}, {Kind: event.Arriving, Size: one}, {Kind: event.Printed, Size: one},
			{Kind: event.Ended, Exit: event.Exit{Done: 1, Consumed: one.Bytes}}, {Kind: event.Delivered}, {Kind: event.Delivered},
		}
		switch way {
		case config.Persistent:
			events = slices.Delete(events, 4, 6)
		case config.Function:
			events = events[:6]
		}
		s, now := sched.New(oneWorker(way), fixed{}), time.Duration(0)
		cycle := func() {
			for i := range events {
				now += time.Millisecond
				s.Step(now, &events[i])
			}
		}
		cycle()
		s.Step(now, &event.Event{Kind: event.Ready})
		if allocs := testing.AllocsPerRun(100, cycle); allocs > 0 || s.Progress(now).Records != 102 {
			t.Errorf("way %d: %v allocations for each of %d records", way, allocs, s.Progress(now).Records)
		}
	}
}

func TestAWorkerThatKeepsDyingIsReplacedLaterEachTimeAndThenNot(t *testing.T) {
	c := oneWorker(config.Function)
	c.UpFront, c.Pool = true, quota.Records(8)
	var (
		s      = sched.New(c, fixed{})
		now    time.Duration
		starts []time.Duration
	)
	for events := []event.Event{{Kind: event.Tick}}; len(events) > 0; events = events[1:] {
		for _, e := range s.Step(now, &events[0]) {
			switch e.Kind {
			case effect.Start:
				starts = append(starts, now)
				events = append(events, event.Event{Kind: event.Ready}, event.Event{Kind: event.Gone, Loss: event.Died}, event.Event{Kind: event.Vacated})
			case effect.Alarm:
				now, events = time.Duration(e.N), append(events, event.Event{Kind: event.Tick})
			}
		}
	}
	if len(starts) != 6 || starts[1] != 0 || starts[5]-starts[4] < 4*starts[2] || starts[2] == 0 {
		t.Errorf("it was started at %v", starts)
	}
}
