package record

import "bytes"

// A quoting says whether a place in a row is inside a quoted field.
//
// Quoting follows Python's csv module. A quote opens a field only as its first byte,
// and is plain data elsewhere. Inside, two quotes stand for one, and a single quote
// closes. Some writers put a backslash before a quote instead. A field is read their
// way if the input's first rows are, and otherwise from its first \" that could not be
// its end. So no valid CSV changes its meaning.
type quoting uint8

const (
	outside quoting = iota
	doubling
	escaping
)

// A dialect is how one CSV is written.
type dialect struct {
	comma           byte
	escaped, padded bool
}

func (o *Options) dialect() dialect { return dialect{o.Comma, o.Escaped, o.Padded} }

// trim returns text, which starts with a field, without the padding before that.
func (d dialect) trim(text []byte) []byte {
	if d.padded {
		return bytes.TrimLeft(text, " ")
	}
	return text
}

// SniffEscapes reports whether the first rows of a CSV have a whole field that only
// backslashes before its quotes can explain.
func SniffEscapes(head []byte, comma byte) bool {
	if !bytes.Contains(head, escapedQuote) {
		return false
	}
	f, _ := New(Options{Name: "csv", Comma: comma})
	whole, _ := f.NewScanner().Scan(head, false)
	for row := range f.All(head[:whole.Bytes]) {
		for _, field := range rawFields(row, f.opts.dialect()) {
			if inside, quoted := bytes.CutPrefix(field, []byte(`"`)); quoted {
				if end, q := doubling.closingQuote(inside, f.opts.dialect()); q == escaping && end == len(inside)-1 {
					return true
				}
			}
		}
	}
	return false
}

var escapedQuote = []byte(`\"`)

// after returns the quoting at the end of line, given that at its start.
func (q quoting) after(line []byte, d dialect) quoting {
	if q != escaping && !bytes.Contains(line, escapedQuote) {
		return q.afterPlain(line, d.comma)
	}
	for line = trimBOM(line); ; line = line[1:] {
		if q == outside && startsWith(line, '"') {
			q, line = doubling, line[1:]
		}
		if q != outside {
			var end int
			if end, q = q.closingQuote(line, d); end == len(line) {
				return q
			}
			q, line = outside, line[end:]
		}
		for len(line) > 0 && !isComma(line[0], d.comma) && line[0] != '\r' {
			line = line[1:]
		}
		if len(line) == 0 {
			return outside
		}
	}
}

// afterPlain is after, where backslashes do not matter.
//
// It reads backwards, because a line's last quote usually settles the matter.
// An even run of quotes changes nothing. An odd run where a field could start
// opens a field or closes one. An odd run anywhere else closes a field or is
// plain data: either way what follows it is unquoted, whatever came before.
func (q quoting) afterPlain(line []byte, comma byte) quoting {
	flipped := outside
	for {
		last := lastIndexByte(line, '"')
		if last < 0 {
			return q ^ flipped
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
		flipped ^= doubling
	}
}

// fieldStartsAfter reports whether a field would start after the front of a
// line, were that outside quotes. A lone CR counts, as readers end a row there.
func fieldStartsAfter(front []byte, comma byte) bool {
	n := len(front)
	return n == 0 || isComma(front[n-1], comma) || front[n-1] == '\r' || string(front) == bom
}

// closingQuote returns the index of the quote that closes the field that text starts
// inside, or len(text) if there is none, and how the field is quoted up to there.
func (q quoting) closingQuote(text []byte, d dialect) (int, quoting) {
	if d.escaped {
		q = escaping
	}
	for i := 0; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text), q
		}
		i += n
		backslashes := 0
		for backslashes < n && text[i-1-backslashes] == '\\' {
			backslashes++
		}
		switch rest := text[i+1:]; {
		case backslashes%2 == 1 && (q == escaping || !startsWith(rest, '"') && !endsField(rest, d.comma)):
			q = escaping
		case startsWith(rest, '"'):
			i++
		default:
			return i, q
		}
	}
}

// endsField reports whether rest has nothing but padding before the end of a field.
func endsField(rest []byte, comma byte) bool {
	for comma != ' ' && startsWith(rest, ' ') {
		rest = rest[1:]
	}
	return len(rest) == 0 || isComma(rest[0], comma) || rest[0] == '\r' || rest[0] == '\n'
}

// quotedLength returns how many bytes of row are its first field's quotes, and what they enclose.
func quotedLength(row []byte, d dialect) int {
	if !startsWith(row, '"') {
		return 0
	}
	end, _ := doubling.closingQuote(row[1:], d)
	return min(end+2, len(row))
}

// unquote returns a field's value, as a slice of it where possible.
func unquote(field []byte, d dialect) []byte {
	if field = d.trim(field); !startsWith(field, '"') {
		return field
	}
	end, q := doubling.closingQuote(field[1:], d)
	inside, after := field[1:end+1], field[min(end+2, len(field)):]
	if len(after) == 0 && q == doubling && bytes.IndexByte(inside, '"') < 0 {
		return inside
	}
	value := make([]byte, 0, len(field))
	for i := 0; i < len(inside); i++ {
		if c, rest := inside[i], inside[i+1:]; c == '"' && startsWith(rest, '"') || q == escaping && c == '\\' && (startsWith(rest, '"') || startsWith(rest, '\\')) {
			i++
		}
		value = append(value, inside[i])
	}
	return append(value, after...)
}
