package check

import (
	"bytes"
	"context"
	"slices"
	"time"
)

// A run that expects failures cuts a batch that fails down to single records. So the check
// must see past bad records, and know that one of them still fails when it is alone.

// A sieve sorts records into those that pass and those that fail, in the order of the input.
type sieve struct {
	*exam
	deadline  time.Time
	good, bad [][]byte
	failing   [][]byte // the first of the bad, after the good ones before it
}

// sift adds each of records to the good or the bad, until there are enough of either.
func (v *sieve) sift(ctx context.Context, records [][]byte) error {
	if len(v.bad) > 0 && len(v.good) >= fewest || len(v.bad) >= fewest && time.Now().After(v.deadline) {
		return nil
	}
	all := slices.Concat(v.good, records)
	switch r, err := v.try(ctx, v.Header, all); {
	case err != nil:
		return err
	case v.accepts(r):
		v.good = all
	case len(records) == 1:
		if v.bad = append(v.bad, records[0]); v.failing == nil {
			v.failing = all
		}
	default:
		if err := v.sift(ctx, records[:len(records)/2]); err != nil {
			return err
		}
		return v.sift(ctx, records[len(records)/2:])
	}
	return nil
}

// isSteady reports whether the same records pass and fail a second time.
func (v *sieve) isSteady(ctx context.Context) (bool, error) {
	for i, records := range [][][]byte{v.good, v.failing} {
		if len(records) == 0 {
			continue
		}
		r, err := v.tryAgain(ctx, slices.Concat(v.Header, slices.Concat(records...)))
		if err != nil || v.accepts(r) != (i == 0) {
			return false, err
		}
	}
	return true, nil
}

// mayHaveBad reports whether it is worth asking why trials have failed. A command that
// seems to fail for the sandbox may only have lacked its header.
func (s *search) mayHaveBad() bool {
	return s.best == nil && s.failed && s.against.kind != overwrites && (s.ExpectsFailures || s.against.kind == hindered && s.startsWithNames())
}

// tryWithoutBad searches again on the records that pass, after trials have failed. It
// returns a bad record, if it is sure of one.
func (s *search) tryWithoutBad(ctx context.Context) (bad []byte, _ error) {
	if s.against.kind == hindered { // most likely all fail, which would take long to find
		if r, err := s.try(ctx, s.Header, s.Records[:min(len(s.Records), 2)]); err != nil || !s.accepts(r) {
			return nil, err
		}
	}
	records := s.Records
	if len(records) > few {
		p := newPair(records, few, 1)
		records = slices.Concat(p.a, p.b[1:len(p.b)-1])
	}
	v := sieve{exam: s.exam, deadline: time.Now().Add(siftTime)}
	if err := v.sift(ctx, records); err != nil {
		return nil, err
	}
	if steady, err := v.isSteady(ctx); !steady {
		return nil, err
	}
	if len(v.bad) > 0 {
		bad = v.bad[0]
	}
	if len(v.good) < 2 {
		return bad, nil
	}
	sifted := slices.Concat(v.good, v.bad)
	s.others = slices.DeleteFunc(slices.Clone(s.Records), func(r []byte) bool {
		return slices.ContainsFunc(sifted, func(other []byte) bool { return bytes.Equal(r, other) })
	})
	s.against = finding{}
	if err := s.tryWays(ctx, v.good); err != nil {
		return nil, err
	}
	if s.against.kind == fails || s.against.kind == hindered { // for records that pass in the order of the input
		s.against.kind = differs
	}
	return bad, nil
}

// testBad rules out splitting if a bad record would pass as the first of a process.
func (s *search) testBad(ctx context.Context, bad []byte) error {
	v, _ := s.verdict("")
	if v.Whole || v.Stride > 0 {
		return nil
	}
	r, err := s.try(ctx, v.Prefix, [][]byte{bad})
	if err == nil && s.accepts(r) {
		s.best, s.against = nil, finding{kind: differs}
	}
	return err
}
