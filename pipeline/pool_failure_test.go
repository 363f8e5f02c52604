package pipeline_test

import (
	"context"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline"
)

// initPool returns a pool of two, whose second worker obeys order in its init.
func initPool(order string, timeout time.Duration) *pipeline.Pool[string, string] {
	o := poolOf(2)
	o.SlotEnv, o.InitTimeout = map[string][]string{"CENSUS_INIT": {"nothing", order}}, timeout
	return pipeline.NewPool(census, o)
}

func TestInitFailureFailsStart(t *testing.T) {
	t.Parallel()
	for order, phrase := range map[string]string{"fail": "init of census failed: as ordered", "panic": "newCensus(", "exit 3": "exited 3"} {
		t.Run(order, func(t *testing.T) {
			pool := initPool(order, 0)
			wantError(t, pool.Start(bounded(t)), pipeline.StatusError, phrase)
			_, err := pool.Submit("a").Wait(bounded(t))
			wantError(t, err, pipeline.StatusError, phrase)
		})
	}
}

func TestInitTimeoutBoundsStart(t *testing.T) {
	t.Parallel()
	wantError(t, initPool("hang", 200*time.Millisecond).Start(bounded(t)), pipeline.StatusTimeout, "not ready")
}

func TestStartCanBeInterrupted(t *testing.T) {
	t.Parallel()
	for byStop, want := range map[bool]error{false: context.Canceled, true: pipeline.ErrStopped} {
		held := filepath.Join(t.TempDir(), "held")
		pool, started := initPool("once "+held+" hang", 0), make(chan error)
		ctx, cancel := context.WithCancel(bounded(t))
		defer cancel()
		go func() { started <- pool.Start(ctx) }()
		pid := awaitOnce(t, held)
		if byStop {
			must(t, pool.Stop())
		} else {
			cancel()
		}
		wantIs(t, <-started, want)
		wantGone(t, pid)
	}
}

func TestKilledWorkerFailsItsBatchAndIsReplaced(t *testing.T) {
	t.Parallel()
	pool, held := startPool(t, obey, poolOf(1)), filepath.Join(t.TempDir(), "held")
	release := occupy(t, pool)
	batch := []*pipeline.Handle[string]{pool.Submit("a", "b"), pool.Submit("once " + held + " hang"), pool.Submit("c")}
	release()
	victim := awaitOnce(t, held)
	queued := pool.Submit("pid")
	must(t, syscall.Kill(victim, syscall.SIGKILL))

	for _, h := range batch {
		got, err := h.Wait(bounded(t))
		wantSame(t, got, nil)
		wantError(t, err, pipeline.StatusError, "worker 1")
	}
	if pid := atoi(results(t, queued)[0]); pid == victim {
		t.Errorf("the dead worker %d answered", pid)
	}
}

func TestPoolOutlivesAnyNumberOfFailures(t *testing.T) {
	t.Parallel()
	for _, keepGoing := range []bool{false, true} {
		o := poolOf(1)
		o.KeepGoing = keepGoing
		pool := startPool(t, obey, o)
		for _, order := range append(repeated("die", 4), repeated("fail", 200)...) {
			_, err := pool.Submit(order).Wait(bounded(t))
			wantPosition(t, err, 1)
		}
		wantSame(t, results(t, pool.Submit("a")), []string{"a"})
	}
}

func TestFailureReachesOnlyItsCaller(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		f         *pipeline.Func[string, string]
		order     string
		keepGoing bool
	}{
		"error":           {obey, "fail", false},
		"panic":           {obey, "panic", false},
		"narrowed error":  {census, "fail", true},
		"narrowed death":  {obey, "die", true},
		"narrowed hanger": {obey, "hang", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := poolOf(1)
			if o.KeepGoing = test.keepGoing; test.order == "hang" {
				o.Timeout = limit
			}
			pool := startPool(t, test.f, o)
			release := occupy(t, pool)
			before, guilty, after := pool.Submit("a"), pool.Submit("b", test.order), pool.Submit("c")
			release()
			_, err := guilty.Wait(bounded(t))
			wantPosition(t, err, 2)
			wantSame(t, []string{results(t, before)[0][:1], results(t, after)[0][:1]}, []string{"a", "c"})
		})
	}
}

func TestPoolRetries(t *testing.T) {
	t.Parallel()
	o := poolOf(2)
	o.Retries = 1
	pool := startPool(t, obey, o)
	for _, order := range []string{"fail", "die"} {
		in := numbersWith(2000, "once "+filepath.Join(t.TempDir(), "first")+" "+order, 1500)
		wantSame(t, results(t, pool.Submit(in...)), in)
	}
}

func TestStopFailsWhatIsWaiting(t *testing.T) {
	t.Parallel()
	pool, held := startPool(t, obey, poolOf(1)), filepath.Join(t.TempDir(), "held")
	done := pool.Submit("done")
	results(t, done)
	running := pool.Submit("once " + held + " hang")
	pid := awaitOnce(t, held)
	queued := pool.Submit("queued")
	must(t, pool.Stop())

	wantGone(t, pid)
	wantSame(t, results(t, done), []string{"done"})
	for _, h := range []*pipeline.Handle[string]{running, queued} {
		_, err := h.Wait(bounded(t))
		wantIs(t, err, pipeline.ErrStopped)
	}
}
