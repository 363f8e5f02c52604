package source

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// A layout says how input is arranged: its records, and the header before them.
type layout struct {
	format       *record.Format // of the records that are dealt
	fileFormat   *record.Format // of those in files, if Sources are combined
	headerLines  int
	headerPrefix string
	colsep       string
	text         bool // gomap reads the records as text: a list of arguments
}

func newLayout(c *Options, inputs []*file) (*layout, error) {
	options := record.Options{Name: c.Format, Delimiter: c.Delimiter, Lines: c.RecordLines, Start: c.RecordStart}
	if options == (record.Options{}) && len(c.Lists) == 0 {
		for i, in := range inputs {
			implied := record.Implied(in.path)
			if i > 0 && implied != options.Name {
				return nil, fmt.Errorf("the names of %s and %s imply different formats (--format settles it)", inputs[0].Name, in.Name)
			}
			options.Name = implied
		}
	}
	if options.Name == "csv" && len(c.Colsep) == 1 {
		options.Comma = c.Colsep[0]
	}
	l := &layout{headerPrefix: c.HeaderPrefix, colsep: c.Colsep, text: c.Arguments && c.Delimiter != "\x00"}
	if c.Header != nil {
		l.headerLines = *c.Header
	} else if (options.Name == "csv" || options.Name == "tsv") && c.HeaderPrefix == "" {
		l.headerLines = 1
	}
	var err error
	if l.fileFormat, err = record.New(options); err != nil {
		return nil, err
	}
	if l.format = l.fileFormat; combines(c.Lists) {
		l.format, err = record.New(record.Options{Delimiter: "\x00", Lines: len(c.Lists)})
		err = cmp.Or(err, failure.If(l.hasHeader(), "a header needs records from one file or stream, not from ::: or several sources"))
	}
	return l, err
}

func (l *layout) hasHeader() bool { return l.headerLines > 0 || l.headerPrefix != "" }

func (l *layout) isCSV() bool { return l.fileFormat.Options().Name == "csv" }

// sniff settles the separator of a CSV from its first bytes.
func (l *layout) sniff(head []byte) {
	if options := l.format.Options(); options.Name == "csv" && options.Comma == 0 {
		options.Comma = record.SniffComma(head)
		l.format, _ = record.New(options) // the options were good before
		l.fileFormat = l.format
	}
}

const byteOrderMark = "\ufeff"

// uncuttable says why an input that starts with head has no record on each line,
// if that shows.
func (l *layout) uncuttable(head []byte) string {
	first, _, _ := bytes.Cut(bytes.TrimPrefix(head, []byte(byteOrderMark)), []byte("\n"))
	switch first := string(bytes.TrimSpace(first[:min(len(first), 8)])); {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return "the input is UTF-16, whose lines do not end in one byte"
	case (first == "{" || first == "[") && l.format.Options() == record.Options{}:
		return "the input is indented JSON, whose values take several lines"
	}
	return ""
}

// measureHeader returns the extent of the header at the start of head, and
// whether head is long enough to tell.
func (l *layout) measureHeader(head []byte, atEOF bool) (header record.Extent, known bool) {
	lines := l.format
	if !l.isCSV() { // where a column's name may hold a newline
		lines, _ = record.New(record.Options{Delimiter: string(l.format.Delimiter())})
	}
	whole, _ := lines.NewScanner().Scan(head, atEOF) // the cutter reports it, with its position
	for left := l.headerLines; ; {
		rest := head[header.Bytes:whole.Bytes]
		prefixed := left == l.headerLines && l.headerPrefix != ""
		if len(rest) == 0 && (left > 0 || prefixed) {
			return header, atEOF
		}
		if !prefixed || !bytes.HasPrefix(bytes.TrimPrefix(rest, []byte(byteOrderMark)), []byte(l.headerPrefix)) {
			if left--; left < 0 {
				return header, true
			}
		}
		line := lines.Prefix(rest, 1, math.MaxInt)
		header = record.Extent{Bytes: header.Bytes + line.Bytes, Lines: header.Lines + line.Lines}
	}
}

// sameHeader compares headers, however an editor saved them.
func sameHeader(a, b []byte) bool {
	plain := func(header []byte) string {
		return strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(string(header), byteOrderMark), "\r\n", "\n"), "\n")
	}
	return plain(a) == plain(b)
}

// columns returns the names in the last line of header.
func (l *layout) columns(header []byte) []string {
	if len(header) == 0 {
		return nil
	}
	line := strings.TrimPrefix(string(header), byteOrderMark)
	if l.isCSV() {
		for rec := range l.format.All(header) {
			line = string(rec)
		}
		return record.SplitFields(line, l.format.Options().Comma)
	}
	delimiter := string(l.format.Delimiter())
	lines := strings.Split(strings.TrimSuffix(line, delimiter), delimiter)
	line = strings.TrimSuffix(strings.TrimPrefix(lines[len(lines)-1], l.headerPrefix), "\r")
	switch {
	case l.colsep != "":
		return strings.Split(line, l.colsep)
	case strings.Contains(line, "\t") || l.format.Options().Name == "tsv":
		return strings.Split(line, "\t")
	}
	return strings.Fields(line)
}
