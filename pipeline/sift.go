package pipeline

import (
	"bytes"
	"fmt"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
)

// sift replaces s, which is in memory, by what keep appends for each of its
// records: all of it, some of it, or nothing, and more only for the last. The
// records keep their line numbers.
func sift(s span, pool *buffer.Pool, format *record.Format, keep func(dst, rec []byte) []byte) span {
	defer s.Release()
	var (
		kept      = s.Bytes()[:0:s.Len()] // it stays behind what is being read
		numbers   []int64
		line      = s.at.line
		_, simple = format.Simple()
		i         int
	)
	for rec := range format.All(s.Bytes()) {
		if s.numbers != nil {
			line = s.numbers[i]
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
	return span{Piece: pool.Clone(kept), records: len(numbers), at: s.at, numbers: numbers}
}

// passOn emits s unless it is empty.
func passOn(s span, emit func(span) error) error {
	if s.records == 0 {
		s.Release()
		return nil
	}
	return emit(s)
}

// takingPart emits every parts-th record, starting with the part-th.
func (r *reader) takingPart(part, parts int, emit func(span) error) func(span) error {
	skip := part - 1
	return func(s span) error {
		return passOn(sift(s, r.pool, r.format, func(dst, rec []byte) []byte {
			if skip--; skip >= 0 {
				return dst
			}
			skip = parts - 1
			return append(dst, rec...)
		}), emit)
	}
}

// tidying emits a list of arguments without its blank lines and carriage returns.
func (r *reader) tidying(emit func(span) error) func(span) error {
	return func(s span) error {
		delimiter := r.fileFormat.Delimiter()
		blanks := ""
		if string(delimiter) == "\n" {
			blanks = " \t\r"
		}
		if isTidy(s.Bytes(), delimiter, blanks) {
			return emit(s)
		}
		if err := r.checkLineEnds(s.Bytes(), s.at); err != nil {
			s.Release()
			return err
		}
		return passOn(sift(s, r.pool, r.fileFormat, func(dst, rec []byte) []byte {
			body := r.fileFormat.Body(rec)
			if len(bytes.TrimLeft(body, blanks)) == 0 {
				return dst
			}
			if blanks != "" {
				body = bytes.TrimRight(body, "\r")
			}
			return append(append(dst, body...), delimiter...)
		}), emit)
	}
}

// checkLineEnds refuses text that is one line only because of how its lines end.
func (l *layout) checkLineEnds(text []byte, at position) error {
	if l.text && at.line == 1 && string(l.fileFormat.Delimiter()) == "\n" && !bytes.Contains(text, []byte("\n")) && bytes.Contains(bytes.TrimSpace(text), []byte("\r")) {
		return fmt.Errorf(`the lines of %s end in a carriage return alone (-d '\r' reads those)`, at.origin.name)
	}
	return nil
}

// isTidy reports quickly whether no record is empty or ends in a blank.
func isTidy(text, delimiter []byte, blanks string) bool {
	for _, blank := range []byte(blanks) {
		if bytes.IndexByte(text, blank) >= 0 && (text[len(text)-1] == blank || blank == '\r' || bytes.Contains(text, []byte{blank, '\n'})) {
			return false
		}
	}
	return !bytes.HasPrefix(text, delimiter) && !bytes.Contains(text, bytes.Repeat(delimiter, 2))
}
