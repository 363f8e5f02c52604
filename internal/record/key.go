package record

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gomap/gomap/internal/option"
)

// NewKey returns a function that extracts the key field from a record.
//
// The field is a column number from 1, a name in columns, or else a JSON path.
// Columns are divided as the format says for csv and tsv, else by colsep, else
// by runs of blanks. A record without the column has an empty key. Neither a
// byte-order mark nor a CRLF changes a key.
//
// The function is safe for concurrent use. Its result is read-only, and is a
// slice of the record unless something had to be unescaped.
func (f *Format) NewKey(field, colsep string, columns []string) (func(rec []byte) []byte, error) {
	extract, err := f.keyExtractor(field, colsep, columns)
	if err != nil {
		return nil, err
	}
	return func(rec []byte) []byte { return extract(f.trimCR(trimBOM(f.Body(rec)))) }, nil
}

func (f *Format) keyExtractor(field, colsep string, columns []string) (func(body []byte) []byte, error) {
	number, err := strconv.Atoi(field)
	isNumber, named := err == nil, slices.Index(columns, field)
	switch {
	// A number that counts to no column may still name one, as a year does.
	case named >= 0 && (!isNumber || number < 1 || number > len(columns)):
		return f.column(named, colsep), nil
	case isNumber && number >= 1:
		return f.column(number-1, colsep), nil
	case isNumber:
		return nil, fmt.Errorf("%v %s: columns are numbered from 1", option.Key, field)
	case field == "":
		return nil, fmt.Errorf("%v needs a column number, a column name or a JSON path", option.Key)
	case len(columns) > 0:
		return nil, fmt.Errorf("%v %q names no column; the columns are %s", option.Key, field, strings.Join(columns, ", "))
	case f.kind == csv || f.opts.Name == "tsv":
		return nil, fmt.Errorf("%v %q names no column, as there is no header; give a column number", option.Key, field)
	}
	path, ok := gjsonPath(field)
	if !ok {
		return nil, fmt.Errorf(`%v %q is not a plain path such as .user.id or .tags[0]["a b"]; have an earlier command compute the key`, option.Key, field)
	}
	return func(body []byte) []byte { return jsonKey(body, path) }, nil
}

// column returns a function that extracts the column after the first skip.
func (f *Format) column(skip int, colsep string) func(row []byte) []byte {
	switch {
	case f.kind == csv:
		d := f.opts.dialect()
		if d.comma == 0 && len(colsep) == 1 {
			d.comma = colsep[0]
		}
		return func(row []byte) []byte { return csvColumn(row, skip, d) }
	case f.opts.Name == "tsv":
		colsep = "\t"
	case colsep == "":
		return func(row []byte) []byte { return blankColumn(row, skip) }
	}
	sep := []byte(colsep)
	return func(row []byte) []byte { return separatedColumn(row, skip, sep) }
}

func csvColumn(row []byte, skip int, d dialect) []byte {
	for range skip {
		end := fieldEnd(row, d)
		if end == len(row) {
			return nil
		}
		row = row[end+1:]
	}
	return unquote(row[:fieldEnd(row, d)], d)
}

func separatedColumn(row []byte, skip int, sep []byte) []byte {
	for ; skip > 0 && len(row) > 0; skip-- {
		_, row, _ = bytes.Cut(row, sep)
	}
	column, _, _ := bytes.Cut(row, sep)
	return column
}

// blankColumn divides row as awk does. Line endings count as blanks, for the
// sake of records of several lines.
func blankColumn(row []byte, skip int) []byte {
	blank := func(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
	for end := 0; ; skip-- {
		start := end
		for start < len(row) && blank(row[start]) {
			start++
		}
		for end = start; end < len(row) && !blank(row[end]); {
			end++
		}
		if skip == 0 || start == end {
			return row[start:end]
		}
	}
}
