package main

import "strings"

// Names that targets refer to. A gomap contender is named by its flags.
const (
	plainGomap      = "gomap"
	theLimit        = "limit"
	parallelDefault = "parallel"
	parallelTuned   = "parallel, tuned"
	forkrunDefault  = "forkrun"
	forkrunTuned    = "forkrun, tuned"
)

func words(s ...string) string {
	return strings.Join(strings.Fields(strings.Join(s, " ")), " ")
}

func gomap(flags string) contender {
	return contender{name: words("gomap", flags), line: words("gomap", flags, "$CMD"), ours: true}
}

// library is the program in bench/library, which uses gomap's Go API.
func library(name, args string) contender {
	return contender{name: name, line: words("library", args), ours: true}
}

func limit(copies int) contender {
	return contender{name: theLimit, line: "$CMD", copies: copies, unordered: copies > 1}
}

func peer(name, line string) contender {
	return contender{name: name, line: line}
}

// script is a peer whose line needs a shell.
func script(name, line string, needs ...string) contender {
	return contender{name: name, line: `bash -c "` + line + `"`, needs: needs}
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
