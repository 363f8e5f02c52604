package record

import (
	"bytes"
	"slices"
)

// Sniff guesses the format of an input from its first bytes, which hold at least a
// line. The zero Options mean plain lines. Unless the guess is sure, a few more
// lines may change it.
func Sniff(head []byte) (guess Options, sure bool) {
	head = trimBOM(head)
	opensWith := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case opensWith("##fileformat=VCF"):
		return Options{Name: "vcf", Guessed: true}, true
	case slices.ContainsFunc([]string{"@HD\t", "@SQ\t", "@RG\t", "@PG\t", "@CO\t"}, opensWith):
		return Options{Name: "sam", Guessed: true}, true
	case opensWith("{\""): // JSON, whose arrays look like quoted fields
		return Options{}, true
	case opensWith("@"):
		guess, sure = sniffReads(head, Options{Name: "fastq", Guessed: true})
	case opensWith(">"):
		guess, sure = sniffReads(head, Options{Name: "fasta", Guessed: true})
	default:
		sure = true
	}
	if guess.Name != "" || !sure {
		return guess, sure
	}
	return sniffCSV(head)
}

// sniffReads returns guess if head starts with such reads, and whether they come in pairs.
func sniffReads(head []byte, guess Options) (_ Options, sure bool) {
	f, _ := New(Options{Name: guess.Name})
	whole, err := f.NewScanner().Scan(head, false)
	_, rest, _ := bytes.Cut(head, f.delim)
	second, _, _ := bytes.Cut(rest, f.delim)
	switch {
	case len(rest) == 0:
		return Options{}, false
	case whole.Records == 0 && err != nil, (whole.Records == 0 || f.kind == fasta) && !isBases(f.trimCR(second)):
		return Options{}, true
	}
	var last []byte
	for read := range f.All(head[:f.Prefix(head[:whole.Bytes], sniffRows, whole.Bytes).Bytes]) {
		guess.Mates, last = guess.Mates || areMates(last, read), read
	}
	return guess, whole.Records >= 2 || err != nil
}

// sniffCSV takes head for CSV if its quotes mostly enclose fields or, with none to
// go by, if its rows have equally many commas or semicolons: a later one may have some.
func sniffCSV(head []byte) (guess Options, sure bool) {
	comma := SniffComma(head)
	f, _ := New(Options{Name: "csv", Comma: comma})
	whole, _ := f.NewScanner().Scan(head, false)
	if whole.Records == 0 && bytes.Contains(head, f.delim) { // the first row is inside quotes
		return Options{Name: "csv", Guessed: true}, false
	}
	var enclosing, stray int
	widths := map[int]bool{}
	for row := range f.All(head[:f.Prefix(head[:whole.Bytes], sniffRows, whole.Bytes).Bytes]) {
		fields := rawFields(row, comma)
		widths[len(fields)] = true
		for _, field := range fields {
			if startsWith(field, '"') && closingQuote(field) == len(field)-1 {
				enclosing++
			} else if bytes.IndexByte(field, '"') >= 0 {
				stray++
			}
		}
	}
	table := len(widths) == 1 && !widths[1] && (comma == ',' || comma == ';')
	if enclosing > stray || stray == 0 && table {
		guess = Options{Name: "csv", Comma: comma, Guessed: true}
	}
	return guess, true
}
