package timings

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	got, err := parse(strings.NewReader(`{"event":"spawn","slot":1}
{"event":"job","record":"a","seconds":5}
{"event":"job","record":"a","seconds":0.1,"status":1}
{"event":"job","record":"b\t\ufffd\ufffd","seconds":1}
{"event":"job","record":"c","sec`))
	if err != nil {
		t.Fatal(err)
	}
	for record, want := range map[string]time.Duration{"a": 5 * time.Second, "b\x00\xff\xfe": time.Second, "c": 3 * time.Second} {
		if took := got.of([]byte(record)); took != want {
			t.Errorf("%q should take %v, not %v", record, want, took)
		}
	}
	if _, err := parse(strings.NewReader("Seq\tHost\n")); err == nil {
		t.Error("another program's log is accepted")
	}
}

func TestEqualJobsGoInTurn(t *testing.T) {
	if got, want := divide(slices.Repeat([]time.Duration{1}, 5), 3), []int{0, 1, 2, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPartsDifferByLessThanAJob(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		jobs, loads := make([]time.Duration, 1+random.IntN(200)), make([]time.Duration, 1+random.IntN(8))
		for i := range jobs {
			jobs[i] = 1 + time.Duration(random.ExpFloat64()*1e9)
		}
		shortest := make([]time.Duration, len(loads))
		for i, part := range divide(jobs, len(loads)) {
			if loads[part] += jobs[i]; shortest[part] == 0 || jobs[i] < shortest[part] {
				shortest[part] = jobs[i]
			}
		}
		if most := slices.Index(loads, slices.Max(loads)); loads[most]-shortest[most] > slices.Min(loads) {
			t.Fatalf("parts %v, though the longest has a job of %v", loads, shortest[most])
		}
	}
}
