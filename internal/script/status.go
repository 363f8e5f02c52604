package script

import "slices"

// brokenPipe is the status of a command that SIGPIPE has ended.
const brokenPipe = 141

// isSignal reports whether status is that of a command which a signal has ended.
func isSignal(status int) bool { return 128 < status && status < 190 }

// The status of a batch is its exit status, unless that says too little. Checkpoints hold it.
const (
	// packed is added to a set of remarks, whose own statuses could be another part's
	// failure. It lies above 128 plus any signal.
	packed = 208
	// The bits from afterShift on have the exit status of a script that has failed only after
	// it got through its records. That is about the last of them, unless lasting is added.
	// lasting alone says that no record has reached the part which decides.
	afterShift, lasting = 8, 256
)

// Statuses says which batches are a success, and folds their statuses into the one that
// the command would have had on all the input. The zero value accepts only 0.
type Statuses struct {
	possible Remark
	packs    bool
	excused  []int
	unheeded Remark // remarks that are failures
	silent   Remark // remarks that do not bear on the result

	watched bool // every command that reads the input writes notes
	retried bool

	made          Remark
	last, lasting int // the latest statuses of both kinds from after the records
	started       bool
}

// Plainly returns the Statuses of a command whose own status may make the given remark.
func Plainly(r Remark) Statuses { return Statuses{possible: r} }

// Excusing returns s, with more statuses that are as good as 0.
func (s Statuses) Excusing(statuses []int) Statuses { s.excused = statuses; return s }

// Heeding returns s, for which the note of any other remark is one of a failure.
func (s Statuses) Heeding(r Remark) Statuses { s.unheeded = AllRemarks &^ r; return s }

// Watched returns s, for a script in which every command that reads the input is watched.
func (s Statuses) Watched() Statuses { s.watched = true; return s }

// Retried returns s, for a run in which a batch that may do better another time must fail.
func (s Statuses) Retried() Statuses { s.retried = true; return s }

// Reporting returns s, with only the given remarks bearing on the result.
func (s Statuses) Reporting(r Remark) Statuses { s.silent = ^r; return s }

// read returns the remarks that an exit status makes.
func (s Statuses) read(exit int) Remark {
	switch r := Remark(exit - packed); {
	case s.packs && r > 0 && r&^s.possible == 0:
		return r
	case !s.packs && exit == s.possible.status():
		return s.possible
	}
	return 0
}

func (s Statuses) accepts(exit int) bool {
	return exit == 0 || s.read(exit) != 0 || slices.Contains(s.excused, exit)
}

// Accepted lists the exit statuses other than 0 that are a success by themselves.
func (s Statuses) Accepted() (statuses []int) {
	for exit := 1; exit < 256; exit++ {
		if s.accepts(exit) {
			statuses = append(statuses, exit)
		}
	}
	return statuses
}

// An Ending is what has become of a batch.
type Ending int

// The endings.
const (
	Succeeded Ending = iota
	Failed
	Hid // a command failed before the end of its input, and the script says nothing of that
)

// Judge returns the ending and the status of a batch, from its exit status, the notes of a
// [NoteTaker], and whether all of it was read. Unless it Failed, the status is one to Add.
func (s Statuses) Judge(exit int, notes string, drained bool) (status int, _ Ending) {
	heard, findsBad := s.hear(notes), s.unheeded&BadLast != 0
	remarks, after := s.read(exit), 0
	// From version 1.7 on, jq has one status after a bad last record and after text that is no JSON.
	halted := heard.halted || heard.complained && heard.remarks&BadLast != 0 || findsBad && heard.badTurn
	aboutLast := heard.badLastTurn || heard.remarks&BadLast != 0
	switch {
	case s.accepts(exit):
		if s.watched && (heard.idleLoop || heard.remarks&idle != 0) {
			after = lasting
		}
	case !s.watched, !drained, halted, isSignal(exit), findsBad, s.retried && !aboutLast:
		return exit, Failed
	case aboutLast: // alone, it would have gone on to the next batch's records
		remarks, after = heard.remarks&s.possible, exit
	default:
		remarks, after = heard.remarks&s.possible, lasting+exit
	}
	if remarks |= heard.remarks & idle; after != 0 || remarks&idle != 0 {
		exit = after<<afterShift | packed + int(remarks)
	}
	switch {
	case heard.killed != 0:
		return heard.killed, Failed
	case heard.complained && (findsBad || remarks&BadLast != 0):
		return BadLast.status(), Failed
	case halted:
		return exit, Hid
	}
	return exit, Succeeded
}

// NextInput is added in place of a status before an input that the command gets apart from the
// earlier ones. How those ended then stays.
const NextInput = -1

// Add returns s after one more batch. Batches must be added in input order.
func (s Statuses) Add(status int) Statuses {
	if status == NextInput {
		if r, exit := s.Exit(); r&BadLast != 0 {
			s.lasting = exit
		}
		return s
	}
	r := Remark(status%(1<<afterShift) - packed)
	if r&^(AllRemarks|idle) != 0 || slices.Contains(s.excused, status) {
		r = s.read(status)
	}
	if s.started && s.made&NoMatch == 0 {
		r &^= NoMatch
	}
	if r&idle != 0 {
		r = r&^idle | s.made&BadLast
	}
	if after := status >> afterShift; after < lasting {
		s.last = after
	} else if after > lasting {
		s.last, s.lasting = 0, after-lasting
	}
	s.made, s.started = r|s.made&Dropped, true
	return s
}

// Exit returns the remarks and the status of a run that had just the batches that were added.
func (s Statuses) Exit() (Remark, int) {
	switch {
	case s.silent&BadLast != 0:
	case s.last != 0:
		return BadLast, s.last
	case s.lasting != 0:
		return 0, s.lasting
	}
	if r := s.made &^ s.silent; !slices.Contains(s.excused, r.status()) {
		return r, r.status()
	}
	return 0, 0
}

// Shown returns the exit status that the status of a batch which Succeeded stands for.
func (s Statuses) Shown(status int) int {
	if status >= packed && !slices.Contains(s.excused, status) {
		_, status = Statuses{}.Add(status).Exit()
	}
	return status
}
