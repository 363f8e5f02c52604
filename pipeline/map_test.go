package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline"
)

func mapOrders(t *testing.T, o pipeline.Options, orders ...string) ([]string, error) {
	return collect(pipeline.Map(bounded(t), obey, from(orders...), o))
}

func TestMapKeepsOrder(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		o       pipeline.Options
		records int
	}{
		"no records":   {pipeline.Options{}, 0},
		"one record":   {pipeline.Options{}, 1},
		"defaults":     {pipeline.Options{}, 100_000},
		"one worker":   {pipeline.Options{Workers: 1}, 10_000},
		"fixed batch":  {pipeline.Options{Workers: 3, Batch: 7}, 2000},
		"round robin":  {pipeline.Options{Workers: 3, RoundRobin: true}, 30_000},
		"recycled":     {pipeline.Options{Workers: 2, Recycle: 700}, 3000},
		"small memory": {pipeline.Options{Workers: 3, MaxMemory: 64 << 10}, 100_000},
		"every guard":  {pipeline.Options{Workers: 2, Retries: 1, KeepGoing: true, Timeout: patience}, 30_000},
	} {
		t.Run(name, func(t *testing.T) {
			in := numbers(test.records)
			got, err := mapOrders(t, test.o, in...)
			must(t, err)
			wantSame(t, got, in)
		})
	}
}

// large returns records and results that are far over a MaxMemory of 256 KiB.
func large() (orders, results []string) {
	for i := range 4 {
		record := strings.Repeat(fmt.Sprint(i), 1<<20+i)
		orders = append(orders, record, "small", "inflate 2000000")
		results = append(results, record, "small", strings.Repeat("x", 2_000_000))
	}
	return orders, results
}

func TestMapCarriesRecordsLargerThanMaxMemory(t *testing.T) {
	t.Parallel()
	orders, want := large()
	got, err := mapOrders(t, pipeline.Options{Workers: 3, MaxMemory: 256 << 10}, orders...)
	must(t, err)
	wantSame(t, got, want)
}

func TestMapRefusesWhatIsOverMaxRecord(t *testing.T) {
	t.Parallel()
	got, err := mapOrders(t, pipeline.Options{MaxRecord: 1000}, "a", strings.Repeat("x", 2000), "b")
	wantError(t, err, pipeline.StatusError, "record 2", "MaxRecord")
	wantSame(t, got, []string{"a"})
}

func TestMapIsLazy(t *testing.T) {
	t.Parallel()
	const size, memory = 1 << 10, 1 << 20
	var drawn atomic.Int64
	record := strings.Repeat("x", size)
	results := pipeline.Map(bounded(t), obey, func(yield func(string, error) bool) {
		for drawn.Add(1); yield(record, nil); drawn.Add(1) {
		}
	}, pipeline.Options{Workers: 2, MaxMemory: memory})
	if drawn.Load() != 0 {
		t.Error("the source ran before the loop")
	}
	var taken int64
	for _, err := range results {
		must(t, err)
		if taken++; taken%1000 == 1 {
			time.Sleep(20 * time.Millisecond) // give it the chance to run ahead
		}
		if ahead := (drawn.Load() - taken) * size; ahead > 4*memory {
			t.Fatalf("the source is %d bytes ahead, with a MaxMemory of %d", ahead, memory)
		}
		if taken == 10_000 {
			break
		}
	}
}

func TestMapAnswersASourceThatWaitsForItsResults(t *testing.T) {
	t.Parallel()
	in, answered := numbers(20), make(chan struct{}, 1)
	var got []string
	for result, err := range pipeline.Map(bounded(t), obey, func(yield func(string, error) bool) {
		for _, record := range in {
			if !yield(record, nil) {
				return
			}
			<-answered
		}
	}, pipeline.Options{Workers: 2}) {
		must(t, err)
		got = append(got, result)
		answered <- struct{}{}
	}
	wantSame(t, got, in)
}

