package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/gomap/gomap/internal/buffer"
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
	inputs, l, err := surveyInput(c, in)
	if err != nil {
		return Sampled{}, err
	}
	var sampled Sampled
	r := reader{layout: l, pool: buffer.NewPool(0), maxRecord: int(cmp.Or(c.MaxRecord, DefaultMaxRecord))}
	defer r.pool.Close()
	r.opened = func(header, _ []byte) error {
		sampled.Header = header
		return nil
	}
	err = r.produce(c, inputs, func(s span) error {
		defer s.Release()
		for rec := range l.format.All(s.Bytes()) {
			sampled.Records = append(sampled.Records, bytes.Clone(rec))
			if maxBytes -= len(rec); maxBytes <= 0 || len(sampled.Records) >= maxRecords {
				return errOver
			}
		}
		return nil
	})
	if errors.Is(err, errOver) {
		err = nil
	}
	options := l.format.Options()
	c.Format, c.Delimiter, c.RecordLines = options.Name, options.Delimiter, options.Lines
	c.Inputs, c.Sources, c.Part, c.Parts, c.Output, c.Rejects, c.Log, c.Resume = nil, nil, 0, 0, "", "", "", false
	sampled.Config = cfg
	return sampled, err
}
