package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, counted from the one after the command's name.
const (
	statParent = 1
	statUser   = 11
	statSystem = 12

	clockTick = 10 * time.Millisecond // the unit of statUser and statSystem
)

// stat returns the numeric fields of a process's status, or nil if it is gone.
func stat(pid int) []int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return nil
	}
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(fields) <= statSystem {
		return nil
	}
	values := make([]int, statSystem+1)
	for i := range values {
		values[i], _ = strconv.Atoi(fields[i])
	}
	return values
}

// ownCPU waits for a child to exit, without reaping it, and returns the CPU
// time of its own threads. Reaping would add in the time of its children.
func ownCPU(pid int) (time.Duration, bool) {
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	s := stat(pid)
	if err != nil || s == nil {
		return 0, false
	}
	return time.Duration(s[statUser]+s[statSystem]) * clockTick, true
}

// processTree returns root and then its descendants.
func processTree(root int) []int {
	entries, _ := os.ReadDir("/proc")
	children := make(map[int][]int)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if s := stat(pid); s != nil {
			children[s[statParent]] = append(children[s[statParent]], pid)
		}
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	return tree
}

// watchMemory samples the summed PSS of root and of its descendants that run
// the same program. The function it returns stops it and gives the peak.
func watchMemory(root int) (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for pause := 5 * time.Millisecond; ; {
			select {
			case <-stop:
				result <- most
				return
			case <-time.After(pause):
			}
			start := time.Now()
			most = max(most, familyMemory(root))
			pause = 40*time.Millisecond + time.Since(start)
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

func familyMemory(root int) (bytes int64) {
	program := executable(root)
	for _, pid := range processTree(root) {
		if executable(pid) == program {
			bytes += pss(pid)
		}
	}
	return bytes
}

func executable(pid int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return path
}

// pss returns a process's proportional set size, or 0 if it is gone.
func pss(pid int) (bytes int64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := strings.Cut(string(text), "\nPss:")
	number, _, _ := strings.Cut(rest, "kB")
	kib, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return kib << 10
}
