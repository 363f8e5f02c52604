package pipeline

import (
	"cmp"
	"io"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/timings"
)

// openInput surveys the input that c describes, for a part of its command to read.
func openInput(c *Config, part plan.Part, stdin io.Reader) (*source.Input, error) {
	o := source.Options{
		Paths: c.Inputs, Format: c.Format, Delimiter: c.Delimiter, RecordLines: c.RecordLines, RecordStart: c.RecordStart,
		Header: c.Header, HeaderPrefix: c.HeaderPrefix, Colsep: c.Colsep, Part: c.Part, Parts: c.Parts,
		Counted:   c.Way != Filter || c.Key != "" || c.Batch > 0 || c.Measure || c.Rate > 0,
		Apart:     c.perFile(),
		MaxRecord: int(cmp.Or(c.MaxRecord, DefaultMaxRecord)),
	}
	ownBatches := c.Way != Filter || c.Key != "" || c.Batch > 0 || c.Block > 0
	if part.Positional() && (!ownBatches || part.Format != "") {
		o.Needs = &source.Needs{Header: part.Lead, Lines: part.Stride, Format: part.Format}
	}
	if c.Timings != "" {
		o.Part, o.Parts = 0, 0 // they decide the parts
	}
	switch {
	case c.Way.TakesArguments():
		o.Use, o.Names = source.Arguments, columnCounter(c)
	case c.Key != "" || c.Sentinel != nil:
		o.Use = source.Singly
	case c.Way == Persistent:
		o.Use = source.Answered
	}
	for _, s := range c.Sources {
		o.Lists = append(o.Lists, source.List(s))
	}
	return source.Open(o, stdin)
}

// columnCounter returns a function that says how many columns the command or the output of c names.
func columnCounter(c *Config) func(columns []string) int {
	return func(columns []string) int {
		o := template.Options{Placeholder: c.Placeholder, Columns: columns}
		inOutput := template.NamedColumns([]string{"echo", c.Output}, o)
		o.Shell = c.Shell
		return inOutput + template.NamedColumns(c.Command, o)
	}
}

// readTimings reads the Timings of c, before this run's Log can replace them.
func readTimings(c *Config, maxMemory int64) (*timings.Ranking, error) {
	earlier, err := timings.Read(c.Timings)
	return &timings.Ranking{Timings: earlier, Part: c.Part, Parts: c.Parts, MaxMemory: maxMemory / 2}, cmp.Or(
		failure.If(c.Way != Each, "%v needs %v, where each record is a job", option.Timings, option.Each),
		failure.If(c.Parts > 1 && sink.SameFile(c.Timings, c.Log), "%v would replace %v, and every part must read the same", option.Log, option.Timings),
		err,
	)
}
