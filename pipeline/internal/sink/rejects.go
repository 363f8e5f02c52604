package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/draft"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// reject saves the records of a failed batch so that they can be fed back in.
func (o *Output) reject(d Delivery) (err error) {
	if o.Rejects == nil {
		return nil
	}
	if !o.rejected {
		switch {
		case o.rejectsHeader != nil:
		case len(d.Prefix) > 0: // it may have a record that the command takes for a header
			o.rejectsHeader = d.Prefix
		default:
			o.rejectsHeader = o.layout.InputHeader
		}
		o.rejected, err = true, o.Rejects.write(o.rejectsHeader)
	}
	for i := range d.Input.Spans {
		if piece := &d.Input.Spans[i].Piece; o.options.Combined == "" {
			err = cmp.Or(err, o.Rejects.writePiece(*piece))
		} else {
			err = cmp.Or(err, o.rejectCombinations(piece))
		}
	}
	return err
}

// RejectUnder takes the header of the records that are about to be rejected, where inputs
// may differ in that. Under another header they could not be fed back, so that is refused.
func (o *Output) RejectUnder(header []byte, where span.Place) error {
	switch {
	case o.Rejects == nil:
		return nil
	case !o.rejected:
		o.rejectsHeader = append([]byte{}, header...)
	case o.rejectsHeader == nil: // an earlier run wrote it
		o.rejectsHeader = firstLines(o.options.Rejects, bytes.Count(header, []byte("\n")))
	}
	return failure.If(!record.SameHeader(header, o.rejectsHeader),
		"%s has records under another header than that of %v, so it cannot hold both (run files with different headers apart)", o.Rejects.name, where)
}

// firstLines returns as many of the first n lines of a file as can be read.
func firstLines(path string, n int) []byte {
	lines := []byte{}
	file, err := os.Open(path)
	if err != nil {
		return lines
	}
	defer file.Close()
	text, err := compression.NewReader(compression.ByName(path), file)
	if err != nil {
		return lines
	}
	defer text.Close()
	for r := bufio.NewReader(text); n > 0; n-- {
		line, _ := r.ReadBytes('\n')
		lines = append(lines, line...)
	}
	return lines
}

// rejectCombinations saves records whose fields each end in NUL as rows.
func (o *Output) rejectCombinations(piece *buffer.Piece) error {
	text, err := Load(o.options.Pool, piece)
	defer text.Release()
	for rec := range o.layout.Format.All(text.Bytes()) {
		fields := strings.Split(string(o.layout.Format.Body(rec)), "\x00")
		for _, field := range fields {
			err = cmp.Or(err, o.options.checkSavable(field, len(fields) > 1))
		}
		if err == nil {
			err = o.Rejects.write([]byte(strings.Join(fields, o.options.separator()) + o.options.Combined))
		}
	}
	return err
}

func (o *Options) separator() string { return cmp.Or(o.Colsep, "\t") }

// checkSavable refuses a record of a list that would not be read back as it is,
// from a row that it has to itself or shares.
func (o *Options) checkSavable(text string, shares bool) error {
	refuse := func(way option.Name, how string) error {
		return fmt.Errorf("%s could not save the record %s so that it can be fed back (%s %s)",
			option.Rejects, template.Quote([]string{text}), way, how)
	}
	// A list is read as text, without its blank lines, carriage returns and byte-order mark.
	untidy := !shares && strings.Trim(text, " \t") == "" || strings.HasSuffix(text, "\r") ||
		slices.ContainsFunc([]string{"\ufeff", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return strings.HasPrefix(text, mark) })
	switch {
	case o.Combined != "\x00" && (untidy || strings.Index(text+o.Combined, o.Combined) < len(text)):
		return refuse(option.Delimiter, `'\0' saves any record`)
	case shares && o.Colsep == "" && strings.Contains(text, o.separator()):
		return refuse(option.Colsep, "sets what is put between the fields, in place of a tab")
	}
	return nil
}

// MayBeFedBack reports whether the rejects hold records that may be on their way
// to this run, through a pipe.
func (o *Output) MayBeFedBack() bool {
	return o.Rejects != nil && o.Rejects.regular && o.options.piped() && o.Rejects.size() > 0
}

// replaceRejects installs the new rejects. Unless all input is accounted for, the
// old ones may hold records that are nowhere else, so they get another name.
func (o *Output) replaceRejects(accounted bool) error {
	path, err := filepath.EvalSymlinks(o.options.Rejects)
	if err = cmp.Or(o.Rejects.Stage(), o.Rejects.explain(err)); err != nil {
		return err
	}
	if !accounted {
		aside, err := os.CreateTemp(filepath.Dir(path), "old-*-"+filepath.Base(path))
		if err == nil {
			err = cmp.Or(aside.Close(), os.Rename(path, aside.Name()))
		}
		if err != nil {
			return o.Rejects.explain(err)
		}
		if o.options.Notice != nil {
			o.options.Notice(fmt.Sprintf("the earlier %s is now %s, in case it was this run's input", o.Rejects.name, failure.Name(aside.Name())))
		}
	}
	return o.Rejects.explain(draft.Install(path))
}
