package cmd

import (
	"slices"
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline"
)

func TestProgressText(t *testing.T) {
	file := progress{fraction: 0.42, records: 1_234_567, rate: 310_000, elapsed: 4 * time.Second, left: 75 * time.Second}
	failing := file
	failing.failures = 3
	jobs := progress{fraction: 0.25, records: 300, total: 1200, rate: 5, left: 3 * time.Minute}
	pipe := progress{fraction: -1, records: 12, rate: 0.1, elapsed: 2 * time.Minute}
	for _, tt := range []struct{ got, want string }{
		{file.bar(79), " 42% [=====>.........] 1.2M records, 310k/s, 1m15s left"},
		{file.bar(39), " 42% [=>.....] 310k/s, 1m15s left"},
		{failing.bar(39), " 42% [=>.....] 3 failed, 1m15s left"},
		{file.bar(19), " 42% 1m15s left"},
		{progress{}.bar(39), "  0% [.......] 0 records, 0/s, 0s"},
		{pipe.bar(39), "12 records, 6/min, 2m00s"},
		{pipe.bar(19), "12 records, 2m00s"},
		{failing.line(), "42%, 1.2M records, 310k/s, 3 failed, 1m15s left"},
		{jobs.bar(79), " 25% [==>............] 300 of 1,200, 5/s, 3m00s left"},
		{jobs.bar(39), " 25% [>......] 300 of 1,200, 3m00s left"},
		{pipe.line(), "12 records, 6/min, 2m00s"},
	} {
		if tt.got != tt.want {
			t.Errorf("got %q, want %q", tt.got, tt.want)
		}
	}
}

func TestBarNeverWraps(t *testing.T) {
	for _, fraction := range []float64{-1, 0, 0.001, 0.5, 0.999, 1} {
		p := progress{fraction: fraction, records: 999e9, failures: 999e3, rate: 999e6, left: 999 * time.Hour}
		for width := range 250 {
			if bar := p.bar(width); len(bar) > width {
				t.Fatalf("%q is wider than %d", bar, width)
			}
		}
	}
}

func TestTimeLeft(t *testing.T) {
	began := time.Unix(0, 0)
	fresh, resumed := newMeter(began, false, false), newMeter(began, true, false)
	for i, step := range []struct {
		meter           *meter
		at, bytes, left int64
		fraction        float64
	}{
		{fresh, 1, 0, 0, 0},
		{fresh, 10, 100, 30, 0.25},
		{fresh, 11, 110, 0, -1},
		{resumed, 1, 0, 0, 0},
		{resumed, 2, 0, 0, 0.5}, // an earlier run's work is not speed
		{resumed, 3, 100, 0, 0.625},
		{resumed, 13, 200, 20, 0.75},
	} {
		p := step.meter.read(pipeline.Snapshot{Fraction: step.fraction, BytesIn: step.bytes}, time.Unix(step.at, 0))
		if want := time.Duration(step.left) * time.Second; p.left != want {
			t.Errorf("step %d: %v left, want %v", i, p.left, want)
		}
	}
}

func TestProgressStyle(t *testing.T) {
	terminal := surroundings{canDraw: true}
	for _, tt := range []struct {
		where surroundings
		line  string
		want  progressStyle
	}{
		{terminal, "cat", asBar},
		{terminal, "-q cat", unseen},
		{terminal, "-q --progress cat", asBar},
		{surroundings{}, "cat", unseen},
		{surroundings{}, "--progress cat", asLines},
		{surroundings{canDraw: true, typing: true}, "cat", unseen},
		{surroundings{canDraw: true, resultsShown: true}, "cat", asBar},
		{surroundings{canDraw: true, typing: true}, "--progress cat", asLines},
	} {
		if got := tt.where.progressStyle(mustParse(t, tt.line)); got != tt.want {
			t.Errorf("gomap %s in %+v: got style %d, want %d", tt.line, tt.where, got, tt.want)
		}
	}
}

func TestHoldingLines(t *testing.T) {
	got := holdingLines([]pipeline.Holding{
		{Slot: 2, PID: 41, Node: "b"},
		{Slot: 1, PID: 40, Where: "in lines 1-9", For: 2500 * time.Millisecond},
	})
	if want := []string{"slot 1 (pid 40) has held in lines 1-9 for 2.5s", "slot 2 (pid 41) on b is idle"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
