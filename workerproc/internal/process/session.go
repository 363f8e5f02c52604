package process

import (
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Session is a worker and all that it started, daemons apart. It is more than
// the process group, which programs such as timeout leave as a matter of course.
// Listing one is slow, so a run that goes well never does.
type Session int

// census is a recent list of the processes in each session. It saves listing them
// all anew for each of thousands of workers.
var census struct {
	sync.Mutex
	taken   time.Time
	members map[Session][]int
}

// members returns the processes of s, other than its leader.
func (s Session) members() []int { return sessions()[s] }

// sessions returns the members of all sessions. Nobody changes that map.
func sessions() map[Session][]int {
	census.Lock()
	defer census.Unlock()
	if time.Since(census.taken) > 5*time.Millisecond {
		census.members = map[Session][]int{}
		for _, pid := range All() {
			if sid, err := unix.Getsid(pid); err == nil && sid != pid {
				census.members[Session(sid)] = append(census.members[Session(sid)], pid)
			}
		}
		census.taken = time.Now()
	}
	return census.members
}

// SignalStrays signals the process groups of s other than the leader's.
func (s Session) SignalStrays(sig syscall.Signal) {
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

// Signal signals all of s, its leader last.
func (s Session) Signal(sig syscall.Signal) {
	s.SignalStrays(sig)
	_ = syscall.Kill(-int(s), sig) // there may be nobody left
}

// IsBusy reports whether any member is computing, or waiting for a disk.
func (s Session) IsBusy() bool { return slices.ContainsFunc(s.members(), isBusy) }

// OwnSession returns the session that this process leads.
func OwnSession() Session { return Session(os.Getpid()) }

// NumbersIn returns the names in a directory that are numbers.
func NumbersIn(path string) (numbers []int) {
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
