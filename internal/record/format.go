// Package record finds where one record ends and the next begins, so that a
// stream can be cut without changing what a command makes of it.
//
// A [Format] describes the records. Its [Scanner] finds the whole ones in input
// that is still arriving; [Format.Prefix] and [Format.All] divide bytes that
// are already known to be whole records. All three agree on every boundary,
// wherever reads happen to end, and none of them changes a byte.
package record

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/option"
)

// bom is the UTF-8 byte-order mark. A batch does not know where in its file it
// lies, so the mark is looked past at the start of any record.
const bom = "\xef\xbb\xbf"

// kind selects a boundary finder.
type kind uint8

const (
	counted  kind = iota // a fixed number of lines, usually one
	started              // from one line that matches a pattern to the next
	ended                // any lines, then a sentinel line
	prefixed             // a length, then that many bytes
	csv
	fasta
	fastq
)

// A Format is a checked set of [Options]. It is immutable, and safe for
// concurrent use.
type Format struct {
	opts     Options
	kind     kind
	delim    []byte
	lines    int            // for counted
	start    *regexp.Regexp // for started
	sentinel string         // for ended
}

// New checks opts. Its errors name the options that contradict each other.
func New(opts Options) (*Format, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	f := &Format{opts: opts.clone(), delim: []byte(opts.delimiter()), lines: max(opts.Lines, 1)}
	switch {
	case opts.Name == "csv":
		f.kind = csv
	case opts.Name == "fasta":
		f.kind = fasta
	case opts.Name == "fastq":
		f.kind = fastq
	case opts.Prefixed:
		f.kind = prefixed
	case opts.Sentinel != nil:
		f.kind, f.sentinel = ended, *opts.Sentinel
		if bytes.Index(append([]byte(f.sentinel), f.delim...), f.delim) < len(f.sentinel) {
			return nil, fmt.Errorf("%v must be a single line, without the delimiter", option.Sentinel)
		}
	case opts.Start != "":
		start, err := regexp.Compile(opts.Start)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", option.RecordStart, err)
		}
		f.kind, f.start = started, start
	}
	return f, nil
}

// Implied returns the format that a file's name implies, or "" if there is
// none. It ignores letter case and a compression suffix.
func Implied(path string) string {
	switch strings.ToLower(filepath.Ext(compression.TrimExt(path))) {
	case ".csv":
		return "csv"
	case ".tsv", ".tab":
		return "tsv"
	case ".fa", ".fasta", ".fna", ".faa":
		return "fasta"
	case ".fq", ".fastq":
		return "fastq"
	case ".sam":
		return "sam"
	case ".vcf":
		return "vcf"
	}
	return ""
}

// Options returns the options that f was made from.
func (f *Format) Options() Options { return f.opts.clone() }

// Delimiter returns the bytes that end a line. The caller must not change them.
func (f *Format) Delimiter() []byte { return f.delim[:len(f.delim):len(f.delim)] }

// Simple reports whether every occurrence of one byte ends a record, so that
// input can be cut at any of them without scanning what comes before.
func (f *Format) Simple() (delim byte, ok bool) {
	if f.kind != counted || f.lines != 1 || len(f.delim) != 1 {
		return 0, false
	}
	return f.delim[0], true
}

// Body returns rec without its framing: the final delimiter, the length prefix
// or the sentinel line. The lines before a sentinel keep their delimiters.
func (f *Format) Body(rec []byte) []byte {
	switch {
	case f.kind == prefixed:
		payload, _ := NextPrefixed(rec)
		return payload
	case f.kind == ended:
		if start, end := f.lastLine(rec); f.isSentinel(rec[start:end]) {
			return rec[:start]
		}
		return rec
	case len(f.delim) > 1:
		_, end := f.lastLine(rec)
		return rec[:end]
	case len(rec) > 0 && rec[len(rec)-1] == f.delim[0]:
		return rec[:len(rec)-1]
	}
	return rec
}
