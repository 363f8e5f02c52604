package source

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A table is the top rows of a CSV or a TSV.
type table [][]string

// A verdict says what a row holds.
type verdict int

const (
	unclear verdict = iota
	names
	values
)

// naming returns the first of the rows in which count finds the most names.
func (t table) naming(count func(columns []string) int) (at int, found bool) {
	most := 0
	for i := 0; count != nil && i < len(t); i++ {
		if n := count(t[i]); n > most {
			at, most = i, n
		}
	}
	return at, most > 0
}

// header returns the row that would be the header, and what that holds. Blank rows
// and Excel's "sep=" come before it, and so do titles if it plainly holds names.
func (t table) header() (at int, is verdict) {
	declared := len(t) > 0 && strings.HasPrefix(strings.ToLower(t[0][0]), "sep=")
	if declared {
		at++
	}
	for at < len(t) && filled(t[at]) == 0 {
		at++
	}
	if at >= len(t) {
		return 0, values
	}
	widest := filled(slices.MaxFunc(t, func(a, b []string) int { return filled(a) - filled(b) }))
	for below := at; below < len(t); below++ {
		if n := filled(t[below]); n > 1 && 2*n > widest {
			if t[below:].judge() == names && (below == at || t[at:].judge() != values) {
				return below, names
			}
			break
		}
	}
	if declared {
		return at, names
	}
	return at, t[at:].judge()
}

// startsFull reports whether the first row is neither blank nor a title.
func (t table) startsFull() bool { return len(t) > 0 && filled(t[0]) > 1 }

func filled(row []string) (cells int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			cells++
		}
	}
	return cells
}

// judge says what the first row holds, if some column tells and none disagrees.
func (t table) judge() verdict {
	all := unclear
	for i, top := range t[0] {
		var below []string
		for _, row := range t[1:] {
			if i < len(row) && kindOf(row[i]) != empty {
				below = append(below, row[i])
			}
		}
		switch one := judgeColumn(top, below); {
		case one == unclear, one == all:
		case all == unclear:
			all = one
		default:
			return unclear
		}
	}
	return all
}

// judgeColumn compares a cell with those below it.
func judgeColumn(top string, below []string) verdict {
	kind := kindOf(top)
	most := func(kinds ...cellKind) bool {
		n := 0
		for _, cell := range below {
			if slices.Contains(kinds, kindOf(cell)) {
				n++
			}
		}
		return 4*n > 3*len(below)
	}
	switch {
	case kind == year, kind == empty: // a column may well be called that
	case slices.Contains(below, top), kind != word && (len(below) == 0 || most(kind)):
		return values
	case kind != number && most(number, year), kind == word && most(path):
		return names
	}
	return unclear
}

// A cellKind is what a cell looks like.
type cellKind int

const (
	empty  cellKind = iota // or a mark for a missing value
	word                   // or any other text
	number                 // or an amount, a date or a time
	year
	path // or an address
)

func kindOf(cell string) cellKind {
	cell = strings.TrimSpace(cell)
	extension := filepath.Ext(cell)
	switch n, _ := strconv.Atoi(cell); {
	case slices.Contains([]string{"", "-", ".", "na", "n/a", "nan", "null", "none"}, strings.ToLower(cell)):
		return empty
	case 1900 <= n && n <= 2100:
		return year
	case strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter):
		return number
	case strings.ContainsAny(cell, "/@\\"), len(extension) > 1 && !strings.Contains(extension, " "):
		return path
	}
	return word
}
