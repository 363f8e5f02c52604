// Package stage says how the output of one stage of a pipeline depends on its input.
package stage

import (
	"strconv"

	"github.com/gomap/gomap/internal/script"
)

// A Kind says how far a stage can be split. A larger Kind allows less.
type Kind int

// The kinds of stage.
const (
	PerRecord Kind = iota // all of it is understood, and each result depends on one record
	Unknown               // nothing in it is known to span records, but not all of it can be read
	Mergeable             // results for parts of the input can be made into that for all of it
	Whole                 // it needs all its input in one process, or may
)

func (k Kind) String() string { return [...]string{"per record", "unknown", "mergeable", "whole"}[k] }

// A Merge says what a stage does that lets results for parts of its input be merged.
type Merge int

// The first three make a stage Mergeable. The others do so together with a neighbour.
const (
	Sum    Merge = iota + 1 // it prints a count
	Repeat                  // it can run again, on the joined results
	Thins                   // so too, as it drops only a line that equals the one before
	Sorts                   // it puts equal lines together, in an order that the input's does not affect
	Counts                  // it prints each run of equal lines once, after its length
	Picks                   // it keeps so many lines from one end
)

// NULs says what a stage does about NUL bytes. One of them makes grep take all the rest
// of its input for binary.
type NULs int

// What a stage may do about them.
const (
	PassesNULs NULs = iota // it prints none but those that it has read
	DropsNULs              // it prints none
	MakesNULs              // it may print some that it has not read
)

// Uncounted is the Header of a stage that prints an unknown number of lines first.
const Uncounted = -1

// maxLines bounds a Lead and a Stride. Beyond it a line number picks out a stretch
// of the input, and no longer a header or a part of a record.
const maxLines = 64

// Traits are what is known of a stage. The zero value is a plain line filter.
type Traits struct {
	Kind  Kind
	Why   string // unless it is PerRecord: the rest of a sentence that starts with its name
	Merge Merge

	// A stage that counts lines is per record if each process gets the first Lead
	// lines of the input, and then a multiple of Stride lines, if that is not 0.
	Lead, Stride int
	Format       string // of its records, if they are not lines
	Columns      string // that the input must have, between spaces
	Header       int    // lines that each process prints before its results, or Uncounted

	Unended    bool // its results may stop in the middle of a line
	StopsEarly bool // it is meant to succeed with input unread
	Light      bool // no record takes it long
	OnlyText   bool // a NUL in its input changes what it prints for the other records
	Selects    bool // it is a grep that prints whole lines, and says so if it selects one behind a NUL
	Examines   bool // it has to look at each byte, and so never passes its input on by splice
	NULs       NULs
	DropsMark  bool // it leaves out a byte-order mark that starts its input
	JSON       bool // its records are JSON values, and the white space between them is none
}

// A Stage is one part of a pipeline.
type Stage struct {
	Traits          // whose Why is a whole sentence
	Text   string   // as a shell takes it
	Argv   []string // behind any wrappers, if it is one command
	Listed bool     // the program is in the table

	Remark script.Remark // that its exit status may make
	Watch  Watch
}

// Copies reports whether all that s does is to pass its input on.
func (s Stage) Copies() bool { return len(s.Argv) == 1 && s.Argv[0] == "cat" }

// IsPlain reports whether each process can simply be given some of the records, and all
// that it prints be kept.
func (t Traits) IsPlain() bool { return t.Kind <= Unknown && !t.Positional() && t.Header == 0 }

// Positional reports whether the stage goes by where a line stands in its input.
func (t Traits) Positional() bool { return t.Lead > 0 || t.Stride > 0 || t.Format != "" }

// SetApart notes that the lines up to the given number may be treated apart from the
// rest. It reports whether the stage can still be split.
func (t *Traits) SetApart(number string, offset int) bool {
	n, ok := decimal(number)
	t.Lead = max(t.Lead, n+offset)
	return ok && t.Lead <= maxLines
}

// Cycle notes that the stage does the same again after the given number of lines. It
// reports whether the stage can still be split.
func (t *Traits) Cycle(number string) bool {
	n, ok := decimal(number)
	if !ok || n < 1 || n > maxLines {
		return false
	}
	stride := n
	for t.Stride > 0 && stride%t.Stride != 0 {
		stride += n
	}
	if stride > 1 {
		t.Stride = stride
	}
	return stride <= maxLines
}

// decimal reads a number that no language takes for octal.
func decimal(number string) (n int, ok bool) {
	n, err := strconv.Atoi(number)
	return n, err == nil && number == strconv.Itoa(n)
}

// Compared notes a comparison of the line number with a constant on its right. It
// reports whether the stage can still be split.
func (t *Traits) Compared(op, number string) bool {
	switch op {
	case "==", "!=", ">", "<=":
		return t.SetApart(number, 0)
	case "<", ">=":
		return t.SetApart(number, -1)
	}
	return false
}

// NeedsAll is the Why of most stages that are not per record.
const NeedsAll = "needs its whole input"

// Because returns the traits of a Whole stage.
func Because(why string) Traits { return Traits{Kind: Whole, Why: why} }

// With returns the traits of a stage that has a feature which spans records.
func With(feature string) Traits { return Because("with " + feature + " " + NeedsAll) }

// Unfamiliar returns the traits of a stage that has a construct which gomap does not understand.
func Unfamiliar(construct string) Traits {
	return Because("has " + strconv.Quote(construct) + ", which gomap does not know to be per record")
}

// Carries returns the traits of a stage that keeps state in a variable.
func Carries(variable string) Traits {
	return Because("carries " + variable + " from one record to the next")
}

// Merged returns the traits of a Mergeable stage.
func Merged(how Merge, why string) Traits { return Traits{Kind: Mergeable, Merge: how, Why: why} }
