package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline"
)

func poolOf(workers int) pipeline.PoolOptions {
	return pipeline.PoolOptions{Options: pipeline.Options{Workers: workers}}
}

func startPool[In, Out any](t *testing.T, f *pipeline.Func[In, Out], o pipeline.PoolOptions) *pipeline.Pool[In, Out] {
	t.Helper()
	pool := pipeline.NewPool(f, o)
	must(t, pool.Start(bounded(t)))
	t.Cleanup(func() { must(t, pool.Stop()) })
	return pool
}

func results[Out any](t *testing.T, h *pipeline.Handle[Out]) []Out {
	t.Helper()
	got, err := h.Wait(bounded(t))
	must(t, err)
	return got
}

// occupy keeps a pool's only worker busy until release is called, so that what
// is submitted meanwhile is queued.
func occupy(t *testing.T, pool *pipeline.Pool[string, string]) (release func()) {
	t.Helper()
	held, gate := filepath.Join(t.TempDir(), "held"), filepath.Join(t.TempDir(), "gate")
	pool.Submit("once " + held + " await " + gate)
	awaitOnce(t, held)
	return func() { must(t, os.WriteFile(gate, nil, 0o666)) }
}

// census obeys like obey, and adds " SIZE RESETS" to each result: the size of its
// batch, and how often its worker has been reset. Its init obeys $CENSUS_INIT.
var census = pipeline.RegisterWorker("census", newCensus)

func newCensus() (pipeline.Worker[string, string], error) {
	_, err := obeyOrder(os.Getenv("CENSUS_INIT"))
	resets := 0
	return pipeline.Worker[string, string]{
		Reset: func() error { resets++; return nil },
		Process: func(batch []string) ([]string, error) {
			suffix := fmt.Sprintf(" %d %d", len(batch), resets)
			for i, order := range batch {
				result, err := obeyOrder(order)
				if err != nil {
					return nil, err
				}
				batch[i] = result + suffix
			}
			return batch, nil
		},
	}, err
}

func TestThousandCallersGetTheirOwnResults(t *testing.T) {
	t.Parallel()
	pool, ctx := startPool(t, census, poolOf(3)), bounded(t)
	var (
		callers sync.WaitGroup
		merged  atomic.Bool
	)
	for caller := range 1000 {
		callers.Go(func() {
			in := numbers(1 + caller%500)
			for i := range in {
				in[i] += "/" + strconv.Itoa(caller)
			}
			got, err := pool.Submit(in...).Wait(ctx)
			if err != nil {
				t.Error(err)
			}
			for i, result := range got {
				fields := strings.Fields(result)
				got[i] = fields[0]
				if size := atoi(fields[1]); size > pipeline.DefaultMaxBatch {
					t.Errorf("a batch had %d records", size)
					return
				} else if size > 500 {
					merged.Store(true)
				}
			}
			wantSame(t, got, in)
		})
	}
	callers.Wait()
	if !merged.Load() {
		t.Error("no batch was larger than the largest submission")
	}
}

func TestPoolMergesAndSplits(t *testing.T) {
	t.Parallel()
	for noSplit, want := range map[bool][]string{
		false: {"a 4 2", "b 4 2", "c 4 2", "d 4 2", "e 4 3", "f 4 3", "g 4 3", "h 4 3", "i 1 4"},
		true:  {"a 3 2", "b 3 2", "c 3 2", "d 5 3", "e 5 3", "f 5 3", "g 5 3", "h 5 3", "i 1 4"},
	} {
		t.Run(fmt.Sprint("NoSplit=", noSplit), func(t *testing.T) {
			o := poolOf(1)
			o.MaxBatch, o.NoSplit = 4, noSplit
			pool := startPool(t, census, o)
			release := occupy(t, pool)
			var handles []*pipeline.Handle[string]
			for _, submission := range []string{"a", "bc", "defgh", "i"} {
				handles = append(handles, pool.Submit(strings.Split(submission, "")...))
			}
			release()
			var got []string
			for _, h := range handles {
				got = append(got, results(t, h)...)
			}
			wantSame(t, got, want)
		})
	}
}

