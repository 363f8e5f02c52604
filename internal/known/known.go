// Package known recognises well-known commands that are not per-record filters,
// so that gomap's defaults never turn them into a wrong result.
//
// Every judgement errs toward one batch, which costs only speed: a program in
// the table stays parallel only if each of its options is known to be harmless.
// Programs that are not in the table are taken to be per-record filters.
package known

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/script"
)

// Traits is what gomap must know about a command before it splits its input.
type Traits struct {
	// Whole, if not empty, says in a few words why the command must run as one
	// batch, such as "sort needs its whole input".
	Whole string

	// Header, if not empty, says why the command can be split only when every
	// batch starts with the input's header line. Without a header to repeat,
	// treat it as Whole.
	Header string

	// NoMatch, if not zero, is the exit status that means "no match in this
	// batch". A run in which every batch ends so, even a run of one batch, has
	// the status 1.
	NoMatch int
}

// Command returns the traits of a command line. It looks through wrappers such
// as env, and into the script of `sh -c`. It may read a small program file that
// argv names, but never a pipe.
func Command(argv []string) Traits {
	t := command(argv)
	if t.Whole == "" {
		t.Whole = namedPipe(argv)
	}
	return t
}

// OnNULs is Command for records that end in NUL. A filter whose first option says
// that its lines do too is judged as it would be without.
func OnNULs(argv []string) Traits {
	if len(argv) > 1 && has("grep sed cut", script.Program(argv)) {
		if rest, ok := strings.CutPrefix(argv[1], "-z"); ok && rest != "" {
			argv = slices.Concat(argv[:1], []string{"-" + rest}, argv[2:])
		} else if ok || has("--null-data --zero-terminated", argv[1]) {
			argv = slices.Concat(argv[:1], argv[2:])
		}
	}
	return Command(argv)
}

// Script returns the traits of text when it is run by [script.Argv].
func Script(text string) Traits {
	t := inspect(text, !script.Guarded(text))
	t.NoMatch = script.NoMatch(text)
	return t
}

func command(argv []string) Traits {
	if len(argv) == 0 {
		return Traits{}
	}
	inner := script.Unwrap(argv)
	if call, ok := script.Find(inner); ok && call.Shell == 0 && call.Script < len(inner) {
		return shell(inner[:call.Script], inner[call.Script])
	}
	if len(inner) < len(argv) && strings.ContainsAny(inner[0], " |") {
		// A wrapper was given shell text, as in `env -S TEXT` or `gomap -c TEXT`.
		return shell(nil, inner[0])
	}

	var t Traits
	name := script.Program(inner)
	if rule := lookup(name); rule != nil {
		if why := rule(inner[1:]); why == readsHeader {
			t.Header = name + " " + why
		} else if why != "" {
			t.Whole = name + " " + why
		}
	}
	if script.Greps(inner) {
		t.NoMatch = 1
	}
	return t
}

// shell returns the traits of a script that runs exactly as typed.
func shell(options []string, text string) Traits {
	t := inspect(text, strings.Contains(text, "pipefail") || slices.Contains(options, "pipefail"))
	if file, err := script.Parse(text); err == nil && script.EndsWithGrep(file.Stmts) {
		t.NoMatch = 1
	}
	return t
}

// namedPipe returns a reason if an argument, or an option's value, names a pipe.
// The first batch would drain it and the others would find it empty.
func namedPipe(argv []string) string {
	for _, arg := range argv[min(1, len(argv)):] {
		if _, value, ok := strings.Cut(arg, "="); ok && isPipe(value) {
			arg = value
		} else if i := strings.IndexByte(arg, '/'); i > 0 && arg[0] == '-' {
			arg = arg[i:]
		}
		if isPipe(arg) {
			return arg + " is a pipe, which only one process can read"
		}
	}
	return ""
}

func isPipe(path string) bool {
	if isStandardStream(path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// isStandardStream reports whether path is a name for descriptor 0, 1 or 2,
// which each batch has to itself.
func isStandardStream(path string) bool {
	return has("/dev/stdin /dev/stdout /dev/stderr /dev/fd/0 /dev/fd/1 /dev/fd/2 "+
		"/proc/self/fd/0 /proc/self/fd/1 /proc/self/fd/2", path)
}

// has reports whether word is in a list separated by spaces.
func has(list, word string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}
