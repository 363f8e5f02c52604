// Package known reads a command as a pipeline of stages, and says of each how far it
// can be split.
//
// A stage is per record only if all of it is understood: every option of a program in
// the table, and every construct of its program text. What nobody thought of therefore
// costs speed, and never a wrong result.
package known

import (
	"os"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// Read reads a command line, for records whose last byte is end. It looks through
// wrappers such as env, into the script of `sh -c`, and into script files. It may read
// small files that the command names, but never a pipe.
func Read(argv []string, end byte) Command {
	return reader{end: end, typed: strings.Join(argv, " ")}.command(argv)
}

// ReadScript is Read for text that is run by [script.Argv].
func ReadScript(text string, end byte) Command {
	sh := shell.Shell{Pipefail: shell.PipefailGuarded}
	if !script.HasBash() {
		sh.Pipefail = shell.PipefailOff
	} else if !script.Guarded(text) {
		sh.Pipefail = shell.PipefailOn
	}
	s, _ := reader{end: end}.script(text, sh)
	return Command{Stages: s.Stages, text: text, prelude: s.Prelude}
}

// A reader holds what the commands of one script have in common.
type reader struct {
	end       byte
	typed     string // all text so far, in which variables may be set
	moved     bool   // relative paths do not start from gomap's own directory
	inScript  bool
	folder    string // of the script file, if the text is from one
	depth     int    // of script files
	installed bool   // one of those was found on the PATH, or is the system's
}

// script reads text, and also returns that of the files which it sources.
func (r reader) script(text string, sh shell.Shell) (_ shell.Script, sourced string) {
	r.typed, r.inScript = r.typed+"\n"+text, true
	sh.Traces = sh.Traces || shell.SetsTrace(strings.Split(os.Getenv("SHELLOPTS"), ":"))
	sh.Source = func(path string, moved bool) string {
		library, ok := r.after(moved).file(path)
		if !ok {
			library, _ = reader{}.file(r.guess(path))
		}
		sourced += library + "\n"
		return library
	}
	sh.Judge = func(argv []string, moved bool) stage.Stage {
		if body := os.Getenv(script.FunctionVariable(argv[0])); body != "" {
			return r.after(moved).exported(argv, body, sh.Pipefail)
		}
		return r.after(moved).command(argv).asOne()
	}
	s := sh.Read(text)
	return s, sourced
}

// after returns r for a command that may come after a change of directory.
func (r reader) after(moved bool) reader {
	r.moved = r.moved || moved
	return r
}

func (r reader) command(argv []string) Command {
	inner := script.Unwrap(argv)
	wrappers := argv[:len(argv)-len(inner)]
	r.moved = r.moved || slices.ContainsFunc(wrappers, func(arg string) bool {
		return strings.HasPrefix(arg, "--chdir") || scan.Has("-C -D chroot", arg)
	})
	var c Command
	if len(wrappers) > 0 && strings.ContainsAny(inner[0], " |") {
		// A wrapper was given shell text, as in `env -S TEXT` or `gomap -c TEXT`.
		s, _ := r.script(strings.Join(inner, " "), shell.Shell{})
		c = Command{Stages: s.Stages}.asGiven()
	} else if c = r.unwrapped(inner); slices.ContainsFunc(wrappers, isolates) {
		c = c.asGiven()
	} else if len(wrappers) > 0 && !canRunTwice(wrappers) {
		c = c.inOnePiece()
	}
	if why := scan.NamedPipe(argv[1:]); why != "" {
		c = c.inOnePiece()
		c.Stages[0].Traits = stage.Because(why)
	}
	if c.argv = argv; c.shell != nil {
		c.shell.before = slices.Concat(wrappers, c.shell.before)
	}
	return c
}

// isolates reports whether a word of a wrapper may keep variables or descriptors from its command.
func isolates(word string) bool {
	return scan.Has("sudo doas chroot gomap unbuffer - -c", script.Program([]string{word})) || strings.HasPrefix(word, "-i") || strings.HasPrefix(word, "--i")
}

// canRunTwice reports whether the wrappers can stand around two parts of a pipeline at
// once, as one that takes a lock or keeps the time cannot.
func canRunTwice(wrappers []string) bool {
	return !slices.ContainsFunc(wrappers, func(arg string) bool {
		return scan.IsName(arg) && !scan.Has("env nice stdbuf command exec busybox", arg)
	}) && scan.Has("env nice stdbuf command exec busybox", script.Program(wrappers[:1]))
}

func (r reader) unwrapped(argv []string) Command {
	name := script.Program(argv)
	p := lookup(name)
	if c, ok := r.shell(argv); ok {
		return c
	}
	if p == nil || isUsers(argv[0]) {
		if c, ok := r.scriptFile(argv); ok {
			return c
		}
	}
	// A script of the user's only shares its name with a program in the table. One for
	// a shell may well be a wrapper of the real one.
	var wrapper []string
	if p != nil {
		if wrapper = usersInterpreter(argv[0]); len(wrapper) > 0 && script.DialectOf(script.Program(wrapper)) == 0 {
			p = nil
		}
	}
	s := stage.Stage{Traits: unknown(argv), Argv: argv, Listed: p != nil, Remark: script.RemarkOf(argv)}
	if s.Listed {
		s.Traits = p.traits(call{reader: r, name: name, args: argv[1:]})
		s.Selects = s.Selects && len(wrapper) == 0 && !r.sets("PATH")
	} else if r.mayBeUnsplittable(argv) {
		s.Traits = stage.Because("seems to run a script that cannot be split, or not without being watched")
	}
	if s.Why != "" {
		s.Why = script.Elided(name + " " + s.Why)
	}
	return Command{Stages: []stage.Stage{s}}
}
