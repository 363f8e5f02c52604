package check

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// Workers is how many workers a split trial has.
const Workers = 2

const (
	// budget is about how long one trial may take, beyond one start-up.
	budget = 2 * time.Second
	// firstGrowth and maxGrowth bound the steps up in the size of the sample, since
	// what a record costs is only a guess from the step before.
	firstGrowth, maxGrowth = 4, 32
	// maxBatches bounds the batches of a split trial.
	maxBatches = 128
	// costlyStart is a start-up that is worth avoiding.
	costlyStart = 100 * time.Millisecond
	// thoroughTime is the least that a trial may take before it is taken to hang.
	thoroughTime = time.Minute
	// thoroughRecords and thoroughBytes bound the sample.
	thoroughRecords, thoroughBytes = 2000, 8 << 20
	// MemoryShares divides a run's memory: half is for a trial's run, and the rest for the
	// sample, its copies, and the outputs that are compared.
	MemoryShares = 32
)

// A Trial is one run of gomap in a thorough check.
type Trial struct {
	Records    [][]byte
	Batch      int           // records in a batch, dealt in rotation; 0 gives all to one process
	Persistent bool          // run it that way, whichever way the user chose
	Bare       bool          // the input is one batch of lines, with no header
	Expected   time.Duration // roughly; 0 if there is no telling
}

// An Outcome is what a trial gave.
type Outcome struct {
	Stdout, Stderr []byte
	Rest           uint64 // a digest of the output that Stdout had no room for
	Status         int
	Err            error // nil if Status is no failure, as when grep matches nothing
	Took           time.Duration
	Longest        time.Duration // of its batches
}

// same ignores the output of two failures: it ends wherever a buffer did.
func (o Outcome) same(other Outcome) bool {
	return o.Status == other.Status && (o.Err != nil || bytes.Equal(o.Stdout, other.Stdout) && o.Rest == other.Rest)
}

// Findings are the conclusions. The command is safe to split if there is neither
// a Doubt nor a Difference.
type Findings struct {
	Doubt      string   // why the sample cannot tell
	Difference []string // the first one, in lines of prose
	Stderr     []byte   // the command's, if it failed
	Remedy     string   // what a run does about the Difference by itself, if anything

	Records   int // how many were tried
	OneForOne bool
	StartUp   time.Duration
}

// WantsPersistent reports whether the command can, and should, be kept running.
func (f Findings) WantsPersistent() bool { return f.OneForOne && f.StartUp >= costlyStart }

// A reference is what the command does with some records when it gets them all.
type reference struct {
	Outcome
	records [][]byte
	about   string
}

type experiment struct {
	try func(Trial) (Outcome, error)
	// first is the time of a trial on one record, and each that of one more.
	first, each time.Duration
}

// Thorough runs the command for real, in many batches, on as much of sample as it
// has time for. Its errors are those of try.
func Thorough(sample [][]byte, try func(Trial) (Outcome, error)) (Findings, error) {
	if len(sample) < 2 {
		return Findings{Doubt: "the input has fewer than two records"}, nil
	}
	e := experiment{try: try}
	refs, err := e.grow(sample)
	if err != nil {
		return Findings{}, err
	}
	largest := refs[len(refs)-1]
	if largest.Err != nil {
		return Findings{Doubt: "it fails without being split: " + largest.Err.Error(), Stderr: largest.Stderr}, nil
	}
	for _, ref := range refs[1:] {
		if found, differs, err := e.split(ref); differs || err != nil {
			return found, err
		}
	}
	mirror, err := e.whole(mirrored(largest.records), "with records repeated and out of order")
	if err != nil {
		return Findings{}, err
	}
	if found, differs, err := e.split(mirror); differs || err != nil {
		return found, err
	}
	if len(largest.Stdout) == 0 {
		return Findings{Doubt: fmt.Sprintf("it printed nothing for the first %d records", len(largest.records))}, nil
	}

	// Dealt in rotation, a dropped reply and an extra one cannot cancel out.
	kept, err := try(Trial{Records: largest.records, Batch: 1, Persistent: true, Expected: largest.Took})
	return Findings{
		Records:   len(largest.records),
		OneForOne: kept.same(largest.Outcome),
		StartUp:   max(refs[0].Longest-e.each, 0),
	}, err
}

// grow runs the command whole on longer and longer prefixes of sample, from one
// record to as many as the budget allows, and at least two.
func (e *experiment) grow(sample [][]byte) ([]reference, error) {
	var refs []reference
	for n := 1; ; {
		ref, err := e.whole(sample[:n], fmt.Sprintf("on the first %d records", n))
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
		if n == 1 {
			e.first, n = ref.Took, min(firstGrowth, len(sample))
			continue
		}
		e.each = max(ref.Took-e.first, 0) / time.Duration(n-1)
		next := min(len(sample), n*maxGrowth, int(budget/max(e.each, time.Microsecond)))
		if next <= n || next < 2*n && next < len(sample) {
			return refs, nil
		}
		n = next
	}
}

func (e *experiment) whole(records [][]byte, about string) (reference, error) {
	o, err := e.try(Trial{Records: records, Expected: e.first + e.each*time.Duration(len(records))})
	return reference{Outcome: o, records: records, about: about}, err
}

// split runs ref's records in batches as small as the budget allows.
func (e *experiment) split(ref reference) (found Findings, differs bool, err error) {
	batches := min(max(int(budget/max(e.first, time.Microsecond)), Workers), maxBatches)
	size := (len(ref.records) + batches - 1) / batches
	size = primeUpTo(size) // cuts must not keep step with groups of records
	got, err := e.try(Trial{Records: ref.records, Batch: size, Expected: ref.Took + e.first*time.Duration(batches)})
	if err != nil || got.same(ref.Outcome) {
		return Findings{}, false, err
	}
	again, err := e.whole(ref.records, ref.about)
	switch {
	case err != nil:
		return Findings{}, false, err
	case !again.same(ref.Outcome):
		return Findings{Doubt: "its output changes from run to run, even unsplit"}, true, nil
	case got.Err != nil:
		found.Stderr = got.Stderr
	}
	found.Difference = describe(fmt.Sprintf("%s, in batches of %d", ref.about, size), ref.Outcome, got)
	return found, true, nil
}

// mirrored returns the first of records three times each, and then once more
// backwards. A command that sorts, or drops duplicates, shows itself on that even
// if the input happens to be sorted and to have none.
func mirrored(records [][]byte) [][]byte {
	records = records[:max(len(records)/4, 2)]
	var out [][]byte
	for _, r := range records {
		out = append(out, r, r, r)
	}
	for _, r := range slices.Backward(records) {
		out = append(out, r)
	}
	return out
}
