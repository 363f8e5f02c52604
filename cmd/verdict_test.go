package cmd

import (
	"strings"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline"
)

func TestVerdict(t *testing.T) {
	type snap = pipeline.Snapshot
	const s = time.Second
	var (
		even   = snap{Workers: 2, Batches: 10, Starts: 10, Busy: 10 * s, Slowest: s}
		uneven = snap{Workers: 2, Batches: 2, Starts: 2, Busy: 6 * s, Slowest: 5 * s}
		brief  = snap{Workers: 2, Batches: 500, Starts: 5000, Busy: 10 * s, Slowest: s / 10}
		single = snap{Workers: 2, Batches: 1, Starts: 1, Busy: 5 * s, Slowest: 5 * s}
		few    = snap{Workers: 8, Batches: 3, Starts: 3, Busy: 15 * s, Slowest: 5 * s}
	)
	for _, tt := range []struct {
		flags  string
		last   snap
		spent  workerTime
		load   float64
		want   bottleneck
		advice string
	}{
		{"", even, workerTime{working: 1, noInput: 9}, 0, theInput, "--input"},
		{"", even, workerTime{working: 1, noReader: 9}, 0, theReader, "write a file with --output"},
		{"-o f", even, workerTime{working: 1, noReader: 9}, 0, theReader, "faster disk"},
		{"", even, workerTime{working: 8, starting: 1, behind: 1}, 1, theCommand, "--ssh"},
		{"", even, workerTime{working: 10}, 0.1, theCommand, "--workers 4"},
		{"-j1", snap{Workers: 1}, workerTime{working: 10}, 0.5, theCommand, "--workers 2"},
		{"", even, workerTime{working: 4, starting: 6}, 1, startUp, "-p starts"},
		{"", uneven, workerTime{working: 4, starting: 6}, 1, startUp, "more input"},
		{"-n 1", even, workerTime{working: 4, starting: 6}, 1, startUp, "leave out --batch"},
		{"-p --recycle 9", even, workerTime{working: 4, starting: 6}, 1, startUp, "--recycle"},
		{"-p", even, workerTime{working: 4, starting: 6}, 1, startUp, "more input"},
		{"-x", brief, workerTime{working: 10}, 1, startUp, "-X"},
		{"-x", brief, workerTime{working: 2, noInput: 8}, 0, theInput, "--input"},
		{"-x", even, workerTime{working: 10}, 1, theCommand, "--ssh"},
		{"", uneven, workerTime{working: 6, behind: 4}, 0, slowRecord, "--timeout"},
		{"", single, workerTime{working: 5, behind: 5}, 0, theCommand, "one batch"},
		{"-x", few, workerTime{working: 15, behind: 25}, 0, theCommand, "too few"},
		{"--rate 1/s", even, workerTime{working: 1, throttled: 9}, 0, throttling, "raise --rate"},
	} {
		run := stats{Snapshot: tt.last, cfg: mustParse(t, tt.flags+" cat").Config, spent: tt.spent, elapsed: 5 * s, cpus: 2, cpuLoad: tt.load}
		if got := run.bottleneck(); got != tt.want || !strings.Contains(run.advice(got), tt.advice) {
			t.Errorf("%q with %v: got %s (%s), want %s (%s)", tt.flags, tt.spent, got, run.advice(got), tt.want, tt.advice)
		}
	}
}

func TestStatsLines(t *testing.T) {
	run := stats{elapsed: 2 * time.Second, Snapshot: pipeline.Snapshot{
		Records: 1_000_000, BytesIn: 130 << 20, BytesOut: 1536, Batches: 12, Starts: 13, Retries: 1, Workers: 4,
		Nodes: []pipeline.NodeCount{{Name: "a", Workers: 2, Batches: 11, BytesIn: 129 << 20}, {Name: "b", Workers: 2, Batches: 1, BytesIn: 1 << 20, Lost: true}},
	}}
	run.spent.add(pipeline.Snapshot{Starting: 4}, time.Second/2)
	run.spent.add(pipeline.Snapshot{Working: 4}, 3*time.Second/2)
	want := `1,000,000 records in 2.0s (500k/s); 130 MiB in, 1.5 KiB out
12 batches, 13 starts, 1 retry, 0 failures
4 workers: 75% busy, 25% starting
node a: 2 workers, 11 batches, 129 MiB in
node b: 2 workers, 1 batch, 1.0 MiB in; lost
held back by the command
the workers were busy: add nodes, or raise --workers if the command mostly waits`
	if got := strings.Join(run.lines(), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	run.spent = workerTime{}
	if got := run.verdict()[0]; !strings.Contains(got, "too short") {
		t.Errorf("with no samples the verdict is %q", got)
	}
}
