package process

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
)

// maxrssUnit is the unit of a peak in getrusage(2), in bytes.
const maxrssUnit = 1 << 10

// All lists the ids of all processes.
func All() []int { return NumbersIn("/proc") }

// A Stat is the start of proc_pid_stat(5).
type Stat struct {
	State                  rune
	Parent, Session, Flags int
}

// StatOf returns the Stat of a process or a thread, which is zero if that has exited.
func StatOf(id int) (s Stat) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/stat")
	afterName := text[bytes.LastIndexByte(text, ')')+1:]
	var group, terminal, foreground int
	_, _ = fmt.Sscanf(string(afterName), " %c %d %d %d %d %d %d", &s.State, &s.Parent, &group, &s.Session, &terminal, &foreground, &s.Flags)
	return s
}

// isBusy reports whether any thread of pid is running or waiting for a disk.
func isBusy(pid int) bool {
	return slices.ContainsFunc(NumbersIn("/proc/"+strconv.Itoa(pid)+"/task"), func(thread int) bool {
		state := StatOf(thread).State
		return state == 'R' || state == 'D'
	})
}
