package source

import (
	"bytes"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A selection passes on the records that a run takes.
type selection struct {
	Consumer
	*Options
	pool   *buffer.Pool
	format *record.Format
	tidies bool
	table  bool // its header names several columns

	seen    int   // records, modulo Parts
	offered int64 // bytes
}

// Opened notes the format.
func (s *selection) Opened(head Head) error {
	s.format, s.table = head.Format, len(head.Columns) > 1
	return s.Consumer.Opened(head)
}

// emit offers what is selected of records. done is the share of the input that has
// been read with them, or 0 if that is not known.
func (s *selection) emit(records span.Span, done float64) error {
	if s.tidies {
		records = s.tidy(records)
	}
	if s.Parts > 1 {
		records = span.Sift(records, s.pool, s.format, s.takePart)
	}
	return span.PassOn(records, func(records span.Span) error {
		if s.offered += int64(records.Len()); done == 0 {
			return s.Offer(records, -1)
		}
		return s.Offer(records, int64(min(float64(s.offered)*(1-done)/done, quota.Unlimited)))
	})
}

// takePart keeps every Parts-th record, starting with the Part-th.
func (s *selection) takePart(dst, rec []byte) []byte {
	if s.seen = s.seen%s.Parts + 1; s.seen != s.Part {
		return dst
	}
	return append(dst, rec...)
}

// fence closes a table that was copied from Markdown. The one that opens it passes for a title.
var fence = []byte("```")

// tidy returns arguments without their blank lines, empty rows, fences and carriage returns.
func (s *selection) tidy(records span.Span) span.Span {
	delimiter, blanks := s.format.Delimiter(), ""
	if string(delimiter) == "\n" {
		blanks = " \t\r"
	}
	if comma := s.format.Options().Comma; comma != 0 {
		blanks += string([]byte{comma, '"'})
	}
	fenced := s.table && bytes.Contains(records.Bytes(), fence)
	if !fenced && isTidy(records.Bytes(), delimiter, blanks) {
		return records
	}
	return span.Sift(records, s.pool, s.format, func(dst, rec []byte) []byte {
		body := s.format.Body(rec)
		if len(bytes.TrimLeft(body, blanks)) == 0 || fenced && bytes.Equal(bytes.TrimSpace(body), fence) {
			return dst
		}
		if blanks != "" {
			body = bytes.TrimRight(body, "\r")
		}
		return append(append(dst, body...), delimiter...)
	})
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
