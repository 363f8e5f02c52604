package pipeline

import (
	"cmp"
	"os"

	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/workerproc/protocol"
)

// catBlock is the size of a batch for Cat, unless the user chose one. A file cannot
// be fed in steps to measure its command, and this much pays for most start-ups.
const catBlock = 4 << 20

// settleJobs is the part of settle that is about how jobs run and show.
func (c *Config) settleJobs() error {
	if c.Cat && c.Batch == 0 {
		c.Block = cmp.Or(c.Block, catBlock)
	}
	var unknown error
	if c.MemFree > 0 {
		_, unknown = machine.FreeMemory()
	}
	arguments := c.Way.TakesArguments()
	return cmp.Or(
		failure.If(c.Cat && (c.Way != Filter || c.Key != ""), "%v runs a command for each batch, so it cannot be combined with %v, %v, %v or %v", option.Cat, option.Each, option.Many, option.Persistent, option.Key),
		failure.If(c.JUnit != "" && !arguments, "%v reports on jobs, so it needs %v or %v", option.JUnit, option.Each, option.Many),
		failure.If(c.LineBuffer && !arguments, "%v is for jobs, so it needs %v or %v (%v passes on a filter's results as they finish)", option.LineBuffer, option.Each, option.Many, option.Unordered),
		failure.If(c.LineBuffer && c.weighsResults(), "%v passes lines on at once, so it cannot be combined with what needs a whole result first, such as %v, %v or %v", option.LineBuffer, option.Retries, option.Resume, option.OutputHeader),
		failure.If(c.MemFree > 0 && len(c.Nodes) > 0, "%v watches this machine, so it cannot be combined with nodes", option.MemFree),
		failure.If(unknown != nil, "%v cannot work: %v", option.MemFree, unknown),
	)
}

// weighsResults reports whether a job's stdout may be dropped, changed or stored
// before it is written.
func (c *Config) weighsResults() bool {
	return c.Retries > 0 || c.Resume || c.Cache != "" || c.OutputHeader != nil || c.Way == Many && (c.Timeout > 0 || c.Rejects != "")
}

// jobStderr returns where a job's stderr goes.
func (c *Config) jobStderr() protocol.Stderr {
	switch {
	case c.LineBuffer:
		return protocol.StderrLive
	case c.SameStderr && c.Output == "" && !c.weighsResults():
		return protocol.StderrMerged
	}
	return protocol.StderrKept
}

// followsJobs reports whether anything needs to know where each job starts and ends.
func (c *Config) followsJobs() bool { return c.Log != "" || c.JUnit != "" || c.LineBuffer }

// A junitFile is where the report of a run goes. A nil one discards.
type junitFile struct {
	file   *os.File
	report *jobs.Report
}

// openJUnit returns nil if there is no path. An old report is emptied, so that it
// cannot pass for that of a run which is killed.
func openJUnit(path, name string, accepted []int) (*junitFile, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, failure.Cannot("write", failure.Name(path), err)
	}
	return &junitFile{file, jobs.NewReport(name, accepted)}, nil
}

// close writes the report of a run that ended with outcome.
func (j *junitFile) close(outcome error) error {
	if j == nil {
		return nil
	}
	if err := cmp.Or(j.report.Encode(j.file, outcome), j.file.Close()); err != nil {
		return failure.Cannot("write", failure.Name(j.file.Name()), err)
	}
	return nil
}

// watchJobs has the run report to junit, and heed the settings for jobs.
func (f *feed) watchJobs(junit *junitFile) {
	c, s := f.c, &f.setup.schedule
	if f.run.Jobs.LineBuffer = c.LineBuffer; junit != nil {
		f.run.Jobs.Report = junit.report
	}
	s.Unordered = s.Unordered || c.LineBuffer
	s.Numbered = s.Numbered || c.Cat
	if c.MemFree > 0 {
		s.OneByOne = s.OneByOne || c.Way == Each // or a worker would go on to the next job of its batch
		f.run.HoldWhile = func() bool {
			free, err := machine.FreeMemory()
			return err == nil && free < c.MemFree
		}
	}
}
