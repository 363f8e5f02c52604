package record

import (
	"bytes"
	"fmt"

	"github.com/gomap/gomap/internal/option"
)

// longestGuessedRow is the bytes after which an open quote, in what was only
// guessed to be CSV, is taken for a stray one.
const longestGuessedRow = 16 << 20

func errUnclosedQuote() error {
	return fmt.Errorf("a quoted csv field is never closed (%v lines ignores quotes)", option.Format)
}

// nextCSV finds a record that runs through the next newline outside quotes.
//
// Quoting follows Python's csv module. A quote opens a field only as its first
// byte, and is plain data elsewhere. Inside, two quotes stand for one, and a
// single quote closes.
func (s *Scanner) nextCSV(data []byte, atEOF bool) (int, error) {
	for {
		line, whole := s.readLine(data)
		if !whole && !atEOF {
			return 0, nil
		}
		s.quoted = endsQuoted(line, s.quoted, s.format.opts.Comma)
		switch {
		case s.format.opts.Guessed && s.line > longestGuessedRow:
			return len(data), errUnclosedQuote()
		case !s.quoted && whole:
			return s.line, nil
		case !s.quoted:
			return len(data), nil
		case !whole:
			return len(data), errUnclosedQuote()
		}
	}
}

// skimCSV measures the whole records at the front of data. It is nextCSV
// without a cursor to keep, and it only counts the lines before the first quote.
func (f *Format) skimCSV(data []byte) Extent {
	quote := bytes.IndexByte(data, '"')
	if quote < 0 {
		return f.skimCounted(data)
	}
	found := f.skimCounted(data[:quote])
	start, lines, quoted := found.Bytes, found.Lines, false
	for {
		n := bytes.IndexByte(data[start:], '\n')
		if n < 0 {
			return found
		}
		quoted = endsQuoted(data[start:start+n], quoted, f.opts.Comma)
		start, lines = start+n+1, lines+1
		if !quoted {
			found = Extent{start, found.Records + 1, lines}
		}
	}
}

// endsQuoted reports whether line ends inside a quoted field, given whether it
// starts in one.
//
// It reads backwards, because a line's last quote usually settles the matter.
// An even run of quotes changes nothing. An odd run where a field could start
// opens a field or closes one. An odd run anywhere else closes a field or is
// plain data: either way what follows it is unquoted, whatever came before.
func endsQuoted(line []byte, quoted bool, comma byte) bool {
	flipped := false
	for {
		last := lastIndexByte(line, '"')
		if last < 0 {
			return quoted != flipped
		}
		first := last
		for first > 0 && line[first-1] == '"' {
			first--
		}
		line = line[:first]
		if run := last - first + 1; run%2 == 0 {
			continue
		}
		if !fieldStartsAfter(line, comma) {
			return flipped
		}
		flipped = !flipped
	}
}

// fieldStartsAfter reports whether a field would start after the front of a
// line, were that outside quotes. A lone CR counts, as readers end a row there.
func fieldStartsAfter(front []byte, comma byte) bool {
	n := len(front)
	return n == 0 || isComma(front[n-1], comma) || front[n-1] == '\r' || string(front) == bom
}

// isComma reports whether c separates fields.
func isComma(c, comma byte) bool {
	if comma != 0 {
		return c == comma
	}
	return c == ',' || c == ';' || c == '\t' || c == '|'
}

// SplitFields returns the fields of one csv record with their quoting undone.
// It drops a leading byte-order mark and the line ending. A comma of 0 means
// any of the usual four.
func SplitFields(line string, comma byte) []string {
	var fields []string
	for _, field := range rawFields([]byte(line), comma) {
		fields = append(fields, string(unquote(field)))
	}
	return fields
}

// rawFields is SplitFields with the quotes left on.
func rawFields(row []byte, comma byte) (fields [][]byte) {
	for rest := bytes.TrimRight(trimBOM(row), "\r\n"); ; {
		end := fieldEnd(rest, comma)
		if fields = append(fields, rest[:end]); end == len(rest) {
			return fields
		}
		rest = rest[end+1:]
	}
}

// fieldEnd returns the length of row's first field, quotes included.
func fieldEnd(row []byte, comma byte) int {
	end := 0
	if startsWith(row, '"') {
		end = closingQuote(row)
	}
	for end < len(row) && !isComma(row[end], comma) {
		end++
	}
	return end
}

// closingQuote returns the index of the quote that closes the one at field[0],
// or len(field) if there is none.
func closingQuote(field []byte) int {
	for i := 1; ; i += 2 {
		n := bytes.IndexByte(field[i:], '"')
		if n < 0 {
			return len(field)
		}
		if i += n; !startsWith(field[i+1:], '"') {
			return i
		}
	}
}

// unquote returns a field's value, as a slice of it where possible.
func unquote(field []byte) []byte {
	if !startsWith(field, '"') {
		return field
	}
	end := closingQuote(field)
	inside, after := field[1:end], field[min(end+1, len(field)):]
	if len(after) == 0 && bytes.IndexByte(inside, '"') < 0 {
		return inside
	}
	return append(bytes.ReplaceAll(inside, []byte(`""`), []byte(`"`)), after...)
}
