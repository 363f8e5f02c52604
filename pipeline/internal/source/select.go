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

	seen    int   // records, modulo Parts
	offered int64 // bytes
}

// Opened notes the format.
func (s *selection) Opened(head Head) error {
	s.format = head.Format
	return s.Consumer.Opened(head)
}

// emit offers what is selected of records. done is the share of the input that has
// been read with them, or 0 if that is not known.
func (s *selection) emit(records span.Span, done float64) error {
	if s.tidies {
		records = tidy(records, s.pool, s.format)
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

// tidy returns arguments without their blank lines, empty rows and carriage returns.
func tidy(s span.Span, pool *buffer.Pool, format *record.Format) span.Span {
	delimiter, blanks := format.Delimiter(), ""
	if string(delimiter) == "\n" {
		blanks = " \t\r"
	}
	if comma := format.Options().Comma; comma != 0 {
		blanks += string([]byte{comma, '"'})
	}
	if isTidy(s.Bytes(), delimiter, blanks) {
		return s
	}
	return span.Sift(s, pool, format, func(dst, rec []byte) []byte {
		body := format.Body(rec)
		if len(bytes.TrimLeft(body, blanks)) == 0 {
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
