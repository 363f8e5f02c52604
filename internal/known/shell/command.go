package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// The commands that do not read their stdin.
const (
	// They print nothing, and doing it again changes nothing.
	quietCommands = ": true false [ test set shift exit return continue break wait sleep kill mkdir touch chmod hash getopts"
	// They change the shell.
	shellCommands = "cd shopt unset trap umask ulimit exec source ."
	// They change files.
	fileCommands = "rm rmdir mv cp ln chown chgrp truncate unlink shred install"
	// They print.
	printingCommands = "echo printf date pwd seq yes ls find hostname whoami id uname nproc mktemp basename dirname " +
		"realpath readlink expr printenv which type stat du"
)

const (
	runsOnce      = "the script has a command that must run once, not once for each batch"
	mixesMessages = "the script prints its messages among its results"
)

// IgnoresInput reports whether the named program is known not to read its stdin.
func IgnoresInput(name string) bool {
	return scan.Has(quietCommands, name) || scan.Has(fileCommands, name) || scan.Has(printingCommands, name)
}

func (in *inspector) call(call *syntax.CallExpr, p place) use {
	argv := script.Words(call.Args)
	name, inLoop := script.Program(argv), p.record != nil
	in.whole(scan.NamedPipe(argv))
	if body := in.functions[name]; body != nil && !in.calling.Has(name) {
		defer func(outer scan.Names) { in.calling = outer }(in.calling)
		in.calling = in.calling.And(name)
		if !inLoop && script.EndsWithGrep([]*syntax.Stmt{body}) {
			p.final = false // its status 1 cannot be told from a failure
		}
		return in.stmt(body, p)
	}

	switch {
	case name == "eval":
		in.whole("gomap cannot check what eval runs")
	case inLoop && (name == "break" || scan.Has("exit return", name) && (len(argv) == 1 || argv[1] == "0") || !p.apart && len(argv) > 1 && argv[0] == "exec"):
		in.whole("the script can leave its loop early")
	case inLoop && !p.apart && scan.Has(shellCommands, name):
		in.whole("the script's " + name + " outlasts its record")
	case name == "trap" && len(argv) > 2:
		return in.trap(argv[1], p)
	case name == "source" || name == ".":
		in.raise(stage.Unknown, "the script takes in another")
		return quiet
	case scan.Has(fileCommands, name) && !inLoop && !slices.ContainsFunc(call.Args, in.isPrivate):
		in.whole(runsOnce)
	case name == "" || scan.Has(quietCommands, name) || scan.Has(shellCommands, name) || scan.Has(fileCommands, name):
		return quiet
	case scan.Has("echo printf", name) && mentions(call, scan.Names{"GOMAP_SLOT", "GOMAP_BATCH", "GOMAP_WORKERS", "GOMAP_NODE"}),
		scan.Has("echo printf", name) && slices.ContainsFunc(argv, scan.NumbersBatch):
		return quiet // it is written for batches
	case scan.Has(printingCommands, name), argv[0] == "command" && slices.Contains(argv, "-v"):
		return prints
	case p.fed && scan.Has("read mapfile readarray", name):
		in.whole("the script reads some of its input apart from the rest")
	case !p.fed, inLoop && mentions(call, p.record): // it works on something other than the rest of the input
		in.raise(stage.Unknown, "the script also runs "+script.Elided(name))
		return prints
	default:
		in.filter(argv, p)
	}
	return reads
}

// trap inspects the action of a trap, as if it ran where it is set.
func (in *inspector) trap(action string, p place) use {
	file, err := script.Parse(strings.ReplaceAll(action, script.Unknown, "$$"))
	if err != nil {
		in.whole("the script has a trap that cannot be parsed")
		return quiet
	}
	return in.list(file.Stmts, p.inner())
}

// filter inspects a command that reads the script's input.
func (in *inspector) filter(argv []string, p place) {
	s, name := in.Judge(argv, in.moves), script.Program(argv)
	switch {
	case s.Kind > stage.Unknown:
		in.whole(s.Why)
	case !s.IsPlain():
		in.whole("the script has " + name + " go by where a line stands")
	case s.Remark == script.NoMatch && (!p.final || in.minds && !p.excused || !script.Greps(argv) || argv[0] == "exec"):
		in.whole("the script depends on whether " + name + " matched anywhere in its input")
	case s.OnlyText && p.piped && (in.traits.NULs == stage.MakesNULs || in.traits.Kind == stage.Unknown):
		in.whole(stage.AfterNULs)
	case (p.captured || p.record != nil) && s.Listed:
		in.whole("the script has " + name + " take all its input at once")
	case p.joined && p.record == nil && (s.Kind != stage.Unknown || s.Watch.Needed): // else the check sees them
		in.whole(mixesMessages)
	default:
		in.raise(s.Kind, s.Why)
	}
	if p.record == nil {
		in.watchCommand(s, p)
	}
	// Any branch of the script may be the one that runs.
	if s.Unended = s.Unended || in.traits.Unended; s.NULs == stage.DropsNULs {
		s.NULs = stage.PassesNULs
	}
	in.traits.Follow(s.Traits)
}
