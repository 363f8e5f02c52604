package check

import (
	"bytes"
	"context"
	"slices"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// Many commands take the first record of a process for a header. That shows at a cut
// only if the record there would have printed something.

// testFirst has a record that prints stand first in a process, unless one has already.
// w agrees on p, and has printed for it.
func (s *search) testFirst(ctx context.Context, w *way, p pair) error {
	if w.firstTested || w.Stride > 0 || s.Sized {
		return nil
	}
	all, err := s.try(ctx, w.Prefix, p.turned())
	if err != nil {
		return err
	}
	w.firstTested = true
	records, headless := slices.Concat(p.b, p.a), &way{Verdict: w.Verdict}
	_, output := s.cutLines(all.Stdout, w.Drop)
	if lines := s.lines(output); lines > 0 && lines%(2*len(records)) == 0 { // each of them prints
		return nil
	}
	at := s.likelySource(records, output)
	records = slices.Concat(records[at:], records[:at])
	for n := 1; len(records) > 0; n = max(len(records)/2, 1) {
		part := records[:n]
		r, err := s.try(ctx, w.Prefix, slices.Concat(part, part))
		f := s.screen(headless, r)
		if err == nil && f.kind != agrees {
			f, err = s.compare(ctx, headless, pair{part, part})
		}
		switch {
		case err != nil:
			return err
		case f.kind > varies:
			records = nil
		case !f.printed:
			records = records[n:]
		case n > 1:
			records = part
		default:
			return nil
		}
	}
	w.last.kind = differs
	return nil
}

// likelySource returns the index of the record that has most of the first line of output.
func (s Sample) likelySource(records [][]byte, output []byte) (at int) {
	line, _ := s.cutLines(output, 1)
	words := bytes.FieldsFunc(line, isBetweenWords)
	most := 0
	for i, r := range records {
		shared := 0
		for _, word := range words[:min(len(words), few)] {
			if bytes.Contains(r, word) {
				shared += len(word)
			}
		}
		if shared > most {
			at, most = i, shared
		}
	}
	return at
}

// saferThan returns the precaution, if the run should take that in place of the plain way w:
// the command has printed nothing, or copies the first record as it might copy any that came first.
func (s *search) saferThan(ctx context.Context, w *way) (*way, error) {
	if w.precaution || w.last.kind != agrees || s.against.kind != untried || len(w.records) < 2 {
		return nil, nil
	}
	safer, err := s.precaution(ctx)
	if safer == nil || w.last.printed && safer.Drop == 0 || !s.reply.offer(safer.Verdict) {
		return nil, err
	}
	safer.records = w.records[1:]
	return safer, nil
}

// findFallback takes the precaution for a command that would be split unchecked. One whose
// output changes from run to run may print for that record another time.
func (s *search) findFallback(ctx context.Context) error {
	if v, _ := s.verdict(""); v.Checked || !v.sameWay(s.plain) || s.best != nil && s.best.last.kind == varies {
		return nil
	}
	w, err := s.precaution(ctx)
	if w != nil && (w.Drop == 0 || s.best == nil) && s.reply.offer(w.Verdict) {
		s.fallback = w
	}
	return err
}

// precaution returns the way that gives the first record to every process, if that looks like
// a header and the command does nothing for it, or only prints the names of its columns. So would
// a header go to every process if the input had a telling name.
func (s *search) precaution(ctx context.Context) (*way, error) {
	if s.Sized || len(s.Header) > 0 || s.plain.Drop != 0 || !s.startsWithNames() {
		return nil, nil
	}
	first := s.Records[0]
	alone, err := s.try(ctx, first, nil)
	if err != nil || !s.accepts(alone) || alone.Hindered {
		return nil, err
	}
	w := &way{Verdict: Verdict{Prefix: first, Drop: s.lines(alone.Stdout)}, head: alone.Stdout, precaution: true}
	isHeader := w.Drop == 1 && Sample{Header: first, Delimiter: s.Delimiter}.namesColumns(w.head)
	if len(w.head) > 0 && !isHeader {
		return nil, nil
	}
	return w, nil
}

// startsWithNames reports whether the first record is likely to be the names of columns.
func (s Sample) startsWithNames() bool {
	var rows [][]string
	for _, r := range s.Records[:min(len(s.Records), few)] {
		rows = append(rows, record.Options{}.SplitFields(string(bytes.TrimSuffix(r, s.Delimiter))))
	}
	return bytes.IndexAny(s.Records[0], "{[") != 0 && source.OpensWithNames(rows)
}

// firstIsData reports whether a command that prints result for the first record seems to compute
// with it. What it remembers of that one it may also remember of another, beyond the sample.
func (s Sample) firstIsData(result []byte) bool {
	return bytes.ContainsAny(result, "0123456789") && !bytes.HasSuffix(result, s.Records[0]) && !s.startsWithNames()
}
