package pipeline

import (
	"bytes"
	"errors"
	"io"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Sampled is the start of an input.
type Sampled struct {
	// Config runs the same command on the sample, given as a stream.
	Config  Config
	Header  []byte
	Records [][]byte
}

// Sample returns the first records of the input of cfg, cut as a run would. It
// stops at maxRecords, or once it has maxBytes.
func Sample(cfg Config, in io.Reader, maxRecords, maxBytes int) (Sampled, error) {
	c := &cfg
	if err := c.settle(); err != nil {
		return Sampled{}, err
	}
	input, err := openInput(c, in)
	if err != nil {
		return Sampled{}, err
	}
	pool := buffer.NewPool(0)
	defer pool.Close()
	s := sampler{format: input.Survey().Format, records: maxRecords, bytes: maxBytes}
	if err = input.Read(pool, &s); errors.Is(err, failure.ErrOver) {
		err = nil
	}
	sampled, options := s.Sampled, s.format.Options()
	c.Format, c.Delimiter, c.RecordLines = options.Name, options.Delimiter, options.Lines
	c.Inputs, c.Sources, c.Part, c.Parts, c.Output, c.Rejects, c.Log, c.Resume = nil, nil, 0, 0, "", "", "", false
	sampled.Config = cfg
	return sampled, err
}

// A sampler keeps the first records of an input.
type sampler struct {
	Sampled
	format         *record.Format
	records, bytes int // the most to keep
}

func (s *sampler) Opened(head source.Head) error {
	s.Header, s.format = head.Header, head.Format
	return nil
}

func (s *sampler) Offer(records span.Span, _ int64) error {
	defer records.Release()
	for rec := range s.format.All(records.Bytes()) {
		s.Records = append(s.Records, bytes.Clone(rec))
		if s.bytes -= len(rec); s.bytes <= 0 || len(s.Records) >= s.records {
			return failure.ErrOver
		}
	}
	return nil
}

func (*sampler) Settle() bool { return false }
