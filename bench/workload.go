package main

import (
	"slices"
	"strings"
)

// A workload is one job, the contenders that race to do it, and the targets
// that their figures must meet.
type workload struct {
	name, about string

	command string   // the plain command, which contenders' lines call $CMD
	expect  string   // prints the right output for the input, if command is slow to or cannot
	needs   []string // programs without which the workload is skipped
	input   dataset

	clock    clock
	piped    bool    // input comes through a pipe, not as an open file
	readRate float64 // bytes a second at which output is read; 0 is unlimited

	contenders []contender // the first is the one that the others are shown against
	targets    []target
}

// A clock says what a workload times.
type clock int

const (
	startToExit clock = iota // the whole run
	lineToReply              // one line's trip through a running command
	selfTimed                // the duration that the contender prints
)

// lineOf returns c's line with the plain command filled in.
func (w workload) lineOf(c contender) string {
	return strings.ReplaceAll(c.line, "$CMD", w.command)
}

// judges reports whether some target depends on c.
func (w workload) judges(c contender) bool {
	return slices.ContainsFunc(w.targets, func(t target) bool { return slices.Contains(t.needs, c.name) })
}

// weighs reports whether some target depends on c's memory.
func (w workload) weighs(c contender) bool {
	return slices.ContainsFunc(w.targets, func(t target) bool { return t.unit == mebibytes && slices.Contains(t.needs, c.name) })
}

// summarized reports whether the summary shows any of w's figures.
func (w workload) summarized() bool {
	return slices.ContainsFunc(w.targets, func(t target) bool { return t.row != "" })
}
