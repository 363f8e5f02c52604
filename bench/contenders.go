package main

import (
	"fmt"
	"strings"
)

// Names that targets refer to. A gomap contender is named by its flags.
const (
	plainGomap      = "gomap"
	plainCommand    = "plain command"
	theLimit        = "limit"
	theWork         = "limit, output dropped"
	theStartUp      = "start-up"
	parallelDefault = "parallel"
	parallelTuned   = "parallel, tuned"
	forkrunDefault  = "forkrun"
	forkrunTuned    = "forkrun, tuned"
)

// A contender is one way to do a workload.
type contender struct {
	name string
	// line is split into words as a shell would, and run without one. In it,
	// $CMD is the plain command, $IN the input's path and $N the number of cores.
	line  string
	needs []string // programs it runs, besides the first word of line
	ours  bool     // gomap itself, whose failure fails the benchmark

	idle   bool // it gets no input
	repeat int  // the input is piped in this many times over, if set
	copies int  // the input is split beforehand among this many copies, if set
	primed bool // it runs once beforehand, to leave something that it needs

	output string // a pattern for the files that it writes instead of stdout
	check  check
}

// A check says how far an output can be held to the plain command's.
type check int

const (
	byChecksum check = iota
	bySize           // it is in another order
	unchecked        // it is not the whole job's
)

// named returns c under another name.
func (c contender) named(name string) contender {
	c.name = name
	return c
}

// writing returns c with its output expected in the files that match pattern.
func (c contender) writing(pattern string) contender {
	c.output = pattern
	return c
}

// checked returns c with a weaker check of its output.
func (c contender) checked(how check) contender {
	c.check = how
	return c
}

func words(s ...string) string {
	return strings.Join(strings.Fields(strings.Join(s, " ")), " ")
}

func gomap(flags string) contender {
	return contender{name: words("gomap", flags), line: words("gomap", flags, "$CMD"), ours: true}
}

// believing is gomap on the path that it takes on a machine with so many CPUs.
func believing(cpus int) contender {
	return contender{name: fmt.Sprintf("gomap, told of %d CPUs", cpus), line: fmt.Sprintf("env GOMAP_CPUS=%d gomap $CMD", cpus), ours: true}
}

// library is the program in bench/library, which uses gomap's Go API.
func library(name, args string) contender {
	return contender{name: name, line: words("library", args), ours: true}
}

func plain() contender { return peer(plainCommand, "$CMD") }

func limit(copies int) contender {
	return contender{name: theLimit, line: "$CMD", copies: copies, check: bySize}
}

// workAlone is the limit without its readers, whose wake-ups can take a fifth of its time.
func workAlone(copies int) contender {
	return contender{name: theWork, line: `sh -c 'exec "$@" >/dev/null' sh $CMD`, copies: copies, check: unchecked}
}

// jobsAlone is that for a command that runs once for each record.
func jobsAlone(copies int) contender {
	c := workAlone(copies)
	c.line = `sh -c 'while read record; do "$@" "$record"; done >/dev/null' sh $CMD`
	return c
}

// startUp is the plain command with nothing to do.
func startUp() contender {
	return contender{name: theStartUp, line: "$CMD", idle: true, check: unchecked}
}

func peer(name, line string, needs ...string) contender {
	return contender{name: name, line: line, needs: needs}
}

// parallel is GNU parallel on a stream: its default, or tuned by flags.
func parallel(tuning string) contender {
	return peer(tunedName(parallelDefault, tuning), words("parallel --pipe -k", tuning, "-q $CMD"))
}

// pipepart is GNU parallel at its best on a file: one piece for each core.
func pipepart() contender {
	return peer(parallelTuned, "parallel --pipepart -a $IN -k --lb --block -1 -q $CMD")
}

// forkrun is forkrun feeding a filter: its default, or tuned by flags.
func forkrun(tuning string) contender {
	return peer(tunedName(forkrunDefault, tuning), words("frun -k -s", tuning, "$CMD"))
}

func tunedName(name, tuning string) string {
	if tuning == "" {
		return name
	}
	return name + ", tuned"
}
