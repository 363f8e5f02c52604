package script

import "slices"

// brokenPipe is the status of a command that SIGPIPE has ended.
const brokenPipe = 141

// The status of a batch is its exit status, unless that says too little. Checkpoints hold it.
const (
	// packed is added to a set of remarks, whose own statuses could be another part's
	// failure. It lies above 128 plus any signal.
	packed = 208
	// The bits from loopShift on have the status of a loop's last turn, or noTurn.
	loopShift, noTurn = 8, 256
)

// Statuses says which batches are a success, and folds their statuses into the one that
// the command would have had on all the input. The zero value accepts only 0.
type Statuses struct {
	possible Remark
	packs    bool
	excused  []int
	unheeded Remark // remarks that are failures
	silent   Remark // remarks that do not bear on the result

	made     Remark
	lastTurn int
	started  bool
}

// Plainly returns the Statuses of a command whose own status may make the given remark.
func Plainly(r Remark) Statuses { return Statuses{possible: r} }

// Excusing returns s, with more statuses that are as good as 0.
func (s Statuses) Excusing(statuses []int) Statuses { s.excused = statuses; return s }

// Heeding returns s, for which the note of any other remark is one of a failure.
func (s Statuses) Heeding(r Remark) Statuses { s.unheeded = AllRemarks &^ r; return s }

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

// Judge returns the ending and the status of a batch, from its exit status and the notes
// of a [NoteTaker]. Unless it Failed, the status is one to Add.
func (s Statuses) Judge(exit int, notes string) (status int, _ Ending) {
	heard, findsBad := s.hear(notes), s.unheeded&BadLast != 0
	remarks, lastTurn := s.read(exit), 0
	// From version 1.7 on, jq has one status after a bad last record and after text that is no JSON.
	halted := heard.halted || heard.complained && heard.remarks&BadLast != 0 || findsBad && heard.badTurn
	switch {
	case s.accepts(exit):
		if heard.idleLoop {
			lastTurn = noTurn
		}
	case halted || !slices.Contains(heard.lastTurns, exit):
		return exit, Failed
	default:
		remarks, lastTurn = heard.remarks&s.possible, exit
	}
	if remarks |= heard.remarks & idle; lastTurn != 0 || remarks&idle != 0 {
		exit = lastTurn<<loopShift | packed + int(remarks)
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

// Add returns s after one more batch. Batches must be added in input order.
func (s Statuses) Add(status int) Statuses {
	r := Remark(status%(1<<loopShift) - packed)
	if r&^(AllRemarks|idle) != 0 || slices.Contains(s.excused, status) {
		r = s.read(status)
	}
	if s.started && s.made&NoMatch == 0 {
		r &^= NoMatch
	}
	if r&idle != 0 {
		r = r&^idle | s.made&BadLast
	}
	if turn := status >> loopShift; turn != noTurn {
		s.lastTurn = turn
	}
	s.made, s.started = r|s.made&Dropped, true
	return s
}

// Exit returns the remarks and the status of a run that had just the batches that were added.
func (s Statuses) Exit() (Remark, int) {
	if s.lastTurn != 0 && s.silent&BadLast == 0 {
		return BadLast, s.lastTurn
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
