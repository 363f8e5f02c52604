package source

import (
	"bytes"
	"fmt"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// takingPart emits every parts-th record, starting with the part-th.
func (r *reader) takingPart(part, parts int, emit func(span.Span) error) func(span.Span) error {
	skip := part - 1
	return func(s span.Span) error {
		return span.PassOn(span.Sift(s, r.pool, r.format, func(dst, rec []byte) []byte {
			if skip--; skip >= 0 {
				return dst
			}
			skip = parts - 1
			return append(dst, rec...)
		}), emit)
	}
}

// tidying emits a list of arguments without its blank lines and carriage returns.
func (r *reader) tidying(emit func(span.Span) error) func(span.Span) error {
	return func(s span.Span) error {
		delimiter := r.fileFormat.Delimiter()
		blanks := ""
		if string(delimiter) == "\n" {
			blanks = " \t\r"
		}
		if isTidy(s.Bytes(), delimiter, blanks) {
			return emit(s)
		}
		if err := r.checkLineEnds(s.Bytes(), s.At); err != nil {
			s.Release()
			return err
		}
		return span.PassOn(span.Sift(s, r.pool, r.fileFormat, func(dst, rec []byte) []byte {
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
func (l *layout) checkLineEnds(text []byte, at span.Position) error {
	if l.text && at.Line == 1 && string(l.fileFormat.Delimiter()) == "\n" && !bytes.Contains(text, []byte("\n")) && bytes.Contains(bytes.TrimSpace(text), []byte("\r")) {
		return fmt.Errorf(`the lines of %s end in a carriage return alone (-d '\r' reads those)`, at.Origin.Name)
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
