package script

import (
	"slices"
	"strings"
)

// An interpreter is a program that takes code on its command line. Each list is
// separated by spaces.
type interpreter struct {
	names    string
	code     string // the options whose value is code
	valued   string // other options that take a value
	operands int    // how many may come before the code
	rest     bool   // all that follows those operands is code
}

const anyNumber = 1 << 30

var interpreters = []interpreter{
	{names: "python pypy", code: "-c", valued: "-W -X"},
	{names: "perl", code: "-e -E", valued: "-I"},
	{names: "ruby", code: "-e", valued: "-I -r"},
	{names: "node nodejs bun", code: "-e -p --eval --print", valued: "-r --require"},
	{names: "php", code: "-r -R -B -E", valued: "-d"},
	{names: "lua luajit R Rscript julia osascript gnuplot", code: "-e -E --eval"},
	{names: "expect", code: "-c"},
	{names: "env genv", code: "-S --split-string", valued: "-u -C"},
	{names: "flock", code: "-c --command", valued: "-w -E --timeout --conflict-exit-code", operands: 1},
	{names: "su runuser script sg", code: "-c --command --session-command", valued: "-s -g -G -u -w", operands: 1},
	{names: "sbatch", code: "--wrap", operands: anyNumber},
	{names: "nix-shell", code: "--run --command", operands: anyNumber},
	{names: "psql", code: "-c --command", operands: anyNumber},
	{names: "mysql mariadb", code: "-e --execute", operands: anyNumber},
	{names: "vim nvim ex", code: "-c --cmd", operands: anyNumber},
	{names: "sqlite duckdb", code: "-c -cmd", valued: "-separator -init", operands: 1, rest: true},
	{names: "ssh", valued: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w", operands: 1, rest: true},
	{names: "parallel", valued: "-a -j -P -n -N -S -I --arg-file --jobs --colsep --joblog --results", rest: true},
	{names: "watch", valued: "-n --interval", rest: true},
}

func interpreterOf(path string) (interpreter, bool) {
	name := strings.TrimRight(base(path), "0123456789.")
	for _, in := range interpreters {
		if slices.Contains(strings.Fields(in.names), name) {
			return in, true
		}
	}
	return interpreter{}, false
}

// Interprets reports whether the program at path is a shell, or another program
// that runs code.
func Interprets(path string) bool {
	_, ok := interpreterOf(path)
	return ok || DialectOf(path) != 0
}

// IsCode reports whether the program argv[0] runs argument n as code, in a
// language or a shell that [Find] does not cover. A program that only the running
// shell can name, as in $SHELL -c, is taken for a shell.
func IsCode(argv []string, n int) bool {
	in, ok := interpreterOf(argv[0])
	if strings.HasSuffix(argv[0], Unknown) {
		in, ok = interpreter{code: "-c"}, true
	}
	for i, operands := 1, 0; ok && i <= n; i++ {
		switch arg := argv[i]; {
		case takesValue(arg, in.code):
			if i++; i == n {
				return true
			}
		case takesValue(arg, in.valued):
			i++
		case strings.HasPrefix(arg, "-"):
			if i == n {
				return hasAttachedValue(arg, in.code)
			}
		case operands == in.operands:
			return in.rest && !slices.ContainsFunc(argv[:n], func(arg string) bool { return strings.HasPrefix(arg, ":::") })
		default:
			operands++
		}
	}
	return false
}

// hasAttachedValue reports whether arg is one of the options together with its
// value, as -cCODE and --eval=CODE are.
func hasAttachedValue(arg, options string) bool {
	return slices.ContainsFunc(strings.Fields(options), func(name string) bool {
		return strings.HasPrefix(arg, name+"=") || len(name) == 2 && strings.HasPrefix(arg, name)
	})
}
