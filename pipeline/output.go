package pipeline

import (
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// sinkOptions says where the results of c go. The caller adds Pool.
func sinkOptions(c *Config, input source.Survey) sink.Options {
	o := sink.Options{
		Output: c.Output, Rejects: c.Rejects, Log: c.Log, JUnit: c.JUnit, Resume: c.Resume,
		Inputs: input.Files, Combined: input.Combined, Colsep: c.Colsep, Failed: c.Failed, Notice: c.Notice,
		Arguments: c.possibleFiles,
	}
	for _, s := range c.Sources {
		o.Lists = append(o.Lists, s.Records)
	}
	return o
}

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

// sinkLayout says what the records and results of p look like.
func sinkLayout(c *Config, p plan.Plan) sink.Layout {
	return sink.Layout{Format: p.Format, ReplyFormat: p.ReplyFormat, InputHeader: p.Header, PrintsLines: p.Way.TakesArguments(), Declared: c.OutputHeader != nil}
}
