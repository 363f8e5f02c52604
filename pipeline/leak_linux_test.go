package pipeline_test

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/pipeline"
)

// It is not parallel, since it counts what the whole process holds.
func TestManyRunsLeakNothing(t *testing.T) {
	everyEnding(t)                                   // the runtime opens a few descriptors for good
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leak
	goroutines, descriptors, mapped := goleak.IgnoreCurrent(), openDescriptors(t), mappedKiB(t)
	for range 3 {
		everyEnding(t)
	}
	goleak.VerifyNone(t, goroutines)
	eventually(t, "every descriptor is closed", func() bool { return openDescriptors(t) <= descriptors })
	if leaked := mappedKiB(t) - mapped; leaked > 0 {
		t.Errorf("%d KiB are still mapped", leaked)
	}
	if err := unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil); !errors.Is(err, unix.ECHILD) {
		t.Errorf("a child is left: waitid gave %v", err)
	}
}

func everyEnding(t *testing.T) {
	o := pipeline.Options{Workers: 2, Hooks: registryOf(hooks.Shell(hooks.AfterExit, "true"))}
	big := repeated(strings.Repeat("x", 999), 1000)

	_, err := run(t, command(o, "cat"), lines(big))
	must(t, err)
	_, err = run(t, command(o, "false"), lines(big))
	wantError(t, err, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job, err := pipeline.Start(ctx, command(o, "sleep", "600"), strings.NewReader(lines(big)), io.Discard)
	must(t, err)
	eventually(t, "the job holds records", func() bool { return job.Snapshot().Working > 0 })
	cancel()
	wantIs(t, job.Wait(), context.Canceled)

	_, err = mapOrders(t, o, big...)
	must(t, err)
	_, err = mapOrders(t, o, append([]string{"die"}, big...)...)
	wantError(t, err, pipeline.StatusError)
	for _, err := range pipeline.Map(bounded(t), obey, endless(big[0]), o) {
		must(t, err)
		break
	}

	pool := startPool(t, obey, pipeline.PoolOptions{Options: o})
	results(t, pool.Submit(big...))
	pool.Submit(big...)
	must(t, pool.Stop())
}

func openDescriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	return len(entries)
}

// mappedKiB is the memory that the engine holds outside Go's heap. It is told
// from the rest by asking for huge pages.
func mappedKiB(t *testing.T) (total int) {
	smaps, err := os.ReadFile("/proc/self/smaps")
	must(t, err)
	var size int
	for line := range strings.Lines(string(smaps)) {
		switch fields := strings.Fields(line); {
		case fields[0] == "Size:":
			size = atoi(fields[1])
		case fields[0] == "VmFlags:" && slices.Contains(fields, "hg"):
			total += size
		}
	}
	return total
}
