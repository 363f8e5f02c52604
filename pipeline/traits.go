package pipeline

import (
	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/workerproc/protocol"
)

// pattern returns the Output of c if that has placeholders, and otherwise nil.
func (c *Config) pattern() *dataset.Pattern {
	if c.Output == "" {
		return nil
	}
	return dataset.Parse(c.Output, c.Placeholder, c.Way.TakesArguments())
}

// perFile reports whether each input has outputs of its own.
func (c *Config) perFile() bool {
	p := c.pattern()
	return p != nil && p.OfRecord && c.Way.Streams()
}

// watchesRecords reports whether c needs to count, keep or send the records of one batch.
func (c *Config) watchesRecords() bool {
	return c.Measure || c.Log != "" || c.Resume || c.Retries > 0 || c.Timeout > 0 || c.KeepGoing || c.Parts > 1 ||
		c.pattern() != nil || len(c.Nodes) > 0 || c.Hooks.Has(hooks.BeforeBatch)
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

// possibleFiles yields the words and the records of c that the command may open.
func (c *Config) possibleFiles(yield func(string) bool) {
	for _, word := range argfile.Of(c.Command, c.Shell) {
		if !word.Text && !yield(word.Path) {
			return
		}
	}
	for _, s := range c.Sources {
		for _, text := range s.Records {
			if !yield(text) {
				return
			}
		}
	}
}

// filledFiles returns the words of c with a placeholder that the command may open.
func (c *Config) filledFiles() (words []string) {
	for _, word := range argfile.Of(c.Command, c.Shell) {
		if !word.Text && len(template.Uses([]string{"echo", word.Path}, template.Options{Placeholder: c.Placeholder})) > 0 {
			words = append(words, word.Path)
		}
	}
	return words
}

// forTail returns the Config of a later part of the command, which runs once.
func (c *Config) forTail() *Config {
	return &Config{
		Options: Options{Workers: 1, SlotEnv: c.SlotEnv, MaxMemory: c.MaxMemory, Stderr: c.Stderr},
		Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, OKExit: c.OKExit, Output: c.Output,
	}
}
