package known

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// This file is about commands that get many records as their arguments, and so must do
// the same however those are shared out.

// Gathers says why the arguments of argv, from NamingFiles, may not be spread, if what it does with one
// depends on the others. It must then run as under xargs: with as many as fit, one command at a
// time. once says that even a second command would lose the work of the first.
func Gathers(argv []string) (why string, once bool) {
	for _, u := range usesOf(argv) {
		built := buildsOneFile(u.Argv)
		if u.Overwrites != "" {
			built = "the script overwrites " + u.Overwrites
		}
		if built != "" && !slices.ContainsFunc(u.Argv, scan.NumbersBatch) {
			if why = built; u.All && !u.Moved && (u.Overwrites != "" || addedTo(u.Argv) == "") {
				return why, true
			}
		}
		if why == "" && u.All && len(u.Argv) > 0 {
			why = cmp.Or(joinsFiles(u), lacksNames(u))
		}
	}
	return why, false
}

// usesOf returns argv, and each command of the scripts that it runs.
func usesOf(argv []string) []shell.Use {
	uses := []shell.Use{{Argv: argv, All: true}}
	for _, text := range scriptsOf(argv) {
		uses = append(uses, shell.Uses(text)...)
	}
	return uses
}

// buildsOneFile says how a program puts its arguments into one file, if it does.
func buildsOneFile(argv []string) (why string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	switch {
	case name == "" || shell.IgnoresInput(name) || name == "ps" || script.DialectOf(name) != 0:
		return ""
	case scan.Has("tar gtar bsdtar pax zip jar ar 7z 7za 7zr 7zz rar mksquashfs pdfunite pdftk montage", name):
		return name + " builds one file"
	case scan.Has("cc c++ gcc g++ clang clang++ gfortran ld", name) && !slices.ContainsFunc(inner, func(arg string) bool { return scan.Has("-c -S -E -M -MM -fsyntax-only", arg) }):
		return name + " links one file"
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

// joinsFiles says how a filter of the table takes its files for one input, if that shows in its output.
func joinsFiles(u shell.Use) (why string) {
	argv, name := script.Unwrap(u.Argv), script.Program(u.Argv)
	p := lookup(name)
	if !u.Piped && reportsOnAll(name, argv[1:]) {
		return "what " + name + " prints for a file may depend on the others"
	}
	if p == nil || scan.Has(batchers, name) || !u.Piped && (p.judge == nil || script.Greps(argv) || p.parse(argv[1:]).has(p.apart+" "+p.inPlace)) {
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

// reportsOnAll reports whether a program that is no line filter sorts, numbers, aligns or adds up what it prints for its files.
func reportsOnAll(name string, args []string) bool {
	switch p := lookup(name); {
	case scan.Has("ls df size cloc tokei nl od hexdump hd pr column", name):
		return true
	case name == "du":
		return grammar{valued: "-d -t -B -X"}.parse(args).has("-c --total")
	case scan.Has("gzip gunzip xz zstd", name):
		return p.parse(args).has("-l --list")
	case script.Greps([]string{name}) && p != nil: // it parts groups of lines, also between files
		return p.parse(args).has(digits + "-A -B -C --after-context --before-context --context")
	}
	return false
}

// lacksNames is Gathers for a grep that was out of the reach of NamingFiles.
func lacksNames(u shell.Use) (why string) {
	for i := range u.Argv {
		if _, option := naming(u.Argv[i:]); option != "" && (i == 0 && !u.Piped || script.Program(u.Argv) == "xargs") {
			return "the script's " + script.Program(u.Argv[i:]) + " lacks " + option + ", and names its files only if it has several"
		}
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
