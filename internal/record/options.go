package record

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/gomap/gomap/internal/option"
)

// Options describe records. The zero value means lines ended by a newline.
//
// A format other than "lines", Lines, Start, Sentinel and Prefixed are each a
// complete rule for where records end, so at most one of them may be set.
type Options struct {
	Name      string  // "", lines, csv, tsv, fasta, fastq, sam or vcf
	Delimiter string  // ends a line; any length; "" means "\n"
	Lines     int     // a record is this many lines
	Start     string  // a regular expression that matches a record's first line
	Sentinel  *string // a record is any number of lines, then this one
	Comma     byte    // separates csv fields; 0 means any of , ; tab and |
	Escaped   bool    // csv: a backslash before a quote makes that data
	Padded    bool    // csv: spaces follow each separator, and are no part of a field
	Prefixed  bool    // a record is a uvarint length and a payload
	Mates     Pairing // of fasta or fastq

	// Guessed means that nobody named this format, so it refuses nothing: where the
	// input does not follow it, a line is a record.
	Guessed bool
}

func (o Options) delimiter() string { return cmp.Or(o.Delimiter, "\n") }

func (o Options) clone() Options {
	if o.Sentinel != nil {
		o.Sentinel = new(*o.Sentinel)
	}
	return o
}

func (o Options) check() error {
	var rules []string
	switch o.Name {
	case "", "lines":
	case "csv", "tsv", "fasta", "fastq", "sam", "vcf":
		rules = append(rules, fmt.Sprintf("%v %s", option.Format, o.Name))
	default:
		return fmt.Errorf("%v %q is not one of lines, csv, tsv, fasta, fastq, sam and vcf", option.Format, o.Name)
	}
	if o.Prefixed {
		rules = append(rules, "length-prefixed records")
	}
	if len(rules) > 0 && o.delimiter() != "\n" {
		rules = append(rules, option.Delimiter.String())
	}
	if o.Lines != 0 {
		rules = append(rules, option.RecordLines.String())
	}
	if o.Start != "" {
		rules = append(rules, option.RecordStart.String())
	}
	if o.Sentinel != nil {
		rules = append(rules, option.Sentinel.String())
	}
	switch {
	case len(rules) > 1:
		return fmt.Errorf("%s cannot be used with %s: each says where a record ends", rules[0], rules[1])
	case o.Lines < 0:
		return fmt.Errorf("%v must be at least 1, not %d", option.RecordLines, o.Lines)
	case o.Comma == '"' || o.Comma == '\r' || o.Comma == '\n':
		return fmt.Errorf("%v %q cannot separate csv fields", option.Colsep, o.Comma)
	}
	return nil
}

// wireOptions is the JSON form of Options. Text travels as bytes, because JSON
// strings would replace a delimiter or sentinel that is not UTF-8.
type wireOptions struct {
	Name, Start                        string
	Delimiter, Sentinel                []byte // Sentinel is nil if unset
	Lines                              int
	Comma                              byte
	Mates                              Pairing
	Escaped, Padded, Prefixed, Guessed bool
}

// MarshalJSON encodes o without loss.
func (o Options) MarshalJSON() ([]byte, error) {
	w := wireOptions{Name: o.Name, Start: o.Start, Delimiter: []byte(o.Delimiter), Lines: o.Lines, Comma: o.Comma, Escaped: o.Escaped, Padded: o.Padded, Prefixed: o.Prefixed, Mates: o.Mates, Guessed: o.Guessed}
	if o.Sentinel != nil {
		w.Sentinel = []byte(*o.Sentinel)
	}
	return json.Marshal(w)
}

// UnmarshalJSON reverses [Options.MarshalJSON].
func (o *Options) UnmarshalJSON(data []byte) error {
	var w wireOptions
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	*o = Options{Name: w.Name, Start: w.Start, Delimiter: string(w.Delimiter), Lines: w.Lines, Comma: w.Comma, Escaped: w.Escaped, Padded: w.Padded, Prefixed: w.Prefixed, Mates: w.Mates, Guessed: w.Guessed}
	if w.Sentinel != nil {
		o.Sentinel = new(string(w.Sentinel))
	}
	return nil
}
