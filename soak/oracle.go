package main

import (
	"bytes"
	"fmt"
	"strings"
)

const someFailed = 123

// An expectation is how a run ends if no passing fault stops it.
type expectation struct {
	status          int
	output, rejects []byte
	doomed          bool  // a poison record will stop it, and output is the most that it may write
	poisonLines     []int // where those records start, if there is one file
}

// expect works out what the command alone would make of the input.
func (s *scenario) expect() expectation {
	header := s.format.header
	want := expectation{output: []byte(header)}
	replier := s.command.replier()
	for _, i := range s.chosen() {
		rec := s.asDealt(i)
		if s.command.Poison != "" && bytes.Contains(rec, []byte(poisonMarker)) {
			want.rejects = append(want.rejects, rec...)
			want.poisonLines = append(want.poisonLines, s.lineOf(i))
			want.doomed = !s.keepGoing
			continue
		}
		if s.takesArguments() {
			rec = s.records[i]
		}
		if !want.doomed || s.unordered || s.takesArguments() {
			want.output = replier.reply(want.output, rec)
		}
	}
	if want.rejects != nil {
		want.status, want.rejects = someFailed, append([]byte(header), want.rejects...)
	}
	return want
}

// asDealt returns record i without its delimiter if the input ends so. A file
// that another follows gets the delimiter back.
func (s *scenario) asDealt(i int) []byte {
	if last := s.files[len(s.files)-1]; last.unterminated && i == last.end-1 {
		return s.format.unterminated(s.records[i])
	}
	return s.records[i]
}

func (s *scenario) lineOf(i int) int {
	delimiter := []byte(s.format.delimiter)
	line := 1 + bytes.Count([]byte(s.format.header), delimiter)
	for _, rec := range s.records[:i] {
		line += bytes.Count(rec, delimiter)
	}
	return line
}

// compareOrdered returns an error unless got is want, or is allowed to be a
// part of it and is a prefix.
func compareOrdered(got, want []byte, partial bool) error {
	if bytes.HasPrefix(want, got) && (partial || len(got) == len(want)) {
		return nil
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	return fmt.Errorf("%d bytes for %d, and at byte %d, after %q, comes %.60q for %.60q",
		len(got), len(want), at, got[max(at-20, 0):at], got[at:], want[at:])
}

// compareUnordered is compareOrdered for records that follow the header in any
// order. One without its delimiter must come last, and a partial output may end
// within any.
func compareUnordered(f *format, got, want []byte, partial bool) error {
	n := len(f.header)
	if err := compareOrdered(got[:min(n, len(got))], want[:n], partial); err != nil || len(got) < n {
		return err
	}
	owed := map[string]int{}
	for rest := want[n:]; len(rest) > 0; {
		size, rec, _ := f.scan(rest, true)
		owed[string(rec)]++
		rest = rest[size:]
	}
	rest := got[n:]
	for len(rest) > 0 && (!partial || f.end(rest) > 0) {
		size, token, _ := f.scan(rest, true)
		rec := string(token)
		if owed[rec]--; owed[rec] < 0 {
			return fmt.Errorf("at byte %d, %.80q is wrong or repeated", len(got)-len(rest), rec)
		}
		rest = rest[size:]
	}
	ends := len(rest) == 0
	for rec, times := range owed {
		if times > 0 && !partial {
			return fmt.Errorf("%d bytes for %d, and %.80q is missing", len(got), len(want), rec)
		}
		ends = ends || times > 0 && strings.HasPrefix(rec, string(rest))
	}
	if !ends {
		return fmt.Errorf("it ends in %.80q, which starts no result", rest)
	}
	return nil
}

// dropHalfResults returns got without each start of a result that a failed job
// printed, and that gomap ended with a newline.
func dropHalfResults(f *format, got, want []byte) (kept []byte) {
	whole := map[string]bool{}
	for rest := want; f.end(rest) > 0; rest = rest[f.end(rest):] {
		whole[string(rest[:f.end(rest)])] = true
	}
	for size := f.end(got); size > 0; size = f.end(got) {
		rec, half := got[:size], 0
		for i := 0; i < size && !whole[string(rec)]; i++ {
			if rec[i] == '\n' && bytes.Contains(want, rec[:i]) {
				half = i + 1
			}
		}
		if half > 0 {
			got = got[half:]
		} else {
			kept, got = append(kept, rec...), got[size:]
		}
	}
	return append(kept, got...)
}
