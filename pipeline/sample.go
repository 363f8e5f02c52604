package pipeline

import (
	"errors"
	"io"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/check"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// readSample reads the first records of the input of cfg, cut as a run would.
func (t *trials) readSample(cfg Config, in io.Reader) error {
	c := &cfg
	if err := c.settle(); err != nil {
		return err
	}
	input, err := openInput(c, in)
	if err != nil {
		return err
	}
	defer input.Close()
	pool := buffer.NewPool(0)
	defer pool.Close()
	s := sampler{format: input.Survey().Format, records: sampleRecords, bytes: int(min(sampleBytes, t.share))}
	if err = input.Read(pool, &s); errors.Is(err, failure.ErrOver) {
		err = nil
	}
	if options := s.format.Options(); !options.Guessed { // a guess is made again
		c.Format, c.Delimiter, c.RecordLines = options.Name, options.Delimiter, options.Lines
	}
	c.Inputs, c.Sources, c.Part, c.Parts, c.Output, c.Rejects, c.Log, c.Resume = nil, nil, 0, 0, "", "", "", false
	t.Sample, t.cfg = s.Sample, cfg
	return err
}

// A sampler keeps the first records of an input.
type sampler struct {
	check.Sample
	format         *record.Format
	records, bytes int // the most to keep
}

func (s *sampler) Opened(head source.Head) error {
	s.Header, s.format, s.Delimiter = head.Header, head.Format, head.Format.Delimiter()
	return nil
}

func (s *sampler) Offer(records span.Span, _ int64) error {
	defer records.Release()
	for rec := range s.format.All(records.Bytes()) {
		s.Records = append(s.Records, s.Ended(rec))
		if s.bytes -= len(rec); s.bytes <= 0 && len(s.Records) > 1 || len(s.Records) >= s.records {
			return failure.ErrOver
		}
	}
	return nil
}

func (*sampler) Settle() bool { return false }
