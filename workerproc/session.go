package workerproc

import (
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A session is a worker and all that it started, daemons apart. It is more than
// the process group, which programs such as timeout leave as a matter of course.
// Listing one is slow, so a run that goes well never does.
type session int

// census is a recent list of the processes in each session. It saves listing them
// all anew for each of thousands of workers.
var census struct {
	sync.Mutex
	taken   time.Time
	members map[session][]int
}

// members returns the processes of s, other than its leader.
func (s session) members() []int {
	census.Lock()
	defer census.Unlock()
	if time.Since(census.taken) > 5*time.Millisecond {
		census.members = map[session][]int{}
		for _, pid := range processes() {
			if sid, err := unix.Getsid(pid); err == nil && sid != pid {
				census.members[session(sid)] = append(census.members[session(sid)], pid)
			}
		}
		census.taken = time.Now()
	}
	return census.members[s]
}

// signalStrays signals the process groups of s other than the leader's.
func (s session) signalStrays(sig syscall.Signal) {
	signalled := []int{int(s)}
	for _, pid := range s.members() {
		if group, err := unix.Getpgid(pid); err == nil && !slices.Contains(signalled, group) {
			if sid, _ := unix.Getsid(pid); sid == int(s) { // the id is still the same process's
				_ = syscall.Kill(-group, sig) // it may have exited
				signalled = append(signalled, group)
			}
		}
	}
}

// signal signals all of s, its leader last.
func (s session) signal(sig syscall.Signal) {
	s.signalStrays(sig)
	_ = syscall.Kill(-int(s), sig) // there may be nobody left
}

func (s session) isBusy() bool { return slices.ContainsFunc(s.members(), isBusy) }

func ownSession() session { return session(os.Getpid()) }

// numbersIn returns the names in a directory that are numbers.
func numbersIn(path string) (numbers []int) {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // some are better than none
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
