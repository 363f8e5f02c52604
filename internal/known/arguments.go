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
	Other   Role = iota
	Text         // program text or a pattern of a known filter
	Operand      // the program is no filter with it there: it is a file to read, or the program never reads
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
	case slices.ContainsFunc(a.files, at) && !scan.Has("perl ruby tee split sponge", name):
		return Operand
	}
	return Other
}

// BuildsOneFile says why argv must get all its arguments at once, if it puts them into
// one file.
func BuildsOneFile(argv []string) (why string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	if call, ok := script.Find(inner); ok && call.Script < len(inner) {
		return ScriptBuildsOneFile(inner[call.Script])
	}
	if scan.Has("tar gtar bsdtar pax zip jar ar 7z 7za 7zr 7zz rar mksquashfs pdfunite pdftk montage", name) {
		return name + " builds one file"
	}
	// To most programs in the table, -o means something else.
	if len(inner) > 0 && (lookup(name) == nil && !shell.IgnoresInput(name) && name != "ps" || name == "sort") {
		if path := outputFile(inner[1:]); path != "" && !isComputed(path) && !isDirectory(path) {
			return name + " is told to write " + path
		}
	}
	return ""
}

// ScriptBuildsOneFile is BuildsOneFile for shell text.
func ScriptBuildsOneFile(text string) (why string) {
	path, commands := shell.Overwrites(text)
	if path != "" {
		return "the script overwrites " + path
	}
	for _, argv := range commands {
		if why := BuildsOneFile(argv); why != "" && !slices.ContainsFunc(argv, scan.NumbersBatch) {
			return why
		}
	}
	return ""
}

// NamingFiles returns argv, changed if need be so that a grep names the file of each
// match even in a batch of one file.
func NamingFiles(argv []string) []string {
	inner, name := script.Unwrap(argv), script.Program(argv)
	if p := lookup(name); p == nil || !script.Greps(inner) || scan.Has("ag ack", name) || len(p.parse(inner[1:]).texts) == 0 {
		return argv
	}
	return slices.Insert(slices.Clone(argv), len(argv)-len(inner)+1, "-H") // which a later -h undoes
}
