package known

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// A Role is what an argument is to its program.
type Role int

// The roles.
const (
	Other     Role = iota
	Text           // program text or a pattern of a known filter
	TextFile       // it names a file that holds some
	Separator      // a pattern by which a known filter finds fields
	Value          // of another option of a known filter
	Operand        // the program is no filter with it there: it is a file to read, or the program never reads
)

// RoleOf returns the role of argv[i], for the program behind any wrappers.
func RoleOf(argv []string, i int) Role {
	inner := script.Unwrap(argv)
	name, p := script.Program(inner), lookup(script.Program(inner))
	args := inner[1:]
	if i -= len(argv) - len(args); i < 0 {
		return Other
	}
	switch previous := scan.Tokens(args).At(i - 1); {
	case scan.Has(batchers, name),
		name == "mlr" && strings.ContainsAny(args[i], `$=" `),
		scan.Has("python pypy", strings.TrimRight(name, "0123456789.")) && previous == "-c",
		scan.Has("node nodejs", name) && scan.Has("-e --eval", previous):
		return Text
	case shell.IgnoresInput(name):
		return Operand
	case p == nil:
		return Other
	}
	a, at := p.parse(args), func(arg argument) bool { return arg.index == i }
	switch n := slices.IndexFunc(a.texts, at); {
	case n >= 0 && !scan.Has(p.textFile, a.texts[n].option):
		return Text
	case n >= 0:
		return TextFile
	case slices.ContainsFunc(a.files, at) && !scan.Has("perl ruby tee split sponge", name):
		return Operand
	}
	switch n := slices.IndexFunc(a.options, at); {
	case n < 0:
		return Other
	case scan.Has(p.separator, a.options[n].option):
		return Separator
	}
	return Value
}
