package known

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// unknown returns the traits of a program that is not in the table.
func unknown(argv []string) stage.Traits {
	if path := outputFile(argv[1:]); path != "" {
		return stage.Because("is told to write " + path)
	}
	// It takes so many records of all, and a sample with fewer passes whole.
	if verb := subcommand(argv); scan.Has("sample head tail", verb) {
		return stage.Because(verb + " " + stage.NeedsAll)
	}
	return stage.Traits{Kind: stage.Unknown, Why: "is not a program that gomap can read"}
}

// subcommand returns the first argument that is no option, which is also the module of `python -m`.
func subcommand(argv []string) string {
	for _, arg := range argv[1:] {
		if !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

// outputFile returns the file that the arguments tell a program to write, if any.
func outputFile(args []string) string {
	for i, arg := range args {
		option, path, attached := strings.Cut(arg, "=")
		if !attached {
			path = scan.Tokens(args).At(i + 1)
		}
		if file, ok := strings.CutPrefix(arg, "-o"); ok && !attached && strings.Contains(file, ".") { // as in -olib.so
			option, path = "-o", file
		}
		name := strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(option))
		isOption := strings.HasPrefix(option, "-") && option != "-O" || option == "of" && attached
		if isOption && scan.Has("o of out output outfile outputfile outpath outputpath outdir outputdir", name) &&
			scan.IsFixedFile(script.Elided(path)) && path[0] != '-' {
			return path
		}
	}
	return ""
}
