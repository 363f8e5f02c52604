package resume

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// worthSharing is how many bytes repay a goroutine of their own: about a millisecond of reading.
const worthSharing = 4 << 20

// stretchOf describes records at an offset. It reads them, on every core if they are many,
// since later results wait meanwhile.
func stretchOf(offset int64, records span.Queue) (checkpoint.Stretch, error) {
	shares := min(int(records.Bytes/worthSharing), runtime.GOMAXPROCS(0))
	if shares < 2 {
		s, err := sum(records.Spans)
		s.Offset, s.Records = offset, records.Records
		return s, err
	}
	var readers errgroup.Group
	parts := slices.Collect(slices.Chunk(records.Spans, (len(records.Spans)+shares-1)/shares))
	sums := make([]checkpoint.Stretch, len(parts))
	for i, part := range parts {
		readers.Go(func() (err error) {
			sums[i], err = sum(part)
			return err
		})
	}
	err := readers.Wait()
	whole := checkpoint.Stretch{Offset: offset, Records: records.Records}
	for _, s := range sums {
		whole = whole.Join(s)
	}
	return whole, err
}

// sum returns the length and the checksum of spans.
func sum(spans []span.Span) (s checkpoint.Stretch, err error) {
	var crc checkpoint.Checksum
	for _, part := range spans {
		n, err := part.WriteTo(&crc)
		if err != nil {
			return s, err
		}
		s.Bytes += n
	}
	s.CRC = uint32(crc)
	return s, nil
}
