package check

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/workerproc/trial"
)

// byHeader takes what a real run prints for the input's header alone as the
// output's header, if the first process bears that out.
func (s Subject) byHeader(ctx context.Context, reason string, r *reply) (Verdict, error) {
	v, head, err := s.guessHeader(ctx)
	if err != nil {
		return v, err
	}
	if !v.Whole {
		v.Reason = reason
		v = s.confirm(ctx, v, head, r)
	}
	return v, r.conclude(v)
}

// guessHeader runs the command on the input's header alone. It returns how to split
// if what that prints is the output's header, which is never nil.
func (s Subject) guessHeader(ctx context.Context) (_ Verdict, head []byte, _ error) {
	alone, err := s.Run(ctx, trial.Request{Input: s.Header, Limits: trial.Limits{Output: s.MaxOutput}})
	if alone.End != trial.Exited {
		return whole(cmp.Or(alone.Why, s.Name+" prints too much for the input's header alone")), nil, err
	}
	if head = []byte{}; s.accepts(alone) { // one that fails without records has no header
		head = append(head, alone.Stdout...)
	}
	return Verdict{Prefix: s.Header, Drop: s.lines(head)}, head, err
}

// confirm returns v if the first process prints head and no other header. One that
// keeps its output in a buffer shows that only later, so v is the guess.
func (s Subject) confirm(ctx context.Context, v Verdict, head []byte, r *reply) Verdict {
	r.setGuess(&v)
	if s.Persistent || s.Sized { // no process starts before there is an answer
		r.hurry()
	}
	output, ended := s.Output()
	for began := time.Now(); !ended && s.lines(output) <= v.Drop; output, ended = s.Output() {
		if s.Cost() > slowRecord || time.Since(began) > idlePatience {
			r.hurry()
		}
		select {
		case <-time.After(min(pollPeriod+time.Since(began)/8, idlePatience)):
		case <-ctx.Done():
			return v
		case <-s.Over:
			if output, ended = s.Output(); !ended && s.lines(output) <= v.Drop { // it failed, and that was dealt with
				return v
			}
			return s.judgeHeader(v, head, output)
		}
	}
	return s.judgeHeader(v, head, output)
}

func (s Subject) judgeHeader(v Verdict, head, output []byte) Verdict {
	got, rest := s.cutLines(output, v.Drop)
	// A stamp needs words around it and records after it, or it could be a total.
	stamped := len(rest) > 0 && bytes.ContainsFunc(head, unicode.IsLetter) && slices.Equal(undated(got), undated(head))
	if !bytes.Equal(got, head) && !stamped {
		return whole("the output of " + s.Name + " does not start with what it prints for the header alone")
	}
	if first, _ := s.cutLines(output, 1); v.Drop == 0 && !s.Persistent && s.namesColumns(first) {
		return whole(s.Name + " seems to print a header only with its first row")
	}
	return v
}

// undated returns the words of text, without numbers and the names of days and months.
func undated(text []byte) []string {
	const calendar = " Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec AM PM "
	words := strings.FieldsFunc(string(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.DeleteFunc(words, func(word string) bool { return strings.Contains(calendar, " "+word+" ") })
}

// namesColumns reports whether a field of line, or most of its words, are names in the
// last line of the input's header.
func (s Sample) namesColumns(line []byte) bool {
	fields := func(text []byte) []string {
		return record.Options{}.SplitFields(strings.TrimSpace(string(bytes.TrimSuffix(text, s.Delimiter))))
	}
	_, names := s.cutLines(s.Header, s.lines(s.Header)-1)
	columns := fields(names)
	isColumn := func(field string) bool { return field != "" && slices.Contains(columns, field) }
	words := strings.Fields(string(line))
	others := slices.DeleteFunc(slices.Clone(words), isColumn)
	return slices.ContainsFunc(fields(line), isColumn) || 2*len(others) < len(words)
}
