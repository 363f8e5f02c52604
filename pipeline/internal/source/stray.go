package source

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gomap/gomap/pipeline/internal/span"
)

// A spreadsheet may have a row of units below its header, and one of totals at its end. To skip
// either would be a guess, so it is a job like any other, and the user is told.

// totalWords start such a row.
var totalWords = []string{"total", "totals", "grand total", "sum", "summe", "gesamt"}

// remarkOnStrays looks at the rows of s that may be its file's first and last.
func (r *reader) remarkOnStrays(f *file, s span.Span) {
	text := s.Bytes()
	if r.notice == nil || r.closed.Load() || r.Use != Arguments || r.head == nil || len(r.head.Columns) < 2 || text == nil {
		return
	}
	say := func(what string) {
		r.notice(fmt.Sprintf("%s seems to have a row of %s, which runs as any other", f.Name, what))
	}
	if r.looked != f {
		if r.looked = f; r.topOf(text).opensWithUnits() {
			say("units below its header")
		}
	}
	text = bytes.TrimRight(text, ",;\t\r\n")
	last := r.fields(text[bytes.LastIndexByte(text, '\n')+1:])
	if len(last) > 1 && slices.Contains(totalWords, strings.ToLower(strings.Trim(last[0], " :"))) {
		say("totals")
	}
}

// opensWithUnits reports whether the first row has no number, but text in a column of numbers.
func (t table) opensWithUnits() bool {
	isNumber := func(cell string) bool { return kindOf(cell) == number }
	return len(t) > 2 && !slices.ContainsFunc(t[0], isNumber) && filled(t[0]) > 0 && t.judge().suggestsNames()
}
