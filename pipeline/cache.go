package pipeline

import (
	"fmt"
	"strings"

	"github.com/gomap/gomap/pipeline/internal/cached"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// cachedCommand returns all that the result of a record depends on. Stored keys
// hold its Settings, so a change to their recipe empties every cache.
func cachedCommand(c *Config, p plan.Plan) cached.Command {
	records := p.Format.Options()
	settings := fmt.Sprintf("way %d records %q %q %d %q colsep %q ok %d tag %t",
		c.Way, records.Name, p.Format.Delimiter(), records.Lines, records.Start, c.Colsep, c.OKExit, c.Tag)
	return cached.Command{
		Argv: c.Command, Shell: c.Shell, Settings: string(appendOptional([]byte(settings), c)), Header: p.Header,
		Format: p.Format, ReplyFormat: p.ReplyFormat, Arguments: p.Spec.Arguments,
	}
}

func (f *feed) Cached(d sink.Delivery) error {
	if report := f.run.Jobs.Report; report != nil {
		record := string(f.plan.Format.Body(d.Input.Spans[0].Bytes()))
		report.Add(&jobs.Try{Job: protocol.Job{Number: d.Number, Record: strings.ReplaceAll(record, "\x00", "\t")}})
	}
	return f.run.Inlet.Known(d)
}

func (f *feed) Repeat(rec span.Span, recall func() (span.Span, int, bool)) error {
	return f.run.Inlet.Repeat(rec, recall)
}
