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
	likelyNames // or a record with an odd value, which must not be lost
	values
)

func (v verdict) suggestsNames() bool { return v == names || v == likelyNames }

// naming returns the first of the rows in which count finds the most names.
func (t table) naming(count func(columns []string) int) (at int, found bool) {
	most := 0
	for i := 0; count != nil && i < len(t); i++ {
		if n := count(t[i]); (n > most || n == most && n > 0 && t.isTitleOf(at, i)) && (n > 1 || t.mayOpenAt(i)) {
			at, most = i, n
		}
	}
	return at, most > 0
}

// isTitleOf reports whether a row only mentions a name that a later one has as a column's.
func (t table) isTitleOf(row, later int) bool {
	is, isLone := t[later:].judge(), filled(t[row]) == 1 && t[row][0] != "" && filled(t[later]) > 1
	return is == names && t[row:].judge() != names || is != values && isLone
}

// mayOpenAt reports whether the rows above one may be titles, or facts such as "Exported,2024-01-01".
// Otherwise a name in it is a value that happens to be one.
func (t table) mayOpenAt(at int) bool {
	isFact := func(cell string) bool { return kindOf(cell) == number || kindOf(cell) == year }
	if areColumnWords(t[at]) {
		return true
	}
	for i, row := range t[:at] {
		if filled(row) < filled(t[at]) || strings.HasPrefix(row[0], "#") || len(row) == 1 && strings.ContainsAny(row[0], " =") {
			continue
		}
		mayBeHeader := !slices.ContainsFunc(row, isFact) && (i == 0 || slices.ContainsFunc(row, hasColumnWord))
		if is := t[at:].judge(); is == values || is != names && mayBeHeader {
			return false
		}
	}
	return true
}

// header returns the row that would be the header, and what that holds. Blank rows
// and Excel's "sep=" come before it, and so do titles if it seems to hold names.
func (t table) header() (at int, is verdict) {
	if t.declaresComma() {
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
			if is := t[below:].judge(); is.suggestsNames() && (below == at || t[at:].judge() != values) {
				return below, is
			}
			break
		}
	}
	if is = t[at:].judge(); is == unclear && (t.declaresComma() && slices.ContainsFunc(t[at], hasColumnWord) || len(t) == at+1 && areColumnWords(t[at])) {
		is = names
	}
	return at, is
}

func (t table) declaresComma() bool {
	return len(t) > 0 && strings.HasPrefix(strings.ToLower(t[0][0]), "sep=")
}

// OpensWithNames reports whether the first of some rows has the look of a table's header.
func OpensWithNames(rows [][]string) bool {
	if len(rows) < 2 || len(rows[0]) == 1 && strings.Contains(rows[0][0], " ") { // a line of text
		return false
	}
	is := table(rows).judge()
	isTable := len(rows[0]) > 1 && len(rows[1]) == len(rows[0])
	return is == names || isTable && (is == likelyNames || is == unclear && slices.ContainsFunc(rows[0], endsInColumnWord))
}

// opensWithRecord reports whether the first row is plainly one: its cells are written as some below, and
// its numbers do not count columns, as 0, 1, 2 do. With anyWord, a word is taken for a value too.
func (t table) opensWithRecord(anyWord bool) bool {
	var numbers []int
	for i, top := range t[0] {
		isAlike := func(row []string) bool {
			return i < len(row) && (shapeOf(row[i]) == shapeOf(top) || kindOf(row[i]) == kindOf(top) && (kindOf(top) == path || anyWord && kindOf(top) != number))
		}
		if len(t) > 1 && !slices.ContainsFunc(t[1:], isAlike) {
			return false
		}
		if n, err := strconv.Atoi(top); err == nil {
			numbers = append(numbers, n-i)
		}
	}
	countsUp := len(numbers) > 1 && len(slices.Compact(numbers)) == 1
	return !countsUp && t.judge() == values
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

// judge says what the first row holds. One word above numbers or paths may be an odd
// value, so it takes a second sign to make a header: another such column, or a usual name.
func (t table) judge() verdict {
	var signs [allSigns]int
	var named bool
	var differing []string
	for i, top := range t[0] {
		var below cells
		for _, row := range t[1:] {
			if i < len(row) && kindOf(row[i]) != empty {
				below = append(below, row[i])
			}
		}
		sign := below.compare(top)
		if signs[sign]++; sign == otherKind && !slices.Contains(differing, top) {
			differing = append(differing, top)
		}
		kind := kindOf(top)
		named = named || (kind == word || kind != number && sign == otherKind && below.mostly(number, year)) && below.isNamedBy(top)
	}
	isHeader := len(differing) > 1 || named && (signs[otherKind] > 0 || signs[lacksDigits] > 0 && slices.ContainsFunc(t[0], endsInColumnWord))
	switch alike := signs[sameText]+signs[sameKind] > 0; {
	case !alike && isHeader:
		return names
	case !alike && signs[otherKind] > 0:
		return likelyNames
	case signs[sameText] > 0 && !isHeader, signs[sameKind] > 0 && signs[otherKind] == 0 && !named:
		return values
	}
	return unclear
}

// A sign is how a cell compares with those below it.
type sign int

const (
	noSign      sign = iota
	sameText         // but for its digits, or but for the name before an extension
	sameKind         // a number among numbers, or a path among paths
	otherKind        // text above numbers, or a name above paths
	lacksDigits      // a word above codes
	allSigns
)

// cells are those of one column, below the first row, that are not empty.
type cells []string

func (c cells) compare(top string) sign {
	kind := kindOf(top)
	isPath, shape := kind == path || kind == dotted, shapeOf(top)
	resembles := func(cell string) bool {
		return shapeOf(cell) == shape || isPath && filepath.Ext(top) != "" && filepath.Ext(cell) == filepath.Ext(top)
	}
	switch {
	case kind == year, kind == empty: // a column may well be called that
	case kind == number:
		if len(c) == 0 || c.mostly(number, year) || slices.Contains(c, top) {
			return sameKind
		}
	case slices.ContainsFunc(c, resembles):
		return sameText
	case kind == path && (len(c) == 0 || c.mostly(path, dotted)), kind == dotted && c.mostly(dotted):
		return sameKind
	case unicode.IsDigit(rune(shape[0])): // as likely 5kg as 2024Q1
	case c.mostly(number, year), c.mostly(path, dotted):
		return otherKind
	case kind == word && c.mostly(code, number, year, path, dotted):
		return lacksDigits
	}
	return noSign
}

// mostly reports whether more than three in four cells are of the given kinds.
func (c cells) mostly(kinds ...cellKind) bool {
	n := 0
	for _, cell := range c {
		if slices.Contains(kinds, kindOf(cell)) {
			n++
		}
	}
	return 4*n > 3*len(c)
}

// isNamedBy reports whether top is a usual name for a column, and the words of c are not.
func (c cells) isNamedBy(top string) bool {
	return hasColumnWord(top) && !slices.ContainsFunc(c, func(cell string) bool { return kindOf(cell) == word && hasColumnWord(cell) })
}
