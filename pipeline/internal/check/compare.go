package check

import (
	"bytes"
	"context"
	"slices"

	"github.com/gomap/gomap/workerproc/trial"
)

// A kind is how the split runs of a sample relate to the whole one.
type kind int

// Up to varies, the kinds speak for splitting.
const (
	untried    kind = iota
	agrees          // in every byte, or all but a header that changes with each run
	varies          // from run to run, and agrees as far as can be told
	differs         // in the output or the status
	overwrites      // each process would write the same file
	hindered        // it fails, perhaps only because of the sandbox
	fails           // whole and split, though nothing was in its way
)

// A finding is what the runs of one sample show.
type finding struct {
	kind     kind
	file     string // that is overwritten
	printed  bool   // more than a header
	hindered bool
	repeats  bool // it printed the same twice for the same records twice
	steady   bool // a second run gave the same bytes
	sumsUp   bool // more records gave other lines but no more, which no header or stride explains
}

// screen judges w by the run of ABAB or BABA alone. It can only agree, or else differ.
func (e *exam) screen(w *way, r trial.Result) finding {
	head, body := e.cutLines(r.Stdout, w.Drop)
	half := len(body) / 2
	f := finding{kind: differs, printed: half > 0, hindered: r.Hindered}
	if e.accepts(r) && len(r.Overwrote) == 0 && bytes.Equal(body[:half], body[half:]) && fits(w.head, head) {
		f.kind = agrees
	}
	return f
}

// fits reports whether head is the wanted header, or there is none.
func fits(head, want []byte) bool { return len(head) == 0 || bytes.Equal(head, want) }

// compare runs ABAB, A and B.
func (e *exam) compare(ctx context.Context, w *way, p pair) (f finding, err error) {
	var runs [3]trial.Result
	for i, records := range [][][]byte{p.twice(), p.a, p.b} {
		if runs[i], err = e.try(ctx, w.Prefix, records); err != nil {
			return f, err
		}
	}
	unsplit, ofA, ofB := runs[0], runs[1], runs[2]
	wantHead, want := e.cutLines(unsplit.Stdout, w.Drop)
	f = finding{kind: agrees, printed: len(want) > 0, hindered: unsplit.Hindered}
	if i := slices.IndexFunc(ofA.Overwrote, func(file string) bool { return slices.Contains(ofB.Overwrote, file) }); i >= 0 {
		return finding{kind: overwrites, file: ofA.Overwrote[i]}, nil
	}
	if f.kind = e.statuses(unsplit, ofA, ofB); f.kind != agrees {
		return f, nil
	}

	headA, bodyA := e.cutLines(ofA.Stdout, w.Drop)
	headB, bodyB := e.cutLines(ofB.Stdout, w.Drop)
	got := slices.Concat(bodyA, bodyB, bodyA, bodyB)
	sameHeads := fits(headA, wantHead) && fits(headB, wantHead) && fits(w.head, wantHead)
	if sameHeads && bytes.Equal(got, want) {
		return f, nil
	}

	// State gives the same output again, and a clock or a random id does not. This
	// run comes last, so that a clock which it finds unchanged was so for the others.
	all := slices.Concat(w.Prefix, slices.Concat(p.twice()...))
	key := "again " + string(all)
	again, ok := e.results[key]
	if !ok {
		if again, err = e.tryAgain(ctx, all); err != nil {
			return f, err
		}
		e.results[key] = again
	}
	againHead, againBody := e.cutLines(again.Stdout, w.Drop)
	f.steady = bytes.Equal(again.Stdout, unsplit.Stdout)
	f.sumsUp = f.steady && e.lines(unsplit.Stdout) == e.lines(ofA.Stdout) && !bytes.Equal(unsplit.Stdout, ofA.Stdout)
	switch sameBody := bytes.Equal(againBody, want); {
	case !sameHeads && bytes.Equal(againHead, wantHead):
		f.kind = differs
	case sameBody && bytes.Equal(got, want):
	case sameBody, e.lines(againBody) == e.lines(want) && e.lines(got) != e.lines(want):
		f.kind = differs
	default:
		f.kind = varies
	}
	return f, nil
}

// compareMany is compare in fewer runs where that will do. Its second run puts every
// record next to its repeat, since a command that looks at the record before shows at a
// cut only if it prints something for the records there. That run ends with a few records
// whose output alone is known, since repeats do not move a maximum or a mean.
func (e *exam) compareMany(ctx context.Context, w *way, p pair) (finding, error) {
	twice, err := e.try(ctx, w.Prefix, p.turned())
	f := e.screen(w, twice)
	if err == nil && (f.kind != agrees || w.Drop > 0) {
		f, err = e.compare(ctx, w, p)
	}
	if err != nil || f.kind != agrees {
		return f, err
	}
	f.repeats = f.printed
	part := p.middle(max(w.Stride, 1))
	var bodies [3][]byte
	for i, records := range [][][]byte{p.turned(), part, slices.Concat(p.a, p.b, p.doubled(w.Stride), part)} {
		r, err := e.try(ctx, w.Prefix, records)
		if err != nil {
			return f, err
		}
		_, bodies[i] = e.cutLines(r.Stdout, w.Drop)
	}
	want := bodies[0]
	got, ended := bytes.CutSuffix(bodies[2], bodies[1])
	// It starts with the output for AB, which is in the middle of that for BABA.
	if once := len(want) / 2; !ended || len(got) < once || !bytes.Contains(want, got[:once]) || !e.isDoubled(got[once:], got[:once]) {
		f.kind = differs
	}
	return f, nil
}

// statuses compares those of the runs of ABAB, A and B.
func (e *exam) statuses(unsplit, a, b trial.Result) kind {
	failed := slices.DeleteFunc([]trial.Result{unsplit, a, b}, func(r trial.Result) bool { return e.accepts(r) })
	switch {
	case len(failed) == 0:
		return agrees
	case e.accepts(unsplit), len(failed) == 1:
		return differs
	case unsplit.Hindered:
		return hindered
	}
	return fails
}
