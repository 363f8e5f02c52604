package cmd

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/pipeline"
)

// samplePeriod is short beside any run that deserves a verdict.
const samplePeriod = 3 * time.Millisecond

// workerTime is how the workers spent their time, in worker-seconds. The fields
// are those of pipeline.Snapshot.
type workerTime struct {
	starting, working, noInput, noReader, behind, throttled float64
}

// weigh samples a job until ended is closed.
func weigh(snapshot func() pipeline.Snapshot, ended <-chan struct{}) workerTime {
	var t workerTime
	last := time.Now()
	every(samplePeriod, samplePeriod, ended, func() {
		now := time.Now()
		// A longer gap was spent suspended, and says nothing about the job.
		t.add(snapshot(), min(now.Sub(last), 100*samplePeriod))
		last = now
	})
	return t
}

// add counts s as having lasted for d.
func (t *workerTime) add(s pipeline.Snapshot, d time.Duration) {
	seconds := d.Seconds()
	t.starting += seconds * float64(s.Starting)
	t.working += seconds * float64(s.Working)
	t.noInput += seconds * float64(s.NoInput)
	t.noReader += seconds * float64(s.NoReader)
	t.behind += seconds * float64(s.Behind)
	t.throttled += seconds * float64(s.Throttled)
}

func (t workerTime) total() float64 {
	return t.starting + t.working + t.noInput + t.noReader + t.behind + t.throttled
}

// stats is all that is known about a run that has ended.
type stats struct {
	pipeline.Snapshot
	cfg     pipeline.Config
	spent   workerTime
	elapsed time.Duration
	cpus    int     // that this process may use
	cpuLoad float64 // the share of them that the run used
}

func newStats(cfg pipeline.Config, last pipeline.Snapshot, spent workerTime, elapsed time.Duration) stats {
	cpus := machine.CPUs()
	load := cpuTime().Seconds() / elapsed.Seconds() / float64(cpus)
	return stats{Snapshot: last, cfg: cfg, spent: spent, elapsed: elapsed, cpus: cpus, cpuLoad: min(load, 1)}
}

// cpuTime is that of this process and of the descendants that were waited for.
func cpuTime() time.Duration {
	var total time.Duration
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}

// lines is the report of --stats.
func (s stats) lines() []string {
	lines := []string{
		fmt.Sprintf("%s in %s (%s); %s in, %s out", plural(s.Records, "record", "records"), roughTime(s.elapsed),
			roughRate(float64(s.Records-s.Resumed-s.Cached)/s.elapsed.Seconds()), roughSize(s.BytesIn), roughSize(s.BytesOut)),
		fmt.Sprintf("%s, %s, %s, %s", plural(s.Batches, "batch", "batches"), plural(s.Starts, "start", "starts"),
			plural(s.Retries, "retry", "retries"), plural(s.Failures, "failure", "failures")),
	}
	if s.cfg.Resume {
		lines = append(lines, plural(s.Resumed, "record", "records")+" from the checkpoint")
	}
	if s.cfg.Cache != "" {
		lines = append(lines, plural(s.Cached, "record", "records")+" from the cache")
	}
	if s.Check != "" {
		lines = append(lines, s.Check)
	}
	if s.spent.total() > 0 {
		lines = append(lines, plural(s.Workers, "worker", "workers")+": "+s.spent.String())
	}
	for _, n := range s.Nodes {
		line := fmt.Sprintf("node %s: %s, %s, %s in", n.Name, plural(n.Workers, "worker", "workers"),
			plural(n.Batches, "batch", "batches"), roughSize(n.BytesIn))
		if n.Lost {
			line += "; lost"
		}
		lines = append(lines, line)
	}
	return append(lines, s.verdict()...)
}

// String lists the shares of t that do not round to nothing.
func (t workerTime) String() string {
	var parts []string
	add := func(seconds float64, doing string) {
		if share := seconds / t.total(); share > 0.005 {
			parts = append(parts, percent(share)+" "+doing)
		}
	}
	add(t.working, "busy")
	add(t.starting, "starting")
	add(t.noInput, "waiting for input")
	add(t.noReader, "waiting for the reader")
	add(t.behind, "waiting for another worker")
	add(t.throttled, "throttled")
	return strings.Join(parts, ", ")
}
