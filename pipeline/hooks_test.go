package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/pipeline"
)

func registryOf(all ...*hooks.Hook) *hooks.Registry {
	var r hooks.Registry
	for _, h := range all {
		r.Add(h)
	}
	return &r
}

// announce returns a hook body that prints "SLOT NAME RUNNER WORKER EXIT", where
// RUNNER is the pid of the process that it runs in.
func announce(name string) hooks.Func {
	return func(_ context.Context, e *hooks.Event) error {
		_, err := fmt.Fprintln(e.Output, e.Slot, name, os.Getpid(), e.PID, e.Exit)
		return err
	}
}

var (
	announceInit = hooks.InWorker("announce", announce("init"))
	setInWorker  = hooks.InWorker("set", func(_ context.Context, e *hooks.Event) error {
		e.Setenv("TRAIL", os.Getenv("TRAIL")+" go-init")
		return nil
	})
)

func announcers() *hooks.Registry {
	return registryOf(
		hooks.New(hooks.AfterExit, "exit", announce("exit")),
		announceInit,
		hooks.New(hooks.AfterSpawn, "after", announce("after")),
		hooks.New(hooks.BeforeSpawn, "before", announce("before")),
		announceInit,
	)
}

// life returns what the announcers print for one worker. Its own line takes
// another road than the coordinator's, but is in before its exit is.
func life(slot int, pid string, exit int) string {
	return fmt.Sprintf("%[1]d before %[2]d 0 0\n%[1]d after %[2]d %[3]s 0\n%[1]d init %[3]s %[3]s 0\n%[1]d exit %[2]d %[3]s %[4]d\n",
		slot, os.Getpid(), pid, exit)
}

func TestEachSpawnHookRunsOncePerWorkerInItsProcess(t *testing.T) {
	t.Parallel()
	var stderr transcript
	o := pipeline.Options{Workers: 3, Batch: 1, RoundRobin: true, Hooks: announcers(), Stderr: &stderr}
	pids, err := mapOrders(t, o, "pid", "pid", "pid")
	must(t, err)
	got := slices.Collect(strings.Lines(stderr.String()))
	slices.SortStableFunc(got, func(a, b string) int { return strings.Compare(a[:1], b[:1]) })
	wantText(t, strings.Join(got, ""), life(1, pids[0], 0)+life(2, pids[1], 0)+life(3, pids[2], 0))
}

func TestReplacementKeepsItsSlotAndRunsTheHooksAgain(t *testing.T) {
	t.Parallel()
	var stderr transcript
	o := poolOf(1)
	o.Hooks, o.Stderr = announcers(), &stderr
	pool := startPool(t, obey, o)
	first := results(t, pool.Submit("pid"))[0]
	_, err := pool.Submit("exit 3").Wait(bounded(t))
	wantError(t, err, pipeline.StatusError)
	second := results(t, pool.Submit("pid"))[0]
	must(t, pool.Stop())
	wantText(t, stderr.String(), life(1, first, 3)+life(1, second, 0))
}

func TestNoRecordIsDealtUntilAllAreReady(t *testing.T) {
	t.Parallel()
	var stderr transcript
	cfg := command(pipeline.Options{Workers: 3, Stderr: &stderr, Hooks: registryOf(
		hooks.Shell(hooks.WorkerInit, `sleep 0.$((GOMAP_SLOT - 1)); echo ready`),
		hooks.Shell(hooks.BeforeBatch, "echo batch"),
	)}, "cat")
	out, err := run(t, cfg, "a\n")
	must(t, err)
	wantText(t, out, "a\n")
	got := strings.Fields(stderr.String())
	wantSame(t, got, []string{"ready", "ready", "ready", "batch"})
}

func TestHooksBuildTheEnvironmentInOrder(t *testing.T) {
	t.Parallel()
	extend := func(p hooks.Phase) *hooks.Hook {
		return hooks.Shell(p, `echo "TRAIL=$TRAIL `+p.String()+`" >> "$GOMAP_ENV"`)
	}
	var batches atomic.Int64
	o := pipeline.Options{Batch: 1, SlotEnv: map[string][]string{"TRAIL": {"slot"}}, Hooks: registryOf(
		extend(hooks.WorkerInit), setInWorker, extend(hooks.BeforeSpawn),
		hooks.New(hooks.BeforeBatch, "count", func(_ context.Context, e *hooks.Event) error {
			e.Setenv("BATCH", fmt.Sprint(batches.Add(1)))
			return nil
		}),
	)}
	got, err := mapOrders(t, o, "env BATCH", "env BATCH", "env TRAIL")
	must(t, err)
	wantSame(t, got, []string{"1", "2", "slot before-spawn worker-init go-init"})
}

