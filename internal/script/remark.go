package script

import (
	"slices"
	"strings"
)

// A Remark is something that a program says about its input by its exit status, after it
// has gone through all of it. Remarks are bits, and add up to a set.
type Remark int

// The remarks.
const (
	NoMatch Remark = 1 << iota // grep: no record matched
	BadLast                    // jq, or a shell's loop: the last record was bad, as others may have been
	Dropped                    // iconv: some characters were left out
	idle                       // a Tap: no record reached its jq

	AllRemarks = NoMatch | BadLast | Dropped
)

// RemarkOf returns the remark that the program of argv may make, if any.
func RemarkOf(argv []string) Remark {
	ignores := func(arg string) bool { return arg == "-c" || strings.Contains(strings.ToUpper(arg), "//IGNORE") }
	switch name := Program(argv); {
	case Greps(argv):
		return NoMatch
	case name == "jq":
		return BadLast
	case name == "iconv" && slices.ContainsFunc(argv, ignores):
		return Dropped
	}
	return 0
}

// status returns the exit status that makes the remarks in r.
func (r Remark) status() int {
	switch {
	case r&BadLast != 0:
		return 5
	case r != 0:
		return 1
	}
	return 0
}
