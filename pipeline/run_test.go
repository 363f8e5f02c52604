package pipeline_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/gomap/gomap/pipeline"
)

func command(o pipeline.Options, words ...string) pipeline.Config {
	return pipeline.Config{Options: o, Command: words}
}

func run(t *testing.T, cfg pipeline.Config, in string) (string, error) {
	var out strings.Builder
	err := pipeline.Run(bounded(t), cfg, strings.NewReader(in), &out)
	return out.String(), err
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	wantSame(t, strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n"))
}

func TestResultsAndStderrMayShareAWriter(t *testing.T) {
	t.Parallel()
	const records = 100_000
	var both strings.Builder
	cfg := command(pipeline.Options{Workers: 2, Stderr: &both}, "sed", "w /dev/stderr")
	must(t, pipeline.Run(bounded(t), cfg, strings.NewReader(strings.Repeat("x\n", records)), &both))
	if got := strings.Count(both.String(), "x"); got != 2*records {
		t.Errorf("got %d lines, want %d", got, 2*records)
	}
}

func TestRunKeepsOrderInEachWay(t *testing.T) {
	t.Parallel()
	three := pipeline.Options{Workers: 3}
	for name, test := range map[string]struct {
		cfg     pipeline.Config
		records int
	}{
		"filter":       {command(three, "cat"), 200_000},
		"batches":      {command(pipeline.Options{Workers: 3, Batch: 7, RoundRobin: true}, "cat"), 100},
		"small memory": {command(pipeline.Options{Workers: 3, MaxMemory: 1 << 20}, "cat"), 500_000},
		"persistent":   {pipeline.Config{Options: three, Way: pipeline.Persistent, Command: []string{"cat"}}, 200_000},
		"each":         {pipeline.Config{Options: three, Way: pipeline.Each, Command: []string{"echo"}}, 30},
		"many":         {pipeline.Config{Options: three, Way: pipeline.Many, Command: []string{"printf", `%s\n`}}, 5000},
	} {
		t.Run(name, func(t *testing.T) {
			in := lines(numbers(test.records))
			out, err := run(t, test.cfg, in)
			must(t, err)
			wantText(t, out, in)
		})
	}
}

func TestRunPassesBytesFromAnyReader(t *testing.T) {
	t.Parallel()
	const in = "\xef\xbb\xbfa\r\n\n\x00\xff\nno newline"
	name := filepath.Join(t.TempDir(), "in")
	must(t, os.WriteFile(name, []byte(in), 0o666))
	file, err := os.Open(name)
	must(t, err)
	defer file.Close()
	for _, r := range []io.Reader{file, iotest.OneByteReader(strings.NewReader(in)), iotest.DataErrReader(strings.NewReader(in))} {
		var out strings.Builder
		must(t, pipeline.Run(bounded(t), command(pipeline.Options{}, "cat"), r, &out))
		wantText(t, out.String(), in)
	}
	if err := file.Close(); err != nil {
		t.Errorf("Run closed its caller's file: %v", err)
	}
}

func TestRunStopsAtTheFirstFailure(t *testing.T) {
	t.Parallel()
	cfg := command(pipeline.Options{Workers: 3, Batch: 10}, "awk", "$1 == 25 { exit 3 } 1")
	out, err := run(t, cfg, lines(numbers(100)))
	wantError(t, err, 3, "lines 21-30")
	wantText(t, out, lines(numbers(24)))
}

func TestRunKeepsGoing(t *testing.T) {
	t.Parallel()
	var failed []string
	cfg := command(pipeline.Options{Workers: 2, Batch: 4, KeepGoing: true}, "awk", "/bad/ { exit 3 } 1")
	cfg.Failed = func(e *pipeline.Error) { failed = append(failed, e.Where) }
	out, err := run(t, cfg, "a\nbad\nb\nc\nbad\nd\n")
	wantError(t, err, pipeline.StatusSomeFailed)
	wantText(t, out, "a\nb\nc\nd\n")
	wantSame(t, failed, []string{"stdin line 2", "stdin line 5"})
}

func TestRunReportsAReadError(t *testing.T) {
	t.Parallel()
	broken := errors.New("broken reader")
	in := io.MultiReader(strings.NewReader("a\nb\n"), iotest.ErrReader(broken))
	wantIs(t, pipeline.Run(bounded(t), command(pipeline.Options{}, "cat"), in, io.Discard), broken)
}

func TestRunReportsAWriteError(t *testing.T) {
	t.Parallel()
	broken := errors.New("broken writer")
	r, w := io.Pipe()
	r.CloseWithError(broken)
	wantIs(t, pipeline.Run(bounded(t), command(pipeline.Options{}, "cat"), strings.NewReader("a\n"), w), broken)
}

func TestRunNeedsNoReaderOrWriterForFiles(t *testing.T) {
	t.Parallel()
	cfg := command(pipeline.Options{}, "cat")
	cfg.Inputs, cfg.Output = []string{filepath.Join(t.TempDir(), "in")}, filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(cfg.Inputs[0], []byte("a\n"), 0o666))
	must(t, pipeline.Run(bounded(t), cfg, nil, nil))
	out, err := os.ReadFile(cfg.Output)
	must(t, err)
	wantText(t, string(out), "a\n")
}

