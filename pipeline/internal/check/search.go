package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// A search looks for a way to split the input under which the output is the same.
type search struct {
	*exam
	plain Verdict // the way to split that is taken without evidence

	best    *way    // the one that agrees so far
	against finding // the weightiest against the others
	shared  int     // lines that the output starts with, whether or not there are records
}

// A way is a way to split, and the records to try it on.
type way struct {
	Verdict
	records [][]byte
	head    []byte // the lines to drop
	last    finding
}

// ways returns those to try, the simplest first.
func (s *search) ways() []way {
	all := s.Records
	ways := []way{{Verdict: s.plain, records: all}}
	add := func(prefix []byte, drop, stride int, records [][]byte) {
		ways = append(ways, way{Verdict: Verdict{Prefix: prefix, Drop: drop, Stride: stride}, records: records})
	}
	drop := s.OutputHeader
	if !s.Declared {
		drop = Unknown
		add(s.Header, Unknown, 0, all)
		add(s.Header, 1, 0, all) // a header that comes only with the first row
	}
	if s.Sized {
		return ways
	}
	if len(all) > 1 {
		add(slices.Concat(s.Header, all[0]), drop, 0, all[1:])
	}
	for stride := 2; stride <= maxStride; stride++ {
		add(s.Header, drop, stride, all)
	}
	return ways
}

func (s *search) run(ctx context.Context) error {
	began := time.Now()
	for i, w := range s.ways() {
		if w.Stride > 0 && time.Since(began) > searchTime {
			break
		}
		if err := s.test(ctx, &w); err != nil || w.last.kind <= varies {
			return err
		}
		s.suspect()
		if s.best = nil; i == 0 || w.last.kind == overwrites {
			s.against = w.last
		}
		if given, _ := s.reply.state(); given || w.last.kind == overwrites || w.last.kind == hindered {
			break // no other way can help
		}
	}
	return nil
}

// test tries w on a few records, in one run if that looks right, and then on many.
func (s *search) test(ctx context.Context, w *way) error {
	stride := max(w.Stride, 1)
	n := s.affordable(fewest, few, fewTime, s.cost*time.Duration(stride))
	p := newPair(w.records, n, stride)
	first, err := s.try(ctx, w.Prefix, p.twice())
	if err != nil {
		return err
	}
	if w.Drop == Unknown {
		alone, err := s.try(ctx, w.Prefix, nil)
		if err != nil {
			return err
		}
		if s.Accepts(alone.Status) { // one that fails without records has no header
			w.head = alone.Stdout
		}
		w.Drop = s.lines(w.head)
		if s.Sized {
			s.shared = s.sharedLines(w.head, first.Stdout)
		}
	} else {
		w.head, _ = s.cutLines(first.Stdout, w.Drop)
	}
	if w.last = s.screen(w, first); w.last.kind != agrees {
		if s.suspect(); w.Stride > 0 {
			return nil
		}
		if w.last, err = s.compare(ctx, w, p); err != nil || w.last.kind > varies {
			return err
		}
	}
	if s.isProven(w) {
		s.best = &way{Verdict: w.Verdict, head: w.head, last: w.last}
		s.trust(w.Verdict)
	}
	if s.screened.Store(true); s.Sized && s.best != nil {
		return nil
	}

	if first.CPU > costlyTrial && s.best != nil {
		if s.reply.hurry(); !sleep(ctx, deferral*first.CPU) {
			return ctx.Err()
		}
	}
	cost := cmp.Or(s.pace(), manyTime/(many/8))
	seen := s.Seen()
	p = newPair(slices.Concat(w.records, seen[min(len(s.Records), len(seen)):]), max(s.affordable(0, many, manyTime, cost)/stride, n), stride)
	switch found, err := s.compareMany(ctx, &way{Verdict: w.Verdict}, p); {
	case err != nil:
		return err
	case found.kind != hindered && found.kind != fails: // those tell of one record, and not of the way
		w.last = found
	}
	if s.best = w; w.last.kind <= varies && !s.isProven(w) {
		w.last.kind = differs
	}
	return nil
}

// isProven reports whether it is enough that w agrees.
func (s *search) isProven(w *way) bool {
	if len(w.Prefix) > len(s.Header) && w.last.hindered {
		return false // the first record may have an effect, which every process would repeat
	}
	// Lines with nothing after them could be a total that happened to be 0.
	return w.last.printed || s.against.kind == untried && (len(w.head) == 0 || s.namesColumns(w.head))
}

// verdict concludes a search that ended, perhaps by a setback. If the output's
// header may be another outside the sandbox, it returns that too.
func (s *search) verdict(why setback) (v Verdict, doubtful []byte) {
	if w := s.best; w != nil {
		if v = w.Verdict; w.last.hindered && v.Drop > 0 {
			doubtful = w.head
		}
		switch {
		case w.last.kind == varies:
			v.Reason = "its output changes from run to run"
		case !w.last.printed && len(w.head) == 0:
			v, v.Reason = s.plain, "it printed nothing for the sample"
		default:
			v.Checked, v.Reason = true, s.Name+" "+s.describe(v)
		}
		return v, doubtful
	}
	switch v, v.Reason = s.plain, string(why); s.against.kind {
	case differs:
		v = whole(s.Name + " gives another output when its input is split")
	case overwrites:
		v = whole(fmt.Sprintf("each process of %s would overwrite %q", s.Name, s.against.file))
	case hindered:
		v.Reason = "it fails in the sandbox"
	case fails:
		if v.Reason = "it fails on the sample"; !s.ExpectsFailures && !s.invented {
			v = whole(s.Name + " fails on a part of its input")
		}
	}
	if v.Whole && s.Sized {
		v = Verdict{Prefix: s.Header, Drop: s.shared, Reason: v.Reason}
	}
	return v, nil
}

// sharedLines returns how many lines of alone open output too, and have more after them.
func (s *search) sharedLines(alone, output []byte) (n int) {
	for ; n < s.lines(alone); n++ {
		head, _ := s.cutLines(alone, n+1)
		if len(output) <= len(head) || !bytes.HasPrefix(output, head) {
			break
		}
	}
	return n
}

// describe says what a command that is split in the way of v does.
func (s *search) describe(v Verdict) string {
	switch {
	case v.Stride > 0:
		return fmt.Sprintf("takes %d records at a time", v.Stride)
	case len(v.Prefix) > len(s.Header):
		return "needs the input's first record as a header"
	case v.Drop > 0:
		return "prints a header"
	}
	return "gives the same output whole and split"
}
