package check

import (
	"errors"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// ReadSample reads the first records of input for a thorough check, and returns
// their format too.
func ReadSample(input *source.Input, maxBytes int64) (Sample, *record.Format, error) {
	pool := buffer.NewPool(0)
	defer pool.Close()
	w := &wanted{records: thoroughRecords, bytes: int(min(thoroughBytes, maxBytes))}
	s := Sampler{Consumer: w, Start: w.bytes}
	if err := input.Read(pool, &s); err != nil && !errors.Is(err, failure.ErrOver) {
		return Sample{}, nil, err
	}
	sample := s.Sample()
	sample.Records = sample.Records[:min(len(sample.Records), thoroughRecords)]
	return sample, w.format, nil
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
