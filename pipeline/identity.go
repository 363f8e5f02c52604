package pipeline

import (
	"fmt"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/cached"
	"github.com/gomap/gomap/pipeline/internal/plan"
)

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
	if c.Unordered {
		text = append(text, " unordered"...)
	}
	return checkpoint.Digest(appendOptional(text, c))
}

// cachedCommand returns all that the result of a record depends on. Stored keys
// hold its Settings, so a change to their recipe empties every cache.
func cachedCommand(c *Config, p plan.Plan) cached.Command {
	records := p.Format.Options()
	settings := fmt.Sprintf("way %d records %q %q %d %q colsep %q ok %d tag %t",
		c.Way, records.Name, p.Format.Delimiter(), records.Lines, records.Start, c.Colsep, c.OKExit, c.Tag)
	return cached.Command{
		Argv: c.Command, Shell: c.Shell, Settings: string(appendOptional([]byte(settings), c)), Header: p.Header,
		Format: p.Format, ReplyFormat: p.ReplyFormat, Arguments: p.Spec.Arguments,
		MayPrintHeader: p.Way == Persistent && p.OutputHeader != 0,
	}
}

// appendOptional adds those settings that shape a result and have no zero value.
func appendOptional(text []byte, c *Config) []byte {
	if c.Sentinel != nil {
		text = fmt.Appendf(text, " sentinel %q", *c.Sentinel)
	}
	if c.Cat {
		text = append(text, " cat"...)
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
	return text
}
