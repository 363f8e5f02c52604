package sizing

import (
	"testing"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"

	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// A filter is one whose times are known exactly.
type filter struct {
	firstRead, startup, cost time.Duration
}

func (m filter) took(records int64) time.Duration { return m.startup + time.Duration(records)*m.cost }

// settle opens a Model as the scheduler would, runs so many batches, and returns the
// size of the next.
func (m filter) settle(s *Model, batches int) int64 {
	const window = 2 * time.Millisecond
	through := int64(max(window-(m.startup-m.firstRead), 0) / m.cost)
	s.Opened(m.firstRead, Sample{through, window})
	for range batches {
		size := s.Size()
		s.Observe(Sample{size, m.took(size)})
	}
	return s.Size()
}

func TestBatchesHideTheStartUp(t *testing.T) {
	for name, m := range map[string]filter{
		"quick to start, quick records": {time.Millisecond, time.Millisecond, 100 * time.Nanosecond},
		"slow to start":                 {time.Second, time.Second, 5 * time.Microsecond},
		"reads first and loads later":   {time.Millisecond, time.Second, 5 * time.Microsecond},
		"slow to start, slow records":   {time.Second, time.Second, 50 * time.Millisecond},
	} {
		took := m.took(m.settle(&Model{}, 6))
		if ratio := float64(took) / float64(m.startup); ratio < tuning.StartupRatio/2 || ratio > 2*tuning.StartupRatio {
			t.Errorf("%s: a batch takes %.1f start-ups, want about %d", name, ratio, tuning.StartupRatio)
		}
	}
}

func TestSlowRecordsGoOneAtATime(t *testing.T) {
	m := filter{time.Millisecond, time.Millisecond, time.Second}
	if size := m.settle(&Model{}, 4); size != 1 {
		t.Errorf("a filter gets %d, want 1", size)
	}
	s := Model{Target: 5 * time.Millisecond}
	s.Observe(Sample{1, time.Second})
	if size := s.Size(); size != 1 {
		t.Errorf("a persistent command gets %d, want 1", size)
	}
}

func TestBatchesStayWellUnderTheTimeout(t *testing.T) {
	m := filter{100 * time.Millisecond, 100 * time.Millisecond, 30 * time.Millisecond}
	for batches := range 8 {
		if took := m.took(m.settle(&Model{Timeout: time.Second}, batches)); took > time.Second/2 {
			t.Errorf("batch %d takes %v of a limit of 1s", batches+1, took)
		}
	}
}

func TestTheEndIsSharedOut(t *testing.T) {
	costly, cheap := &Model{}, &Model{}
	costly.Opened(time.Second, Sample{1000, time.Millisecond})
	cheap.Opened(time.Millisecond, Sample{1000, time.Millisecond})
	for _, c := range []struct {
		name                        string
		s                           *Model
		remaining, busy, wantedSize int64
	}{
		{"a costly start gets one round", costly, 1_000_000, 0, 500_000},
		{"the second worker gets the other half", costly, 500_000, 500_000, 500_000},
		{"a cheap start leaves some for later", cheap, 150_000, 0, 50_000},
	} {
		if got := c.s.share(quota.Unlimited>>32, c.remaining, c.busy, 2); got != c.wantedSize {
			t.Errorf("%s: got %d, want %d", c.name, got, c.wantedSize)
		}
	}
}