func TestStartRefusesBeforeItReads(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		cfg    pipeline.Config
		status int
	}{
		"no command":       {pipeline.Config{}, pipeline.StatusError},
		"missing command":  {command(pipeline.Options{}, "no-such-command"), pipeline.StatusNotFound},
		"negative workers": {command(pipeline.Options{Workers: -1}, "cat"), pipeline.StatusError},
		"too many workers": {command(pipeline.Options{Workers: pipeline.MaxWorkers + 1}, "cat"), pipeline.StatusError},
		"no slot values":   {command(pipeline.Options{SlotEnv: map[string][]string{"A": {}}}, "cat"), pipeline.StatusError},
		"unknown way":      {pipeline.Config{Way: 99, Command: []string{"cat"}}, pipeline.StatusError},
	} {
		t.Run(name, func(t *testing.T) {
			in := strings.NewReader("a\n")
			_, err := pipeline.Start(bounded(t), test.cfg, in, io.Discard)
			wantError(t, err, test.status)
			if in.Len() == 0 {
				t.Error("the input was read")
			}
		})
	}
}

func TestEndingAJobLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		end  func(*pipeline.Job, context.CancelCauseFunc)
		want error
	}{
		"cancel": {func(_ *pipeline.Job, cancel context.CancelCauseFunc) { cancel(nil) }, context.Canceled},
		"signal": {func(_ *pipeline.Job, cancel context.CancelCauseFunc) { cancel(pipeline.Signal(syscall.SIGHUP)) }, pipeline.Signal(syscall.SIGHUP)},
		"kill":   {func(j *pipeline.Job, _ context.CancelCauseFunc) { j.Kill() }, pipeline.Signal(syscall.SIGKILL)},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(bounded(t))
			defer cancel(nil)
			var stderr transcript
			cfg := command(pipeline.Options{Workers: 2, Batch: 1, Stderr: &stderr}, "sh", "-c", "sleep 600 & echo $PPID $$ $! >&2; wait")
			job, err := pipeline.Start(ctx, cfg, strings.NewReader("a\nb\n"), io.Discard)
			must(t, err)
			eventually(t, "both commands run", func() bool { return len(stderr.pids()) == 6 })
			test.end(job, cancel)
			wantIs(t, job.Wait(), test.want)
			wantGone(t, stderr.pids()...)
		})
	}
}

func TestJobFollowsLiveInput(t *testing.T) {
	t.Parallel()
	in, feed := io.Pipe()
	defer feed.Close()
	var out transcript
	job, err := pipeline.Start(bounded(t), command(pipeline.Options{Workers: 2}, "cat"), in, &out)
	must(t, err)
	for _, line := range []string{"a\n", "b\n"} {
		_, err := io.WriteString(feed, line)
		must(t, err)
		eventually(t, "the result is out", func() bool { return strings.HasSuffix(out.String(), line) })
	}
	must(t, feed.Close())
	must(t, job.Wait())
	if s := job.Snapshot(); s.Records != 2 || s.BytesIn != 4 || s.BytesOut != 4 {
		t.Errorf("got %+v, want 2 records and 4 bytes each way", s)
	}
}

func TestRunClosesThePipesOfUnwantedResults(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	defer w.Close()
	descriptors := func() int {
		open, err := os.ReadDir("/dev/fd")
		must(t, err)
		return len(open)
	}
	before := descriptors()

	// The first batch fails only when the second has a large result waiting behind it.
	printed := filepath.Join(t.TempDir(), "printed")
	script := `read n; if [ $n = 2 ]; then head -c 8000000 /dev/zero; : > "$0"; else until [ -e "$0" ]; do sleep 0.01; done; exit 3; fi`
	err = pipeline.Run(bounded(t), command(pipeline.Options{Workers: 2, Batch: 1}, "sh", "-c", script, printed), strings.NewReader("1\n2\n"), w)
	wantError(t, err, 3)
	eventually(t, "the closing of all descriptors", func() bool { return descriptors() <= before })
}
