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

	clock     clock
	piped     bool    // input comes through a pipe, not as an open file
	writeRate float64 // bytes a second at which input is produced; 0 is unlimited
	readRate  float64 // bytes a second at which output is read; 0 is unlimited
	brief     bool    // takes milliseconds, so it needs many more rounds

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

// A contender is one way to do a workload.
type contender struct {
	name string
	// line is split into words as a shell would, and run without one. In it,
	// $CMD is the plain command, $IN the input's path and $N the number of cores.
	line  string
	needs []string // programs it runs, besides the first word of line
	ours  bool     // gomap itself, whose failure fails the benchmark

	input  dataset // replaces the workload's, if set
	repeat int     // the input is piped in this many times over, if set
	copies int     // the input is split beforehand among this many copies, if set

	output    string // the file that it writes instead of stdout
	unordered bool   // its output can be checked by size alone
}

// named returns c under another name.
func (c contender) named(name string) contender {
	c.name = name
	return c
}

// writing returns c with its output expected in the named file.
func (c contender) writing(file string) contender {
	c.output = file
	return c
}

// reading returns c with its own input.
func (c contender) reading(d dataset) contender {
	c.input = d
	return c
}

// inAnyOrder returns c marked as not keeping the order of its input.
func (c contender) inAnyOrder() contender {
	c.unordered = true
	return c
}

// lineOf returns c's line with the plain command filled in.
func (w workload) lineOf(c contender) string {
	return strings.ReplaceAll(c.line, "$CMD", w.command)
}

// inputOf returns the data that c reads.
func (w workload) inputOf(c contender) dataset {
	if c.input.name != "" {
		return c.input
	}
	return w.input
}

// judges reports whether some target depends on c.
func (w workload) judges(c contender) bool {
	return slices.ContainsFunc(w.targets, func(t target) bool { return slices.Contains(t.needs, c.name) })
}

// weighs reports whether some target depends on c's memory.
func (w workload) weighs(c contender) bool {
	return slices.ContainsFunc(w.targets, func(t target) bool { return t.memory && t.needs[0] == c.name })
}
