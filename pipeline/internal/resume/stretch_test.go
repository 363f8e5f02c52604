package resume

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/span"
)

func TestStretchOf(t *testing.T) {
	data := make([]byte, 3*worthSharing+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	for _, c := range []struct{ size, spanSize int }{{0, 1}, {100, 7}, {len(data), len(data)}, {len(data), 1_000_003}} {
		var records span.Queue
		for at := 0; at < c.size; at += c.spanSize {
			records.Push(span.Span{Piece: buffer.Static(data[at:min(at+c.spanSize, c.size)]), Records: 2})
		}
		want := checkpoint.Stretch{Offset: 5, Bytes: int64(c.size), Records: int64(2 * len(records.Spans)), CRC: crc32.ChecksumIEEE(data[:c.size])}
		if got, err := stretchOf(5, records); got != want || err != nil {
			t.Errorf("%+v: got %+v and %v, want %+v", c, got, err, want)
		}
	}
}
