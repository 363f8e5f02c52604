package pipeline

import (
	"cmp"
	"io"

	"github.com/gomap/gomap/pipeline/internal/source"
)

// openInput surveys the input that c describes.
func openInput(c *Config, stdin io.Reader) (*source.Input, error) {
	o := source.Options{
		Paths: c.Inputs, Format: c.Format, Delimiter: c.Delimiter, RecordLines: c.RecordLines, RecordStart: c.RecordStart,
		Header: c.Header, HeaderPrefix: c.HeaderPrefix, Colsep: c.Colsep, Part: c.Part, Parts: c.Parts,
		Arguments: c.Way == Each || c.Way == Many,
		Counted:   c.Way != Filter || c.Key != "" || c.Batch > 0 || c.Measure || c.Rate > 0,
		MaxRecord: int(cmp.Or(c.MaxRecord, DefaultMaxRecord)),
	}
	for _, s := range c.Sources {
		o.Lists = append(o.Lists, source.List(s))
	}
	return source.Open(o, stdin)
}
