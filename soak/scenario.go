package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// A way is one of gomap's ways to run a command.
type way int

const (
	filter way = iota
	persistent
	each
	many
)

// A sink is where the output goes.
type sink string

const (
	toPipe     sink = "a pipe"
	toStdout   sink = "a file on stdout"
	toAppended sink = "a file on stdout, for appending"
	toFullDisk sink = "/dev/full"
	toFile     sink = "a file"
)

// The files of a run, beside its inputs.
const (
	outputName  = "out"
	rejectsName = "rejects"
)

// A scenario is all that was chosen for one run.
type scenario struct {
	way     way
	format  *format
	command behaviour
	input
	settings
	adversity
	sequel

	cpus   int // that gomap takes the machine to have
	sink   sink
	output string // the file's name
}

// settings are gomap's flags. A zero is a flag that is not given.
type settings struct {
	workers, nodes      int
	batch, block        int
	maxMemory           int
	retries, recycle    int
	part, parts         int
	timeout             time.Duration
	keyed, roundRobin   bool
	unordered, resume   bool
	keepGoing, rejects  bool
	beforeBatch, hooked bool
	cached, redoing     bool
}

// mostStarts bounds the commands that a run starts, which are most of its cost.
const mostStarts = 40

func newScenario(d dice, can abilities) *scenario {
	s := &scenario{way: pick(d, filter, filter, filter, filter, persistent, persistent, persistent, each, many)}
	s.keyed = !s.takesArguments() && d.percent(13)
	for s.format == nil || s.takesArguments() && !s.format.plain() || s.keyed && s.format.lines > 1 {
		s.format = pick(d, formats[0], pick(d, formats...), pick(d, formats...), pick(d, formats...))
	}
	s.drawRecords(d)
	s.drawSettings(d)
	s.drawSink(d)
	s.drawCommand(d)
	s.drawAdversity(d, can)
	s.drawFiles(d)
	s.drawSequel(d)
	s.cpus = pick(d, 2, 16, 64)
	if s.keyed && s.unordered && s.command.Splices { // no result is the last, so none may lack its end
		for i := range s.files {
			s.files[i].unterminated = false
		}
	}
	return s
}

func (s *scenario) takesArguments() bool { return s.way == each || s.way == many }

func (s *scenario) drawSettings(d dice) {
	count := len(s.records)
	if s.workers = d.scale(1, 8); d.percent(8) {
		s.workers = d.scale(9, 64)
	} else if d.percent(12) {
		s.nodes = d.between(1, 2)
	}
	if d.percent(35) {
		s.maxMemory = d.scale(64<<10, 8<<20)
	}
	if d.percent(10) {
		s.parts = d.between(1, 5)
		s.part = d.between(1, s.parts)
	}
	s.unordered = s.keyed && s.way == filter || d.percent(20)
	if d.percent(15) && (!s.keyed || s.way == persistent) {
		s.timeout = 10 * time.Minute // it changes how gomap works, and is never reached
	}
	s.hooked = d.percent(10)
	if s.keyed {
		return
	}
	switch n := d.IntN(100); {
	case s.way == each:
	case n < 30:
		s.batch = count/d.scale(1, mostStarts) + 1
	case n < 55:
		s.block = s.size/d.scale(1, mostStarts) + 1
	}
	s.beforeBatch = s.hooked && s.batch+s.block > 0 && d.percent(50)
	s.roundRobin = d.percent(20)
	if d.percent(25) {
		s.retries = d.between(1, 3)
	}
	if s.way == persistent && d.percent(25) {
		s.recycle = count/d.scale(1, mostStarts) + 1
	}
	s.keepGoing = d.percent(15)
	s.rejects = s.keepGoing && d.percent(60)
}

func (s *scenario) drawSink(d dice) {
	s.sink, s.output = pick(d, toPipe, toPipe, toPipe, toStdout, toAppended, toFile, toFile), outputName
	if s.sink == toFile {
		s.output += pick(d, "", "", ".gz", ".zst")
		s.resume = !s.keyed && d.percent(40)
	}
}

func (s *scenario) drawCommand(d dice) {
	c := &s.command
	c.Format, c.Arguments, c.NeedsHook = s.format.name, s.takesArguments(), s.hooked
	c.Flushing = pick(d, eager, eager, buffered, buffered, hoarding)
	if s.way == persistent && d.percent(35) {
		c.Sentinel = new("#end#")
		if s.format.plain() && !s.blanks && d.percent(30) {
			c.Sentinel = new("")
		}
	}
	shapes := []shape{shouting, shouting, digesting}
	if s.keyed {
		shapes = append(shapes, counting, counting, counting)
	}
	if s.way != persistent || c.Sentinel != nil {
		shapes = append(shapes, varying, varying)
		if s.size < 400<<10 {
			shapes = append(shapes, swelling)
		}
	}
	c.Shape = pick(d, shapes...)
	c.Terminates = s.keyed && s.unordered || c.Sentinel != nil || d.percent(30)
	if !s.blanks && d.percent(35) {
		c.DawdleEvery = uint32(len(s.records)/d.between(2, 30) + 1)
	}
	if s.way == filter && s.batch+s.block == 0 && !s.blanks && d.percent(60) {
		c.DawdleEvery, c.ReadSize = uint32(len(s.records)/d.between(30, 120)+1), s.size/d.between(50, 500)+1
	}
}

// args returns gomap's flags.
func (s *scenario) args() []string {
	args := slices.Clone(s.format.flags)
	add := func(wanted bool, words ...string) {
		if wanted {
			args = append(args, words...)
		}
	}
	number := func(flag string, n int) { add(n > 0, flag, strconv.Itoa(n)) }

	if s.command.Sentinel != nil {
		args = append(args, "--sentinel", *s.command.Sentinel)
	} else {
		add(s.way == persistent, "-p")
	}
	add(s.way == each, "-x")
	add(s.way == many, "-X")
	add(s.keyed, "--colsep", ",", "--key", "1")
	number("-j", s.workers)
	number("-n", s.batch)
	number("--block", s.block)
	number("--max-memory", s.maxMemory)
	number("--retries", s.retries)
	number("--recycle", s.recycle)
	add(s.parts > 0, "--part", fmt.Sprintf("%d/%d", s.part, s.parts))
	add(s.timeout > 0, "--timeout", s.timeout.String())
	add(s.roundRobin, "--round-robin")
	add(s.unordered, "--unordered")
	add(s.resume, "--resume")
	add(s.redoing, "--redo-failed")
	add(s.cached, "--cache", cacheName)
	add(s.keepGoing && !s.rejects, "--keep-going")
	add(s.rejects, "--rejects", rejectsName)
	add(s.hooked, "--worker-init", "echo "+hookVariable+"=1 >> $GOMAP_ENV", "--after-exit", "true")
	add(s.beforeBatch, "--before-batch", "true")
	for range s.nodes {
		args = append(args, "--launcher", "env")
	}
	for _, file := range s.files {
		add(s.source == fromFiles, "-i", file.name)
	}
	add(s.sink == toFile, "-o", s.output)
	return args
}

func (s *scenario) String() string {
	return fmt.Sprintf("%d records (%d bytes) from %s to %s; fault: %s; also: %q",
		len(s.records), s.size, s.source, s.sink, s.fault.name, s.hardships())
}
