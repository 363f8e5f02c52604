package source

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
)

// A layout says how input is arranged: its records, and the header before them.
type layout struct {
	*Options
	format       *record.Format
	headerLines  int
	headerPrefix string
	table        bool // its format implies a row of names, which the first rows may move or deny
	anyLine      bool // the command takes each line by itself
	movesHeader  bool // a filter's output loses that row from later files, or has it in each part
}

// headerPrefixes start the header lines of the formats that have any number.
var headerPrefixes = map[string]string{"sam": "@", "vcf": "#"}

// newLayout returns what the options and the names of the files say.
func newLayout(o *Options, files []*file) (l layout, err error) {
	options := record.Options{Name: o.Format, Delimiter: o.Delimiter, Lines: o.RecordLines, Start: o.RecordStart}
	header := o.Header
	if n := o.Needs; n != nil && (len(files) == 1 || o.Apart) && options == (record.Options{}) && o.Header == nil && o.HeaderPrefix == "" {
		header, options = &n.Header, record.Options{Name: cmp.Or(n.Format, "lines"), Lines: n.Lines, Guessed: n.Lines > 0}
	} else if options == (record.Options{}) && len(o.Lists) == 0 {
		for i, f := range files {
			implied := record.Implied(f.path)
			if i > 0 && implied != options.Name && (!o.Apart || o.Use != Streamed) {
				return l, fmt.Errorf("the names of %s and %s imply different formats (%v settles it)", files[0].Name, f.Name, option.Format)
			}
			options.Name = implied
		}
	}
	if options.Name == "csv" && len(o.Colsep) == 1 {
		options.Comma = o.Colsep[0]
	}
	l = layout{Options: o, headerPrefix: o.HeaderPrefix}
	l.movesHeader = (o.Needs == nil || o.Needs.Header == 0) && (len(files) > 1 && !o.Apart || o.Parts > 1)
	if header != nil {
		l.headerLines = *header
	} else if o.HeaderPrefix == "" {
		l.headerPrefix = headerPrefixes[options.Name]
		if l.table = options.Name == "csv" || options.Name == "tsv"; l.table {
			l.headerLines = 1
		}
	}
	l.format, err = record.New(options)
	return l, err
}

func (l *layout) hasHeader() bool { return l.headerLines > 0 || l.headerPrefix != "" }

func (l *layout) isCSV() bool { return l.format.Options().Name == "csv" }

// text reports whether gomap itself reads the records as text, and not as bytes.
func (l *layout) text() bool { return l.Use == Arguments && l.Delimiter != "\x00" }

func (l *layout) endsInNewline() bool { return string(l.format.Delimiter()) == "\n" }

// guessesRecords reports whether the first bytes of the input may show where its records end.
func (l *layout) guessesRecords() bool {
	named := l.format.Options()
	return (l.Use == Streamed || l.Use == Answered) && (named == record.Options{} || named.Name == "fastq" || named.Name == "fasta")
}

// sniffed returns l with the format that the first bytes of the input show, and
// whether more of them could not change that.
func (l layout) sniffed(head []byte) (_ layout, sure bool) {
	named := l.format.Options()
	options, sure := named, true
	switch rows := l.namedTable(head); {
	case named.Name == "csv":
		options.Comma = cmp.Or(named.Comma, record.SniffComma(head))
	case rows != nil:
		options = record.Options{Name: "csv", Comma: record.SniffComma(head)}
		if (options.Comma == '\t' || named.Name == "tsv") && !quotesTSV(head, rows) {
			options = record.Options{Name: "tsv"}
		}
		l.table, l.headerLines = true, 1
	case !l.guessesRecords():
	case l.Use == Answered:
		var guess record.Options
		guess, sure = record.Sniff(head)
		options = inLines(guess, head, named)
	case named.Name == "":
		options, sure = record.Sniff(head)
	default:
		options.Mates, sure = record.SniffMates(named.Name, head)
	}
	if options.Name == "csv" && (named.Name == "csv" || !options.Guessed) {
		options.Escaped = record.SniffEscapes(head, options.Comma)
		options.Padded = l.Use == Arguments && record.SniffPadding(head, options.Comma)
	}
	if options.Guessed && l.Header == nil && l.HeaderPrefix == "" {
		l.headerPrefix = headerPrefixes[options.Name]
	}
	l.format, _ = record.New(options) // each of its parts is good
	return l, sure
}

// guessTable returns the top rows of an input whose header nothing has explained, if it may be a table.
func (l *layout) guessTable(head []byte) (rows table) {
	if l.Header != nil || l.HeaderPrefix != "" || bytes.HasPrefix(head, []byte("{")) {
		return nil
	}
	comma, lines := record.SniffComma(head), bytes.SplitN(head, []byte("\n"), topRows+1)
	for _, line := range lines[:min(len(lines), topRows)] {
		rows = append(rows, record.Options{Comma: comma}.SplitFields(string(line)))
	}
	return rows
}

// namedTable returns the top rows of arguments whose format is still open, if the command
// names a column of the first, or of one that looks like a header below titles.
func (l *layout) namedTable(head []byte) table {
	named := l.format.Options()
	isOpen := l.Format == "" && (named == record.Options{} || named.Name == "tsv")
	if l.Use != Arguments || !isOpen || l.Names == nil || l.Colsep != "" || len(l.Lists) > 1 {
		return nil
	}
	rows := l.guessTable(head)
	if rows == nil {
		return nil
	}
	isNamed := func(row []string) bool { return len(row) > 1 && l.Names(row) > 0 }
	if at, is := rows.header(); isNamed(rows[0]) || is != values && isNamed(rows[at]) {
		return rows
	}
	return nil
}

// quotesTSV reports whether a table has tabs between names that are all in quotes, as R writes
// them, and one for each column. It is then a CSV but for its separator.
func quotesTSV(head []byte, rows table) bool {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	isQuoted := bytes.HasPrefix(first, []byte(`"`)) && bytes.Count(first, []byte("\"\t\"")) == len(rows[0])-1
	return isQuoted && (len(rows) < 2 || len(rows[1]) <= len(rows[0]))
}

// inLines returns the format for a command whose replies are counted in the format
// of its input. It may answer each line or each read, so only a fixed number of
// lines is right either way.
func inLines(guess record.Options, head []byte, named record.Options) record.Options {
	lines := bytes.SplitN(head, []byte("\n"), 4)
	if guess.Name != "fastq" || len(lines) < 4 || !bytes.HasPrefix(lines[2], []byte("+")) {
		return named
	}
	reads, _ := record.New(guess)
	switch whole, _ := reads.NewScanner().Scan(head, true); {
	case whole.Lines >= 4*whole.Records+4: // some are pairs
		return record.Options{Lines: 8, Guessed: true}
	case named.Name == "":
		return record.Options{Lines: 4, Guessed: true}
	}
	return named
}

const byteOrderMark = "\ufeff"

// uncuttable says why an input that starts with head has no record on each line,
// if that shows.
func (l *layout) uncuttable(head []byte) string {
	first, _, _ := bytes.Cut(bytes.TrimPrefix(head, []byte(byteOrderMark)), []byte("\n"))
	switch first := string(bytes.TrimSpace(first[:min(len(first), 8)])); {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		return "the input is UTF-16, whose lines do not end in one byte"
	case (first == "{" || first == "[") && (l.format.Options() == record.Options{} || l.format.Options().Guessed):
		return "the input is indented JSON, whose values take several lines"
	}
	return ""
}
