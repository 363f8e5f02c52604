package record

import (
	"bytes"
	"slices"
	"strings"
)

// Sniff guesses the format of an input from its first bytes, which hold at least a
// line. The zero Options mean plain lines. Unless the guess is sure, a few more
// lines may change it. Blank lines and comments at the start are looked past.
func Sniff(head []byte) (guess Options, sure bool) {
	head = skipLines(trimBOM(head), "")
	opensWith := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case opensWith("##fileformat=VCF"):
		return Options{Name: "vcf", Guessed: true}, true
	case slices.ContainsFunc([]string{"@HD\t", "@SQ\t", "@RG\t", "@PG\t", "@CO\t"}, opensWith):
		return Options{Name: "sam", Guessed: true}, true
	case opensWith("{\""): // JSON, whose arrays look like quoted fields
		return Options{}, true
	}
	body := skipLines(head, commentMarks)
	switch {
	case startsWith(body, '@'):
		guess, sure = sniffFASTQ(body)
	case startsWith(body, '>'):
		guess, sure = sniffFASTA(body)
	default:
		sure = bytes.IndexByte(body, '\n') >= 0
	}
	if guess.Name != "" {
		guess.Mates, sure = SniffMates(guess.Name, body)
		return guess, sure
	}
	guess, isCSVSure := sniffCSV(head)
	return guess, sure && isCSVSure
}

// MayOpenFASTA reports whether head is no more than what comes before the first bases of a
// FASTA: blank lines, comments and one name.
func MayOpenFASTA(head []byte) bool {
	name, rest, _ := bytes.Cut(skipLines(trimBOM(head), ";"), []byte("\n"))
	return len(rest) == 0 && (len(name) == 0 || len(name) > 1 && name[0] == '>' && name[1] > ' ')
}

// commentMarks start the lines that may stand before the first read.
const commentMarks = ";#"

// skipLines returns text without the whole lines at its front that are blank, or start with one of marks.
func skipLines(text []byte, marks string) []byte {
	for {
		line, rest, whole := bytes.Cut(text, []byte("\n"))
		if !whole || !isBlank(line) && strings.IndexByte(marks, line[0]) < 0 {
			return text
		}
		text = rest
	}
}

// firstRecords returns the whole records at the start of head that a guess looks at.
func (f *Format) firstRecords(head []byte) [][]byte {
	whole, _ := f.NewScanner().Scan(head, false)
	return slices.Collect(f.All(head[:f.Prefix(head[:whole.Bytes], sniffRows, whole.Bytes).Bytes]))
}

// sniffFASTQ takes head for FASTQ if it starts with a read, or with a name and bases.
func sniffFASTQ(head []byte) (guess Options, sure bool) {
	f, _ := New(Options{Name: "fastq"})
	whole, err := f.NewScanner().Scan(head, false)
	_, rest, _ := bytes.Cut(head, f.delim)
	if whole.Records > 0 || err == nil && startsWithBases(rest) {
		guess = Options{Name: "fastq", Guessed: true}
	}
	return guess, len(rest) > 0
}

// sniffFASTA takes head for FASTA if bases follow its first names.
func sniffFASTA(head []byte) (guess Options, sure bool) {
	rest := skipLines(head, ">"+commentMarks)
	if startsWithBases(rest) {
		guess = Options{Name: "fasta", Guessed: true}
	}
	return guess, bytes.IndexByte(rest, '\n') >= 0
}

func startsWithBases(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return isBases(bytes.TrimRight(line, " \t\r"))
}

// sniffCSV takes head for CSV if its quotes mostly enclose fields or, with none to
// go by, if its rows have equally many commas or semicolons: a later one may have some.
func sniffCSV(head []byte) (guess Options, sure bool) {
	comma := SniffComma(head)
	f, _ := New(Options{Name: "csv", Comma: comma, Escaped: SniffEscapes(head, comma)})
	rows := f.firstRecords(head)
	if len(rows) == 0 && bytes.Contains(head, f.delim) { // the first row is inside quotes
		return Options{Name: "csv", Guessed: true}, false
	}
	var enclosing, stray int
	widths := map[int]bool{}
	for i, row := range rows {
		fields := rawFields(row, f.opts.dialect())
		if isTitle := i == 0 && len(fields) == 1; !isTitle && len(skipLines(row, "#")) > 0 {
			widths[len(fields)] = true
		}
		for _, field := range fields {
			if len(field) > 0 && quotedLength(field, f.opts.dialect()) == len(field) {
				enclosing++
			} else if bytes.IndexByte(field, '"') >= 0 {
				stray++
			}
		}
	}
	table := len(widths) == 1 && !widths[1] && (comma == ',' || comma == ';')
	if enclosing > stray || stray == 0 && table {
		guess = f.Options()
		guess.Guessed = true
	}
	return guess, true
}
