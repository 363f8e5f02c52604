package sink

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// repeatedLine finds the header of a command that prints it only with its first
// row, so that running it on the input's header alone showed nothing.
type repeatedLine struct {
	watch    bool
	columns  []string // of the input
	first    string   // a digest of the first line of the first result
	deciding bool     // the first line of a result is being gathered
	line     []byte
}

// examine takes more of a result's first line, and returns what to write.
func (r *repeatedLine) examine(p, delimiter []byte) (line, rest []byte, err error) {
	end := bytes.Index(p, delimiter)
	if end < 0 {
		if r.line = append(r.line, p...); len(r.line) < span.Size {
			return nil, nil, nil
		}
		r.deciding = false
		return r.take(), nil, nil
	}
	end += len(delimiter)
	line, rest, r.deciding = append(r.take(), p[:end]...), p[end:], false
	switch digest := checkpoint.Digest(line); {
	case r.first == "":
		r.first = digest
	case digest != r.first:
	case r.namesColumns(string(line[:len(line)-len(delimiter)])):
		line = nil
	default:
		return nil, nil, errors.New("two results open with the same line, which may be a header or data (--output-header 1 keeps it once; --output-header 0 keeps every line)")
	}
	return line, rest, nil
}

func (r *repeatedLine) take() (line []byte) {
	line, r.line = r.line, nil
	return line
}

// namesColumns reports whether a field of line is the name of an input column.
// Words between blanks count only if most are, since prose has such words too.
func (r *repeatedLine) namesColumns(line string) bool {
	isColumn := func(field string) bool { return field != "" && slices.Contains(r.columns, field) }
	if strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[") {
		return false
	}
	words := strings.Fields(line)
	others := slices.DeleteFunc(slices.Clone(words), isColumn)
	return slices.ContainsFunc(record.SplitFields(line, 0), isColumn) || 2*len(others) < len(words)
}