func TestIdleWorkerPassesABusyOne(t *testing.T) {
	t.Parallel()
	pool := startPool(t, obey, poolOf(2))
	occupy(t, pool)
	for _, record := range numbers(10) {
		wantSame(t, results(t, pool.Submit(record)), []string{record})
	}
}

func TestPoolLifeCycle(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	wantError(t, pipeline.NewPool(obey, poolOf(0)).Start(ctx), pipeline.StatusError, "at least one worker")

	pool := pipeline.NewPool(obey, poolOf(1))
	_, err := pool.Submit("early").Wait(ctx)
	wantIs(t, err, pipeline.ErrNotStarted)

	must(t, pool.Start(ctx))
	pid := results(t, pool.Submit("pid"))
	must(t, pool.Start(ctx))
	cancel() // it bounded only the start
	wantSame(t, results(t, pool.Submit("pid")), pid)
	wantSame(t, results(t, pool.Submit()), nil)

	must(t, pool.Stop())
	wantGone(t, atoi(pid[0]))
	must(t, pool.Stop())
	_, err = pool.Submit("late").Wait(bounded(t))
	wantIs(t, err, pipeline.ErrStopped)

	pool = pipeline.NewPool(obey, poolOf(1))
	must(t, pool.Stop())
	wantIs(t, pool.Start(bounded(t)), pipeline.ErrStopped)
}

func TestWaitCanBeGivenUpAndRepeated(t *testing.T) {
	t.Parallel()
	pool := startPool(t, obey, poolOf(1))
	release := occupy(t, pool)
	h := pool.Submit("a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := h.Wait(ctx)
	wantIs(t, err, context.Canceled)
	release()
	wantSame(t, results(t, h), []string{"a"})
	wantSame(t, results(t, h), []string{"a"})
}

func TestPoolCarriesRecordsLargerThanMaxMemory(t *testing.T) {
	t.Parallel()
	o := poolOf(2)
	o.MaxMemory = 256 << 10
	pool, ctx := startPool(t, obey, o), bounded(t)
	orders, want := large()
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			got, err := pool.Submit(orders...).Wait(ctx)
			if err != nil {
				t.Error(err)
			}
			wantSame(t, got, want)
		})
	}
	callers.Wait()
}

func TestPoolRecyclesWorkers(t *testing.T) {
	t.Parallel()
	o := poolOf(1)
	o.Recycle = 4
	pids := results(t, startPool(t, obey, o).Submit(repeated("pid", 10)...))
	wantSame(t, runLengths(pids), []int{4, 4, 2})
}

func TestPoolDealsRoundRobin(t *testing.T) {
	t.Parallel()
	o := poolOf(3)
	o.RoundRobin, o.MaxBatch = true, 1
	slots := results(t, startPool(t, obey, o).Submit(repeated("env GOMAP_SLOT", 6)...))
	wantSame(t, slots, strings.Split("123123", ""))
}

// Load can only make a run slower, so a lower bound is safe.
func TestRateHoldsPoolBack(t *testing.T) {
	t.Parallel()
	o := poolOf(2)
	o.Rate = 20
	pool, began := startPool(t, obey, o), time.Now()
	wantSame(t, results(t, pool.Submit(numbers(11)...)), numbers(11))
	if took := time.Since(began); took < 450*time.Millisecond {
		t.Errorf("11 records at 20 a second took only %v", took)
	}
}

func TestStopRacingSubmitHangsNobody(t *testing.T) {
	t.Parallel()
	for round := range 10 {
		o := poolOf(2)
		o.MaxMemory = 64 << 10 // so that some wait in Submit
		pool, ctx := startPool(t, obey, o), bounded(t)
		var (
			callers sync.WaitGroup
			served  atomic.Int64
		)
		for caller := range 20 {
			in := []string{strconv.Itoa(caller), strings.Repeat("x", caller<<10)}
			callers.Go(func() {
				got, err := pool.Submit(in...).Wait(ctx)
				for ; err == nil; got, err = pool.Submit(in...).Wait(ctx) {
					wantSame(t, got, in)
					served.Add(1)
				}
				if !errors.Is(err, pipeline.ErrStopped) {
					t.Errorf("got %v, want ErrStopped", err)
				}
			})
		}
		eventually(t, "the pool is busy", func() bool { return served.Load() >= int64(5*round) })
		must(t, pool.Stop())
		callers.Wait()
	}
}
