package cmd

import (
	"fmt"
	"time"

	"github.com/gomap/gomap/pipeline"
)

// A bottleneck is what held a run back, as --stats names it.
type bottleneck string

const (
	theInput   bottleneck = "the input"
	theCommand bottleneck = "the command"
	startUp    bottleneck = "the command's start-up"
	slowRecord bottleneck = "one slow record"
	theReader  bottleneck = "the reader of the output"
	throttling bottleneck = "throttling"
)

const (
	// shortestJudged is a few samples.
	shortestJudged = 10 * samplePeriod
	// wasteful is the share of worker-time at which a loss outweighs the work.
	// With two workers, one that waits for the other all along loses only half.
	wasteful = 0.3
	// briefLife is so short that a command did little but start.
	briefLife = 10 * time.Millisecond
	// outlier is how many times longer than the others a slow batch takes.
	outlier = 3
	// lightLoad is so little of the CPUs that the command must mostly be waiting,
	// even if other programs had some of them.
	lightLoad = 0.3
)

// verdict says what held the run back, and what would help.
func (s stats) verdict() []string {
	if s.elapsed < shortestJudged || s.spent.total() == 0 {
		return []string{"the run was too short to tell what held it back"}
	}
	if reused := s.Resumed + s.Cached; reused > 0 && reused == s.Records {
		return []string{"no record had to run"}
	}
	b := s.bottleneck()
	return []string{"held back by " + string(b), s.advice(b)}
}

// bottleneck returns the largest loss of worker-time or, if all are small, the
// command itself.
func (s stats) bottleneck() bottleneck {
	t := s.spent
	if s.cfg.Way == pipeline.Each && s.Starts > 0 && s.meanLife() < briefLife {
		t.starting, t.working = t.starting+t.working, 0
	}
	worst, most := theCommand, wasteful*t.total()
	consider := func(b bottleneck, lost float64) {
		if lost > most {
			worst, most = b, lost
		}
	}
	consider(theInput, t.noInput)
	consider(theReader, t.noReader)
	consider(startUp, t.starting)
	consider(throttling, t.throttled)
	if s.hasOutlier() { // otherwise workers waited only because batches were few
		consider(slowRecord, t.behind)
	}
	return worst
}

func (s stats) meanLife() time.Duration { return s.Busy / time.Duration(max(s.Starts, 1)) }

func (s stats) hasOutlier() bool {
	return s.Batches > 1 && s.Slowest > outlier*(s.Busy-s.Slowest)/time.Duration(s.Batches-1)
}

func (s stats) advice(b bottleneck) string {
	switch b {
	case theInput:
		return "more workers will not help: speed up what feeds gomap, or give it a plain file with --input"
	case theReader:
		if s.cfg.Output != "" {
			return "more workers will not help: give --output a faster disk, or a name that ends in .zst"
		}
		return "more workers will not help: speed up what reads the results, or write a file with --output"
	case throttling:
		if s.cfg.Rate == 0 {
			return "workers paused before retries: fewer --workers or a --rate may cause fewer failures"
		}
		return "raise --rate, if what it protects allows"
	case slowRecord:
		text := fmt.Sprintf("one batch took %s: --timeout with --rejects sets such records aside", roughTime(s.Slowest))
		if !s.cfg.Unordered {
			text += ", and --unordered lets others pass"
		}
		return text
	case startUp:
		return s.startUpAdvice()
	}
	return s.commandAdvice()
}

func (s stats) startUpAdvice() string {
	switch {
	case s.cfg.Way == pipeline.Each:
		return fmt.Sprintf("a command lived %s on average: -X gives each many records, if it takes several", roughTime(s.meanLife()))
	case s.cfg.Recycle > 0:
		return "a larger --recycle restarts it less often"
	case s.cfg.Way != pipeline.Persistent && (s.cfg.Batch > 0 || s.cfg.Block > 0):
		return "batches are too small: leave out --batch and --block, and gomap sizes them itself"
	case s.cfg.Way == pipeline.Filter && s.Starts <= int64(s.Workers):
		return "each worker started it only once, as -p would: give one run more input"
	case s.cfg.Way == pipeline.Filter:
		return "-p starts it only once for each worker, if it answers each record with one (--check tells)"
	}
	return "it already starts as seldom as it can: give one run more input"
}

func (s stats) commandAdvice() string {
	switch {
	case s.Batches == 1 && s.Workers > 1:
		return "it ran as one batch, on one worker: if its input can be split, --batch or --block splits it"
	case s.spent.behind > wasteful*s.spent.total():
		return "there were too few batches to keep every worker busy: a smaller --batch spreads the records, if there are more"
	case len(s.Nodes) > 0:
		return "the workers were busy: add nodes, or raise --workers if the command mostly waits"
	case s.cpuLoad < lightLoad || s.Workers < s.cpus && s.cpuLoad < 1-lightLoad:
		return fmt.Sprintf("the workers were busy but used %s of the CPUs: try --workers %d",
			percent(s.cpuLoad), min(max(2*s.Workers, s.cpus), pipeline.MaxWorkers))
	}
	return "the CPUs were busy, as they should be: only more of them will help (--ssh, --slurm)"
}
