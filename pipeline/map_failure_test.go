package pipeline_test

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline"
)

// numbersWith returns "1" to "n", with an order in place of some of them.
func numbersWith(n int, order string, at ...int) []string {
	all := numbers(n)
	for _, number := range at {
		all[number-1] = order
	}
	return all
}

// wantPosition checks that err is about exactly the record with that number.
func wantPosition(t *testing.T, err error, number int64) {
	t.Helper()
	if failure, ok := errors.AsType[*pipeline.Error](err); !ok || failure.Record != number-1 || failure.Records != 1 {
		t.Errorf("got %#v, want an *Error about record %d alone", failure, number)
	}
}

func TestFunctionFailureComesAfterEarlierResults(t *testing.T) {
	t.Parallel()
	for order, phrase := range map[string]string{"fail": "obey failed", "panic": "obeyOrder("} {
		t.Run(order, func(t *testing.T) {
			got, err := mapOrders(t, pipeline.Options{Workers: 3}, numbersWith(5000, order, 3210, 4000)...)
			wantSame(t, got, numbers(3209))
			wantError(t, err, 1, "as ordered", "record 3210", phrase)
			wantPosition(t, err, 3210)
		})
	}
}

func TestDeadWorkerIsNeverAFinishedOne(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"exit 0", "exit 3", "goexit", "die"} {
		t.Run(order, func(t *testing.T) {
			got, err := mapOrders(t, pipeline.Options{Workers: 2, Batch: 10}, numbersWith(100, order, 25)...)
			wantSame(t, got, numbers(20))
			wantError(t, err, pipeline.StatusError, "records 21-30")
		})
	}
}

func TestRetriesGiveEachResultOnce(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"fail", "panic", "exit 0", "die"} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			first := filepath.Join(t.TempDir(), "first")
			in := numbersWith(3000, "once "+first+" "+order, 1234)
			got, err := mapOrders(t, pipeline.Options{Workers: 2, Retries: 1}, in...)
			must(t, err)
			wantSame(t, got, in)
			if !exists(first) {
				t.Error("the first try did not fail")
			}
		})
	}
}

func TestRetriesRunOut(t *testing.T) {
	t.Parallel()
	got, err := mapOrders(t, pipeline.Options{Retries: 2}, "a", "fail", "b")
	wantSame(t, got, []string{"a"})
	wantPosition(t, err, 2)
}

func TestKeepGoingYieldsEachErrorInItsPlace(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"fail", "panic", "die"} {
		t.Run(order, func(t *testing.T) {
			t.Parallel()
			in := numbersWith(300, order, 1, 150, 151, 300)
			var got []string
			for result, err := range pipeline.Map(bounded(t), obey, from(in...), pipeline.Options{Workers: 2, KeepGoing: true}) {
				if err != nil {
					wantPosition(t, err, int64(len(got)+1))
					result = order
				}
				got = append(got, result)
			}
			wantSame(t, got, in)
		})
	}
}

func TestMaxFailuresEndsMap(t *testing.T) {
	t.Parallel()
	got, err := mapOrders(t, pipeline.Options{MaxFailures: 2}, "a", "fail", "b", "fail", "c")
	wantSame(t, got, []string{"a", "b"})
	wantError(t, err, 1, "record 2", "record 4")
}

// limit is a Timeout that a healthy record meets even on a loaded machine.
const limit = 2 * time.Second

func TestTimeoutFindsTheRecord(t *testing.T) {
	t.Parallel()
	held := filepath.Join(t.TempDir(), "held")
	got, err := mapOrders(t, pipeline.Options{Workers: 2, Batch: 1, Timeout: limit}, "a", "once "+held+" hang", "b")
	wantSame(t, got, []string{"a"})
	wantError(t, err, pipeline.StatusTimeout)
	wantPosition(t, err, 2)
	wantGone(t, awaitOnce(t, held))
}

func TestTimeoutSparesTheRestOfItsBatch(t *testing.T) {
	t.Parallel()
	got, err := mapOrders(t, pipeline.Options{Workers: 2, Batch: 3, Timeout: limit, KeepGoing: true}, numbersWith(6, "hang", 5)...)
	wantSame(t, got, slices.Delete(numbers(6), 4, 5))
	wantError(t, err, pipeline.StatusTimeout)
	wantPosition(t, err, 5)
}

var miscount = pipeline.RegisterWorker("miscount", func() (pipeline.Worker[int, int], error) {
	return pipeline.Worker[int, int]{Process: func(batch []int) ([]int, error) { return batch[1:], nil }}, nil
})

func TestTooFewResultsAreAFailure(t *testing.T) {
	t.Parallel()
	got, err := collect(pipeline.Map(bounded(t), miscount, from(1, 2, 3), pipeline.Options{Batch: 3, Stderr: io.Discard}))
	wantSame(t, got, nil)
	wantError(t, err, 1, "2 results for 3 records")
}
