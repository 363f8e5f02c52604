package main

import (
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// adversity is all that is done to a run.
type adversity struct {
	fault   fault
	excuses []excuse // the failures that it explains; with none, the run must succeed
	rounds  int      // how many starts of gomap meet it, if the job is resumed

	strike     *strike
	limit      limit
	leaveAfter int // if not 0, the reader leaves at the byte before this one

	// These hardships excuse nothing, and go with any fault.
	unprivileged, nonBlocking bool
	stall                     time.Duration // of the reader, at stallAt
	stallAt                   int
}

// An excuse is a way to fail.
type excuse struct {
	status  int    // or anyFailure
	message string // a regular expression for stderr
}

const anyFailure = -1

func (e excuse) fits(o *outcome) bool {
	return (o.status == e.status || e.status == anyFailure && o.status != 0) && regexp.MustCompile(e.message).Match(o.stderr.Bytes())
}

var (
	commandKilled = excuse{137, `gomap: .* was killed by SIGKILL`}
	workerKilled  = excuse{125, `gomap: .*worker \d+ was killed by SIGKILL`}
	headerKilled  = excuse{125, `gomap: .*on the input's header alone: (EOF|it was killed)`}
	timedOut      = excuse{124, `gomap: .* timed out`}
	poisoned      = excuse{poisonStatus, `gomap: .* exited 3`}
)

// A fault is one kind of trouble. inject adapts the scenario to it, or reports
// that the two do not go together, and then has changed nothing.
type fault struct {
	name   string
	weight int
	inject func(*scenario, dice, abilities) bool
}

const (
	noFault     = "none"
	poisonFault = "poison record"
	stuckFault  = "stuck record"
)

var faults = []fault{
	{noFault, 44, func(*scenario, dice, abilities) bool { return true }},
	{poisonFault, 26, injectPoison},
	{stuckFault, 2, injectStuckRecord},
	{"command killed", 18, killing(theCommand, dies, commandKilled)},
	{"worker killed", 18, killing(theWorker, killsWorker, workerKilled)},
	{"command stopped", 2, stopping(freezes)},
	{"worker stopped", 2, stopping(stopsWorker)},
	{"command paused", 4, pausing(theCommand)},
	{"worker paused", 4, pausing(theWorker)},
	{"gomap paused", 3, pausing(theGroup)},
	{"gomap killed", 16, interrupting(syscall.SIGKILL)},
	{"gomap terminated", 14, interrupting(syscall.SIGTERM)},
	{"reader left", 10, injectLeavingReader},
	{"disk full", 14, injectFullDisk},
	{"memory limit", 5, injectMemoryLimit},
	{"descriptor limit", 8, injectDescriptorLimit},
	{"process limit", 6, injectProcessLimit},
}

func (s *scenario) drawAdversity(d dice, can abilities) {
	s.rounds = 1
	s.unprivileged = d.percent(15) && can.changeUser
	s.nonBlocking = d.percent(15)
	var deck []fault
	for _, f := range faults {
		for range f.weight {
			deck = append(deck, f)
		}
	}
	if s.fault = pick(d, deck...); !s.fault.inject(s, d, can) {
		s.fault = faults[0]
	}
	if s.sink == toPipe && d.percent(25) {
		s.stall, s.stallAt = d.delay(20*time.Millisecond, 400*time.Millisecond), d.scale(1, s.size+1)-1
	}
	c := &s.command
	if !s.takesArguments() && c.Sentinel == nil && c.Poison == "" && c.Trap == "" && d.percent(20) {
		c.Splices, c.Shape, c.Terminates = true, copying, false
	}
}

// hardships names those that apply to every start of gomap.
func (s *scenario) hardships() (names []string) {
	if s.unprivileged {
		names = append(names, "unprivileged user")
	}
	if s.nonBlocking {
		names = append(names, "non-blocking stdio")
	}
	if s.command.Splices && len(s.records) > 0 {
		names = append(names, "splicing command")
	}
	return names
}

// poison marks records that always fail, and mostly has gomap go on past them.
func (s *scenario) poison(d dice, h harm, records int, e excuse) {
	s.command.Poison = h
	s.mark(d, poisonMarker, records)
	s.retries = min(s.retries, 1) // each costs a wait
	s.keepGoing = !s.keyed && d.percent(60)
	s.rejects = s.keepGoing && (s.way == many || d.percent(75))
	if !s.keepGoing {
		s.excuses = append(s.excuses, e)
	}
}

// stopAtFailure is for faults that strike innocent records, which --keep-going
// would set aside.
func (s *scenario) stopAtFailure() { s.keepGoing, s.rejects = false, false }

// mayRetry usually allows n retries or more, and otherwise excuses e.
func (s *scenario) mayRetry(d dice, n int, e excuse) {
	if s.retries = 0; !s.keyed && d.percent(65) {
		s.retries = n + d.IntN(2)
		return
	}
	s.stopAtFailure()
	s.excuses = append(s.excuses, e)
}

// limitTime sets a time limit that only a stuck command reaches, however busy
// the machine is, if the run is light enough for there to be a short one.
func (s *scenario) limitTime() bool {
	if s.keyed || s.way == many || len(s.records) > 1000 || s.size > 1<<20 {
		return false
	}
	s.timeout, s.workers = 2*time.Second, min(s.workers, 4)
	s.batch, s.block, s.beforeBatch = 0, 0, false // a fixed batch gets the limit for each record
	return true
}

func injectPoison(s *scenario, d dice, _ abilities) bool {
	if s.poison(d, exits, d.between(1, 3), poisoned); s.keepGoing && d.percent(40) {
		s.sink, s.resume = toFile, true
	}
	return true
}

func injectStuckRecord(s *scenario, d dice, _ abilities) bool {
	if !s.limitTime() {
		return false
	}
	s.retries = 0
	s.poison(d, freezes, 1, timedOut)
	return true
}

// killing kills the victim either at certain records or at any moment.
func killing(v victim, h harm, e excuse) func(*scenario, dice, abilities) bool {
	return func(s *scenario, d dice, _ abilities) bool {
		kills := 1
		if d.percent(50) {
			s.strike = drawStrike(d, v, syscall.SIGKILL)
		} else {
			s.command.Trap, kills = h, d.between(1, 2)
			s.mark(d, trapMarker, kills)
		}
		if s.mayRetry(d, kills, e); s.retries == 0 {
			s.excuses = append(s.excuses, headerKilled)
		}
		return true
	}
}

// stopping stops a process for good, which only a time limit can notice.
func stopping(h harm) func(*scenario, dice, abilities) bool {
	return func(s *scenario, d dice, _ abilities) bool {
		// Until its worker reports, a persistent command is taken to be loading.
		if h == stopsWorker && s.way == persistent || !s.limitTime() {
			return false
		}
		s.command.Trap = h
		s.mark(d, trapMarker, 1)
		s.mayRetry(d, 1, timedOut)
		return true
	}
}

func pausing(v victim) func(*scenario, dice, abilities) bool {
	return func(s *scenario, d dice, _ abilities) bool {
		s.strike = drawStrike(d, v, syscall.SIGSTOP)
		return true
	}
}

// interrupting signals gomap, usually in a job that is then resumed.
func interrupting(sig syscall.Signal) func(*scenario, dice, abilities) bool {
	return func(s *scenario, d dice, _ abilities) bool {
		s.strike = drawStrike(d, pick(d, theCoordinator, theGroup), sig)
		s.excuses = append(s.excuses, excuse{status: 128 + int(sig)})
		if s.strike.victim == theGroup { // which holds a worker until it calls setsid
			s.excuses = append(s.excuses, excuse{125, `gomap: .*killed by SIGTERM before`})
		}
		if !s.keyed && d.percent(75) {
			s.sink, s.resume, s.rounds = toFile, true, d.between(1, 3)
			if d.percent(25) {
				s.poison(d, exits, 2, poisoned)
			}
		}
		if d.percent(50) {
			s.command.Trap = lingers
			s.mark(d, trapMarker, s.rounds)
			s.strike.atTrap, s.strike.after = true, time.Duration(d.IntN(int(lingering)))
		}
		return true
	}
}

func injectLeavingReader(s *scenario, d dice, _ abilities) bool {
	s.sink, s.output, s.resume = toPipe, outputName, false
	s.leaveAfter = d.scale(1, s.size+1)
	s.excuses = append(s.excuses, excuse{141, `\A\z`})
	return true
}

// injectFullDisk mostly limits the size of files, temporary ones included. That
// needs no privilege, and like a real disk it fails in the middle of a write.
func injectFullDisk(s *scenario, d dice, _ abilities) bool {
	if d.percent(15) {
		s.sink, s.output, s.resume = toFullDisk, outputName, false
		s.excuses = append(s.excuses, excuse{125, `gomap: .*no space left`})
		return true
	}
	if !s.keyed && d.percent(50) {
		s.sink, s.resume = toFile, true
	}
	s.limit = limit{unix.RLIMIT_FSIZE, d.between(32, s.size+32)}
	s.excuses = append(s.excuses, excuse{125, `gomap: .*file too large`})
	return true
}

// starve sets a limit that may fail gomap, its workers, the command, or the Go
// runtime in any of them, so that no one status is right.
func (s *scenario) starve(l limit, message string) {
	s.limit, s.excuses = l, append(s.excuses, excuse{anyFailure, "(?i)" + message})
	s.stopAtFailure()
}

func injectMemoryLimit(s *scenario, d dice, can abilities) bool {
	// Go's collector does not check that it got memory for a span queue.
	const message = `out of memory|cannot allocate memory|pthread_create failed|SIGSEGV(?s:.*)runtime\.\(\*spanQueue\)`
	if can.limitMemory {
		s.starve(limit{unix.RLIMIT_DATA, d.scale(48<<20, 160<<20)}, message)
	}
	return can.limitMemory
}

func injectDescriptorLimit(s *scenario, d dice, _ abilities) bool {
	s.starve(limit{unix.RLIMIT_NOFILE, d.scale(10, 48)}, `too many open files`)
	return true
}

func injectProcessLimit(s *scenario, d dice, can abilities) bool {
	if !can.changeUser || s.hooked { // bash waits half a minute for a process
		return false
	}
	s.unprivileged = true
	s.starve(limit{unix.RLIMIT_NPROC, d.scale(10, 80)}, `resource temporarily unavailable|failed to create new OS thread`)
	return true
}
