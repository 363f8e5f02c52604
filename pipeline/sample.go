package pipeline

import (
	"errors"
	"io"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// readSample reads the first records of the input of cfg, cut as a run would.
func (t *trials) readSample(cfg Config, in io.Reader) error {
	c := &cfg
	if err := c.settle(); err != nil {
		return err
	}
	input, err := openInput(c, plan.Part{}, in)
	if err != nil {
		return err
	}
	defer input.Close()
	pool := buffer.NewPool(0)
	defer pool.Close()
	bytes := int(min(sampleBytes, t.share))
	wanted := &wanted{records: sampleRecords, bytes: bytes}
	s := check.Sampler{Consumer: wanted, Start: bytes}
	if err = input.Read(pool, &s); errors.Is(err, failure.ErrOver) {
		err = nil
	}
	if err != nil {
		return err
	}
	if options := wanted.format.Options(); !options.Guessed { // a guess is made again
		c.Format, c.Delimiter, c.RecordLines = options.Name, options.Delimiter, options.Lines
	}
	c.Inputs, c.Sources, c.Part, c.Parts, c.Output, c.Rejects, c.Log, c.Resume = nil, nil, 0, 0, "", "", "", false
	t.Sample, t.cfg = s.Sample(), cfg
	t.Records = t.Records[:min(len(t.Records), sampleRecords)]
	return nil
}

// wanted ends the reading of an input after so many records or bytes.
type wanted struct {
	records, bytes int
	format         *record.Format
}

func (w *wanted) Opened(head source.Head) error {
	w.format = head.Format
	return nil
}

func (w *wanted) Offer(s span.Span, _ int64) error {
	defer s.Release()
	if w.records, w.bytes = w.records-s.Records, w.bytes-s.Len(); w.records <= 0 || w.bytes <= 0 {
		return failure.ErrOver
	}
	return nil
}

func (*wanted) Settle() bool { return false }
