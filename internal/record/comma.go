package record

import (
	"bytes"
	"slices"
	"strings"
)

// commas are the separators that SniffComma knows, in order of preference.
const commas = ",;\t|"

// sniffRows is how many records a guess looks at.
const sniffRows = 100

// SniffComma guesses a CSV file's separator from its first bytes: a comma, a
// semicolon, a tab or a bar.
//
// Excel's "sep=" line decides if there is one. Otherwise the separator is the
// one that divides the most rows into the same number of fields, so a title or
// a comment does not mislead. With nothing to go on it is a comma.
func SniffComma(head []byte) byte {
	head = trimBOM(head)
	first, _, _ := bytes.Cut(head, []byte("\n"))
	declared, ok := bytes.CutPrefix(bytes.ToLower(bytes.Trim(first, "\"\r")), []byte("sep="))
	if ok && len(declared) == 1 && isComma(declared[0], 0) {
		return declared[0]
	}
	rows := sampleRows(head)
	best, bestScore := commas[0], []int{0, 0, 0}
	for i := range commas {
		if score := scoreComma(rows, i); slices.Compare(score, bestScore) > 0 {
			best, bestScore = commas[i], score
		}
	}
	return best
}

// SniffPadding reports whether the first rows of a CSV are typed as "a, b, c" throughout.
func SniffPadding(head []byte, comma byte) bool {
	f, _ := New(Options{Name: "csv", Comma: comma, Padded: true})
	padded := 0
	for _, row := range f.firstRecords(head) {
		for _, field := range rawFields(row, f.opts.dialect())[1:] {
			if startsWith(field, ' ') {
				padded++
			} else if len(field) > 0 && field[0] != '"' {
				return false
			}
		}
	}
	return padded > 1
}

// A rowSample counts the separators outside one row's quotes.
type rowSample struct {
	count   [len(commas)]int
	decimal int // commas between digits, which may be decimal marks
	spaced  int // commas before a space, as in prose
}

// scoreComma rates commas[i]: by how many rows have the same number of them,
// then by how many those rows have that cannot be decimal marks, then by how many cannot be prose.
func scoreComma(rows []rowSample, i int) []int {
	best := []int{0, 0, 0}
	for _, model := range rows {
		score := []int{0, 0, 0}
		for _, row := range rows {
			if n := row.count[i]; n > 0 && n == model.count[i] {
				if commas[i] == ',' {
					n, score[2] = n-row.decimal, score[2]-row.spaced
				}
				score[0]++
				score[1] += n
			}
		}
		if slices.Compare(score, best) > 0 {
			best = score
		}
	}
	return best
}

// sampleRows measures the first rows of head. It leaves out comments, unless
// they are all there is: a header may start with # too.
func sampleRows(head []byte) []rowSample {
	var rows []rowSample
	var lastComment rowSample
	s := Scanner{format: &Format{kind: csv, delim: []byte("\n")}}
	for len(head) > 0 && len(rows) < sniffRows {
		if startsWith(head, '#') {
			var comment []byte
			comment, head, _ = bytes.Cut(head, s.format.delim)
			lastComment = sampleRow(comment)
			continue
		}
		size, _, _ := s.next(head, true)
		rows, head = append(rows, sampleRow(head[:size])), head[size:]
	}
	if len(rows) == 0 {
		return []rowSample{lastComment}
	}
	return rows
}

func sampleRow(row []byte) (sample rowSample) {
	for {
		end := fieldEnd(row, dialect{})
		if end == len(row) {
			return sample
		}
		sample.count[strings.IndexByte(commas, row[end])]++
		if row[end] == ',' && end > 0 && end+1 < len(row) && isDigit(row[end-1]) && isDigit(row[end+1]) {
			sample.decimal++
		} else if row[end] == ',' && startsWith(row[end+1:], ' ') {
			sample.spaced++
		}
		row = row[end+1:]
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
