package source

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
)

// measureHeader returns the extent of the header at the start of head, and
// whether head is long enough to tell.
func (l *layout) measureHeader(head []byte, atEOF bool) (header record.Extent, known bool) {
	lines := l.lines()
	whole, _ := lines.NewScanner().Scan(head, atEOF) // the cutter reports it, with its position
	if l.headerPrefix != "" {                        // blank lines above such a header are part of it
		rest := bytes.TrimLeft(bytes.TrimPrefix(head[:whole.Bytes], []byte(byteOrderMark)), "\r\n")
		if len(rest) == 0 && !atEOF {
			return header, false
		}
		if bytes.HasPrefix(rest, []byte(l.headerPrefix)) && l.endsInNewline() {
			header.Bytes = bytes.LastIndexByte(head[:whole.Bytes-len(rest)], '\n') + 1
			header.Lines = bytes.Count(head[:header.Bytes], []byte("\n"))
		}
	}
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

// columns returns the names in the last line of header.
func (l *layout) columns(header []byte) []string {
	if len(header) == 0 {
		return nil
	}
	var last []byte
	for last = range l.lines().All(header) {
	}
	return l.fields(bytes.TrimPrefix(bytes.TrimPrefix(last, []byte(byteOrderMark)), []byte(l.headerPrefix)))
}

// fields divides a row.
func (l *layout) fields(row []byte) []string {
	if l.isCSV() {
		return l.format.Options().SplitFields(string(row))
	}
	line := strings.TrimSuffix(strings.TrimPrefix(string(l.lines().Body(row)), byteOrderMark), "\r")
	switch {
	case l.Colsep != "":
		return strings.Split(line, l.Colsep)
	case strings.Contains(line, "\t") || l.format.Options().Name == "tsv":
		return strings.Split(line, "\t")
	}
	return strings.Fields(line)
}

// lines returns the format in which a header is counted.
func (l *layout) lines() *record.Format {
	if l.isCSV() { // where a column's name may hold a newline
		return l.format
	}
	lines, _ := record.New(record.Options{Delimiter: string(l.format.Delimiter())}) // that was good before
	return lines
}

// located returns l with the header that the top rows of a table show, and whether
// more of them could not change that. A command that reads the table itself gets a header,
// unless that would drop or repeat what is plainly a record. One that gets arguments would
// lose a job to it, so there it takes evidence, and the error says when there is none.
func (l layout) located(head []byte, atEOF bool) (_ layout, sure bool, err error) {
	whole, _ := l.format.NewScanner().Scan(head, atEOF) // the cutter reports it, with its position
	rows := l.topOf(head[:whole.Bytes])
	if at, found := rows.naming(l.Names); found {
		l.headerLines = at + 1
		return l, true, nil
	}
	at, is := rows.header()
	switch l.headerLines = at + 1; {
	case l.movesHeader && at == 0 && len(rows) > 0 && rows.opensWithRecord(l.anyLine || l.Needs != nil):
		l.headerLines = 0
	case is == names, l.Use != Arguments:
		return l, is.suggestsNames() || rows.declaresComma() && len(rows) > 1 || len(rows) >= topRows || rows.startsFull(), nil
	case is == values && rows.declaresComma():
		l.headerLines = 1
	case is == values:
		l.headerLines = 0
	default:
		err = unclearHeader(at)
	}
	return l, len(rows) >= topRows, err
}

// topOf returns the first of some whole rows.
func (l *layout) topOf(whole []byte) (rows table) {
	for row := range l.format.All(whole[:l.format.Prefix(whole, topRows, len(whole)).Bytes]) {
		rows = append(rows, l.fields(row))
	}
	return rows
}

func unclearHeader(row int) error {
	return fmt.Errorf("cannot tell whether the first row is a header (%v %d skips it; %v %d makes it a record)", option.Header, row+1, option.Header, row)
}

// sharedByParts returns l with the header of an input whose name implies none, if that opens with
// one. A command would otherwise take a record of each later part for it.
func (l layout) sharedByParts(head []byte) (_ layout, err error) {
	const longestName = 3 // words
	switch rows := l.guessTable(head); {
	case l.headerPrefix != "" || !rows.startsFull() || !OpensWithNames(rows) || len(rows[1]) != len(rows[0]):
	case slices.ContainsFunc(rows[0], func(cell string) bool { return len(strings.Fields(cell)) > longestName }): // it is prose
	case rows.judge() == names, !slices.ContainsFunc(rows[0], func(cell string) bool { return !hasColumnWord(cell) }):
		l.headerLines = 1
	default:
		err = unclearHeader(0)
	}
	return l, err
}
