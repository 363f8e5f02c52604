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
	BadLast                    // jq: the last record was bad, as others may have been
	Dropped                    // iconv: some characters were left out

	// Only a watched pipeline makes these.
	idle   // no record reached its jq
	halted // a part failed that has no say in its status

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

// packed is added to a set of remarks to make the exit status of a script, where their own
// statuses could be another part's failure. It lies above 128 plus any signal.
const packed = 208

// Statuses says which exit statuses of a batch are a success, and folds them into the
// status that the command would have had on all the input. The zero value accepts only 0.
type Statuses struct {
	possible Remark
	packs    bool
	watched  bool
	excused  []int
	silent   Remark // remarks that do not bear on the result

	made    Remark
	started bool
}

// Plainly returns the Statuses of a command whose own status may make the given remark.
func Plainly(r Remark) Statuses { return Statuses{possible: r} }

// Excusing returns s, with more statuses that are as good as 0.
func (s Statuses) Excusing(statuses []int) Statuses { s.excused = statuses; return s }

// Reporting returns s, with only the given remarks bearing on the result.
func (s Statuses) Reporting(r Remark) Statuses { s.silent = ^r; return s }

// read returns the remarks that a status makes.
func (s Statuses) read(status int) Remark {
	switch r := Remark(status - packed); {
	case s.watched && r&^AllRemarks == idle && r&^idle&^s.possible == 0,
		s.packs && r > 0 && r&^s.possible == 0:
		return r
	case !s.packs && status == s.possible.status():
		return s.possible
	}
	return 0
}

// Accepts reports whether a batch that ended with status is a success.
func (s Statuses) Accepts(status int) bool {
	return status == 0 || s.read(status) != 0 || slices.Contains(s.excused, status)
}

// Hides reports whether status says that a part of a pipeline failed, of which the script
// alone would say nothing. If so, own is the status as if that part had not.
func (s Statuses) Hides(status int) (own int, ok bool) {
	r := Remark(status - packed)
	return packed + int(r&AllRemarks|idle), s.watched && r&^idle&^AllRemarks == halted
}

// Accepted lists the statuses other than 0 that s accepts.
func (s Statuses) Accepted() (statuses []int) {
	for status := 1; status < 256; status++ {
		if s.Accepts(status) {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

// Add returns s after one more batch. Batches must be added in input order.
func (s Statuses) Add(status int) Statuses {
	r := s.read(status)
	if s.started && s.made&NoMatch == 0 {
		r &^= NoMatch
	}
	if r&idle != 0 {
		r = r&^idle | s.made&BadLast
	}
	s.made, s.started = r|s.made&Dropped, true
	return s
}

// Exit returns the remarks and the status of a run that had just the batches that were added.
func (s Statuses) Exit() (Remark, int) {
	if r := s.made &^ s.silent; !slices.Contains(s.excused, r.status()) {
		return r, r.status()
	}
	return 0, 0
}
