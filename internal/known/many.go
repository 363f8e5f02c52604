package known

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// This file is about commands that get many records as their arguments, and so must do
// the same however those are shared out.

// BuildsOneFile says why argv must get all its arguments at once, if it puts them into
// one file.
func BuildsOneFile(argv []string) (why string) {
	commands := [][]string{argv}
	for _, text := range scriptsOf(argv) {
		path, own := shell.Writes(text)
		if commands = append(commands, own...); path != "" {
			return "the script overwrites " + path
		}
	}
	for _, argv := range commands {
		if why := buildsOneFile(argv); why != "" && !slices.ContainsFunc(argv, scan.NumbersBatch) {
			return why
		}
	}
	return ""
}

// buildsOneFile is BuildsOneFile for the program itself.
func buildsOneFile(argv []string) (why string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	switch {
	case name == "" || shell.IgnoresInput(name) || name == "ps" || script.DialectOf(name) != 0:
		return ""
	case addsToArchive(inner):
		return ""
	case scan.Has("tar gtar bsdtar pax zip jar ar 7z 7za 7zr 7zz rar mksquashfs pdfunite pdftk montage", name):
		return name + " builds one file"
	case lookup(name) == nil && scan.Has("merge concat zipfile tarfile", subcommand(inner)):
		return name + " " + subcommand(inner) + " builds one file"
	}
	for _, path := range overwritten(name, inner[1:]) {
		if scan.IsFixedFile(path) && !isDirectory(path) {
			return name + " is told to write " + path
		}
	}
	return ""
}

// addsToArchive reports whether argv keeps what its archive has, so that it can run again and again.
func addsToArchive(argv []string) bool {
	mode := scan.Tokens(argv).At(1)
	switch name := script.Program(argv); {
	case name == "zip":
		return !slices.Contains(argv, "-") && !slices.Contains(argv, "-FS")
	case !scan.Has("tar gtar bsdtar", name):
		return false
	}
	return scan.Has("--append --update", mode) || !strings.HasPrefix(mode, "--") && strings.ContainsAny(mode, "ru") && !strings.Contains(mode, "c")
}

// overwritten returns the files that its arguments tell a program to write from their start.
func overwritten(name string, args []string) (paths []string) {
	p := lookup(name)
	if p == nil || name == "dd" {
		return []string{outputFile(args)}
	}
	a := p.parse(args)
	if scan.Has(p.valued, "-o") { // to the others, that means something else
		paths = a.values("-o --output")
	}
	if scan.Has("tee sponge", name) && !a.has("-a --append") {
		for _, file := range a.files {
			paths = append(paths, file.value)
		}
	}
	if p.overwrites != "" {
		code, _ := call{arguments: a}.code(p.textFile)
		for _, match := range regexp.MustCompile(p.overwrites).FindAllStringSubmatch(code, -1) {
			paths = append(paths, match[1])
		}
	}
	return paths
}

// NamingFiles returns argv, changed if need be so that a grep names the file of each
// match even in a batch of one file.
func NamingFiles(argv []string) []string {
	argv = slices.Clone(argv)
	if call, ok := script.Find(argv); ok && call.Script < len(argv) {
		argv[call.Script] = shell.AddOptions(argv[call.Script], naming)
	} else if at, option := naming(argv); option != "" {
		argv = slices.Insert(argv, at+1, option)
	}
	return argv
}

// JoinsFiles says why argv, from NamingFiles, must run as under xargs: with as many files as fit,
// one command at a time. That is so if what it does with a file depends on the others.
func JoinsFiles(argv []string) (why string) {
	commands := [][]string{argv}
	for _, text := range scriptsOf(argv) {
		commands = append(commands, shell.GivenLists(text)...)
	}
	for _, argv := range commands {
		if why := joinsFiles(script.Unwrap(argv)); why != "" {
			return why
		}
		for i := range argv {
			if _, option := naming(argv[i:]); option != "" && (i == 0 || script.Program(argv) == "xargs") {
				return "the script's " + script.Program(argv[i:]) + " lacks " + option + ", and names its files only if it has several"
			}
		}
	}
	return ""
}

// joinsFiles is JoinsFiles for the program itself, which takes its files for one input if it
// is in the table as a filter.
func joinsFiles(argv []string) (why string) {
	name := script.Program(argv)
	p := lookup(name)
	if addsToArchive(argv) {
		return name + " builds one file"
	}
	if p == nil || p.judge == nil || script.Greps(argv) || p.parse(argv[1:]).has(p.apart) {
		return ""
	}
	args := argv[1:]
	for len(args) > 0 && scan.Has("{} "+script.Unknown, args[len(args)-1]) { // the records
		args = args[:len(args)-1]
	}
	if name == "paste" || !p.traits(call{reader: reader{end: '\n'}, name: name, args: args}).IsPlain() {
		return "what " + name + " prints for a file may depend on the others"
	}
	return ""
}

// naming returns the option that a grep needs, if any, and the index of its name.
func naming(argv []string) (at int, option string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	p := lookup(name)
	if p == nil || !script.Greps(inner) || scan.Has("ag ack", name) {
		return 0, ""
	}
	if a := p.parse(inner[1:]); len(a.texts) == 0 || a.has(settlesNames) {
		return 0, ""
	}
	return len(argv) - len(inner), "-H"
}

// settlesNames are the options with which the output of a grep is the same for one file as for many.
const settlesNames = "-H -h -l -q --with-filename --no-filename --files-with-matches --files-without-match --quiet"