func TestFailingHookStopsTheRun(t *testing.T) {
	t.Parallel()
	for _, phase := range []hooks.Phase{hooks.BeforeSpawn, hooks.AfterSpawn, hooks.WorkerInit, hooks.BeforeBatch} {
		t.Run(phase.String(), func(t *testing.T) {
			var stderr transcript
			r := registryOf(hooks.Shell(phase, "sleep 600 & echo $! $GOMAP_PID"), hooks.Shell(phase, "exit 7"))
			out, err := run(t, command(pipeline.Options{Workers: 3, Retries: 1, Hooks: r, Stderr: &stderr}, "cat"), "a\n")
			wantError(t, err, pipeline.StatusError, phase.String()+" hook 'exit 7' exited 7")
			wantText(t, out, "")
			wantGone(t, stderr.pids()...)
		})
	}
}

func TestErrorOfAGoHookCanBeUnwrapped(t *testing.T) {
	t.Parallel()
	refused := errors.New("refused")
	for _, phase := range []hooks.Phase{hooks.BeforeSpawn, hooks.AfterSpawn, hooks.BeforeBatch, hooks.AfterExit} {
		r := registryOf(hooks.New(phase, "refuse", func(context.Context, *hooks.Event) error { return refused }))
		_, err := mapOrders(t, pipeline.Options{Workers: 1, Hooks: r}, "a")
		wantIs(t, err, refused)
	}
}

func TestInitTimeoutBoundsTheSpawnHooks(t *testing.T) {
	t.Parallel()
	for _, phase := range []hooks.Phase{hooks.BeforeSpawn, hooks.AfterSpawn, hooks.WorkerInit} {
		t.Run(phase.String(), func(t *testing.T) {
			t.Parallel()
			var stderr transcript
			r := registryOf(hooks.Shell(phase, "echo $$ $GOMAP_PID; exec sleep 600"))
			out, err := run(t, command(pipeline.Options{Workers: 3, InitTimeout: time.Second, Hooks: r, Stderr: &stderr}, "cat"), "a\n")
			wantError(t, err, pipeline.StatusTimeout, "not ready")
			wantText(t, out, "")
			wantGone(t, stderr.pids()...)
		})
	}
}

// A tally counts the workers that have started and ended.
type tally struct{ spawned, exited *atomic.Int64 }

func newTally() *tally { return &tally{new(atomic.Int64), new(atomic.Int64)} }

func (c *tally) AfterSpawn(context.Context, *hooks.Event) error {
	c.spawned.Add(1)
	return nil
}

func (c *tally) AfterExit(ctx context.Context, _ *hooks.Event) error {
	if ctx.Err() == nil {
		c.exited.Add(1)
	}
	return nil
}

func (c tally) want(t *testing.T, n int64) {
	t.Helper()
	if spawned, exited := c.spawned.Load(), c.exited.Load(); spawned != n || exited != n {
		t.Errorf("hooks saw %d spawns and %d exits, want %d of each", spawned, exited, n)
	}
}

func TestAfterExitRunsHoweverTheRunEnds(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"fail", "cancel", "break"} {
		t.Run(ending, func(t *testing.T) {
			var r hooks.Registry
			c := newTally()
			_, err := r.AddMethods(c)
			must(t, err)
			ctx, cancel := context.WithCancel(bounded(t))
			defer cancel()
			for result, err := range pipeline.Map(ctx, obey, endless(ending), pipeline.Options{Workers: 3, Hooks: &r}) {
				if err != nil || result == "break" {
					break
				}
				cancel()
			}
			c.want(t, 3)
		})
	}
}

func TestWeakHooksLastAsLongAsTheirOwner(t *testing.T) {
	t.Parallel()
	var r hooks.Registry
	owner := newTally()
	counts, watch := *owner, weak.Make(owner)
	_, err := hooks.AddWeak(&r, owner)
	must(t, err)
	o := pipeline.Options{Workers: 2, Hooks: &r}

	runtime.GC()
	_, err = mapOrders(t, o, "a")
	must(t, err)
	counts.want(t, 2)
	runtime.KeepAlive(owner)

	eventually(t, "the owner is collected", func() bool { runtime.GC(); return watch.Value() == nil })
	_, err = mapOrders(t, o, "a")
	must(t, err)
	counts.want(t, 2)
}

func TestRunsCanShareARegistry(t *testing.T) {
	t.Parallel()
	var stderr transcript
	o := poolOf(1)
	o.Hooks, o.Stderr = registryOf(hooks.Shell(hooks.BeforeSpawn, "sleep 600 & echo $!")), &stderr
	pool := startPool(t, obey, o)
	eventually(t, "the pool's helper runs", func() bool { return len(stderr.pids()) == 1 })
	_, err := mapOrders(t, o.Options, "a")
	must(t, err)
	if !running(stderr.pids()[0]) {
		t.Error("the end of one run killed what a hook had started for another")
	}
	must(t, pool.Stop())
	wantGone(t, stderr.pids()...)
}
