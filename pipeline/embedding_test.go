package pipeline_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/pipeline"
)

func TestANoticeMayAskForASnapshot(t *testing.T) {
	for name, cfg := range map[string]pipeline.Config{
		"from the plan":      {Command: []string{"sort"}},
		"from the scheduler": {Command: []string{"sh", "-c", `read n; [ $n = 1 ] && exec sleep 600; exit 3`}, Options: pipeline.Options{Workers: 2, Batch: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			jobs, answered := make(chan *pipeline.Job, 1), false
			cfg.Notice = func(string) {
				(<-jobs).Snapshot()
				answered = true
				cancel()
			}
			job, err := pipeline.Start(ctx, cfg, strings.NewReader("1\n2\n"), io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			jobs <- job
			if err := job.Wait(); !answered || !errors.Is(err, context.Canceled) {
				t.Errorf("answered: %t, and it ended with %v", answered, err)
			}
		})
	}
}

func TestErrorsNameFieldsAndKeepACommandsName(t *testing.T) {
	err := pipeline.Run(t.Context(), pipeline.Config{Command: []string{"cat"}, Resume: true}, nil, nil)
	if want := "Resume needs Output"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	odd := t.TempDir() + "/a: b"
	if err := os.Symlink("/bin/false", odd); err != nil {
		t.Fatal(err)
	}
	err = pipeline.Run(t.Context(), pipeline.Config{Command: []string{odd}}, strings.NewReader("x\n"), nil)
	if want := "'" + odd + "' exited 1 on stdin line 1"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestMapKeepsGoingHoweverManyRecordsFailFirst(t *testing.T) {
	var (
		failures int
		results  []string
	)
	orders := append(repeated("fail", 60), "last")
	for result, err := range pipeline.Map(t.Context(), obey, from(orders...), pipeline.Options{KeepGoing: true}) {
		if err != nil {
			failures++
		} else {
			results = append(results, result)
		}
	}
	if failures != 60 || !slices.Equal(results, []string{"last"}) {
		t.Errorf("got %d failures and %q", failures, results)
	}
}

// fading workers exit soon after they are ready.
var fading = pipeline.RegisterWorker("fading", func() (pipeline.Worker[string, string], error) {
	time.AfterFunc(300*time.Millisecond, func() { os.Exit(3) })
	return pipeline.Worker[string, string]{}, nil
})

func TestPoolGivesUpOnWorkersThatKeepDying(t *testing.T) {
	var exits atomic.Int32
	o := poolOf(1)
	o.Hooks = registryOf(hooks.New(hooks.AfterExit, "count", func(context.Context, *hooks.Event) error {
		exits.Add(1)
		return nil
	}))
	pool := pipeline.NewPool(fading, o)
	must(t, pool.Start(bounded(t)))
	eventually(t, "six workers have exited", func() bool { return exits.Load() == 6 })
	wantError(t, pool.Stop(), pipeline.StatusError, "worker 1 exited 3")
}