func TestLeavingTheLoopStopsTheWorkers(t *testing.T) {
	t.Parallel()
	held := filepath.Join(t.TempDir(), "held")
	var pids []int
	for pid, err := range pipeline.Map(bounded(t), obey, from("pid", "once "+held+" hang"), pipeline.Options{Workers: 2, Batch: 1, RoundRobin: true}) {
		must(t, err)
		pids = []int{atoi(pid), awaitOnce(t, held)}
		break
	}
	wantGone(t, pids...)
}

func TestCancellingEndsMap(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	var last error
	pids := map[string]bool{}
	for pid, err := range pipeline.Map(ctx, obey, endless("pid"), pipeline.Options{Workers: 2}) {
		if last = err; err == nil {
			pids[pid] = true
		}
		cancel()
	}
	wantIs(t, last, context.Canceled)
	for pid := range pids {
		wantGone(t, atoi(pid))
	}

	got, err := collect(pipeline.Map(ctx, obey, from("a"), pipeline.Options{}))
	wantIs(t, err, context.Canceled)
	wantSame(t, got, nil)
}

func TestWhatAFunctionPrintsIsNoResult(t *testing.T) {
	t.Parallel()
	var stderr transcript
	got, err := mapOrders(t, pipeline.Options{Stderr: &stderr}, "a", "print hello", "b")
	must(t, err)
	wantSame(t, got, []string{"a", "print hello", "b"})
	wantText(t, stderr.String(), "hello\n")
}

func TestRoundRobinPinsBatchesToSlots(t *testing.T) {
	t.Parallel()
	o := pipeline.Options{Batch: 2, RoundRobin: true, SlotEnv: map[string][]string{"GPU": {"a", "b", "c"}}}
	got, err := mapOrders(t, o, repeated("env GPU", 18)...)
	must(t, err)
	wantSame(t, got, strings.Split("aabbccaabbccaabbcc", ""))
}

func TestUnorderedLetsResultsPass(t *testing.T) {
	t.Parallel()
	gate := filepath.Join(t.TempDir(), "gate")
	var got []string
	for result, err := range pipeline.Map(bounded(t), obey, from("await "+gate, "quick"), pipeline.Options{Workers: 2, Batch: 1, Unordered: true}) {
		must(t, err)
		got = append(got, result)
		must(t, os.WriteFile(gate, nil, 0o666))
	}
	wantSame(t, got, []string{"quick", "await " + gate})
}

func TestRecycleReplacesWorkers(t *testing.T) {
	t.Parallel()
	pids, err := mapOrders(t, pipeline.Options{Workers: 1, Recycle: 4}, repeated("pid", 10)...)
	must(t, err)
	wantSame(t, runLengths(pids), []int{4, 4, 2})
}

// runLengths counts each run of equal values.
func runLengths(values []string) (lengths []int) {
	for i, v := range values {
		if i == 0 || v != values[i-1] {
			lengths = append(lengths, 0)
		}
		lengths[len(lengths)-1]++
	}
	return lengths
}

// Load can only make a run slower, so a lower bound is safe.
func TestRateHoldsMapBack(t *testing.T) {
	t.Parallel()
	began := time.Now()
	got, err := mapOrders(t, pipeline.Options{Workers: 2, Rate: 20}, numbers(11)...)
	must(t, err)
	wantSame(t, got, numbers(11))
	if took := time.Since(began); took < 450*time.Millisecond {
		t.Errorf("11 records at 20 a second took only %v", took)
	}
}

func TestSourceFailureComesAfterEarlierResults(t *testing.T) {
	t.Parallel()
	broken := errors.New("broken source")
	mapUntil := func(end func(yield func(string, error) bool)) error {
		got, err := collect(pipeline.Map(bounded(t), obey, func(yield func(string, error) bool) {
			from(numbers(500)...)(yield)
			end(yield)
		}, pipeline.Options{Workers: 2}))
		wantSame(t, got, numbers(500))
		wantError(t, err, pipeline.StatusError, "record 501", "broken source")
		return err
	}
	wantIs(t, mapUntil(func(yield func(string, error) bool) { yield("", broken) }), broken)
	wantError(t, mapUntil(func(func(string, error) bool) { panic(broken) }), pipeline.StatusError, "map_test.go")
}
