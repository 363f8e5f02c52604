package pipeline

import (
	"fmt"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// sinkOptions says where the results of c go. The caller adds Pool and Stop.
func sinkOptions(c *Config, input source.Survey) sink.Options {
	o := sink.Options{
		Output: c.Output, Rejects: c.Rejects, Log: c.Log, Resume: c.Resume,
		Inputs: input.Files, Combined: input.Combined, Failed: c.Failed,
	}
	if c.Resume {
		o.Job = jobDigest(c)
	}
	return o
}

// sinkLayout says what the records and results of p look like.
func sinkLayout(p plan.Plan) sink.Layout {
	return sink.Layout{Format: p.Format, ReplyFormat: p.ReplyFormat, InputHeader: p.Header, WatchRepeats: p.OutputHeader == plan.Uncounted, Columns: p.Columns}
}

// jobDigest identifies all of a command line that shapes its output. Stored
// checkpoints hold it, so its recipe is part of their format.
func jobDigest(c *Config) string {
	text := fmt.Appendf(nil, "command %q shell %t way %d inputs %q", c.Command, c.Shell, c.Way, c.Inputs)
	for _, s := range c.Sources {
		text = fmt.Appendf(text, " source %q %t", s.File, s.Paired)
	}
	text = fmt.Appendf(text, " records %q %q %d %q %q %q part %d/%d batch %d %d ok %d tag %t keep-going %t rejects %q",
		c.Format, c.Delimiter, c.RecordLines, c.RecordStart, c.HeaderPrefix, c.Colsep,
		c.Part, c.Parts, c.Batch, c.Block, c.OKExit, c.Tag, c.KeepGoing, c.Rejects)
	if c.Sentinel != nil {
		text = fmt.Appendf(text, " sentinel %q", *c.Sentinel)
	}
	if c.Placeholder != nil {
		text = fmt.Appendf(text, " placeholder %q", *c.Placeholder)
	}
	if c.Header != nil {
		text = fmt.Appendf(text, " header %d", *c.Header)
	}
	if c.OutputHeader != nil {
		text = fmt.Appendf(text, " output-header %d", *c.OutputHeader)
	}
	return checkpoint.Digest(text)
}
