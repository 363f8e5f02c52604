package span

import (
	"bytes"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
)

// Sift replaces s, which is in memory, by what keep appends for each of its
// records: all of it, some of it, or nothing, and more only for the last. The
// records keep their line numbers.
func Sift(s Span, pool *buffer.Pool, format *record.Format, keep func(dst, rec []byte) []byte) Span {
	defer s.Release()
	var (
		kept      = s.Bytes()[:0:s.Len()] // it stays behind what is being read
		numbers   []int64
		line      = s.At.Line
		_, simple = format.Simple()
		i         int
	)
	for rec := range format.All(s.Bytes()) {
		if s.Numbers != nil {
			line = s.Numbers[i]
		}
		lines, before := 1, len(kept)
		if !simple {
			lines = bytes.Count(rec, format.Delimiter())
		}
		if kept = keep(kept, rec); len(kept) > before {
			numbers = append(numbers, line)
		}
		i, line = i+1, line+int64(lines)
	}
	return Span{Piece: pool.Clone(kept), Records: len(numbers), At: s.At, Numbers: numbers}
}

// PassOn emits s unless it is empty.
func PassOn(s Span, emit func(Span) error) error {
	if s.Records == 0 {
		s.Release()
		return nil
	}
	return emit(s)
}
