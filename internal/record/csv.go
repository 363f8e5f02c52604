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
func (s *Scanner) nextCSV(data []byte, atEOF bool) (int, error) {
	for {
		line, whole := s.readLine(data)
		if !whole && !atEOF {
			return 0, nil
		}
		s.quoting = s.quoting.after(line, s.format.opts.dialect())
		switch {
		case s.format.opts.Guessed && s.line > longestGuessedRow:
			return len(data), errUnclosedQuote()
		case s.quoting == outside && whole:
			return s.line, nil
		case s.quoting == outside:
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
	start, lines, q := found.Bytes, found.Lines, outside
	plain := !bytes.Contains(data[start:], escapedQuote)
	for {
		n := bytes.IndexByte(data[start:], '\n')
		if n < 0 {
			return found
		}
		if line := data[start : start+n]; plain {
			q = q.afterPlain(line, f.opts.Comma)
		} else {
			q = q.after(line, f.opts.dialect())
		}
		start, lines = start+n+1, lines+1
		if q == outside {
			found = Extent{start, found.Records + 1, lines}
		}
	}
}

// isComma reports whether c separates fields.
func isComma(c, comma byte) bool {
	if comma != 0 {
		return c == comma
	}
	return c == ',' || c == ';' || c == '\t' || c == '|'
}

// SplitFields returns the fields of one csv record with their quoting undone.
// It drops a leading byte-order mark and the line ending. It goes by what o says
// of csv.
func (o Options) SplitFields(line string) []string {
	var fields []string
	for _, field := range rawFields([]byte(line), o.dialect()) {
		fields = append(fields, string(unquote(field, o.dialect())))
	}
	return fields
}

// rawFields is SplitFields with the quotes left on.
func rawFields(row []byte, d dialect) (fields [][]byte) {
	for rest := bytes.TrimRight(trimBOM(row), "\r\n"); ; {
		end := fieldEnd(rest, d)
		if fields = append(fields, rest[:end]); end == len(rest) {
			return fields
		}
		rest = rest[end+1:]
	}
}

// fieldEnd returns the length of row's first field, quotes included.
func fieldEnd(row []byte, d dialect) int {
	field := d.trim(row)
	end := len(row) - len(field) + quotedLength(field, d)
	for end < len(row) && !isComma(row[end], d.comma) {
		end++
	}
	return end
}
