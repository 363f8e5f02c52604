package known

import (
	"regexp"
	"slices"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// This file is about commands that get many records as their arguments, and so must do
// the same however those are shared out.

// BuildsOneFile says why argv must get all its arguments at once, if it puts them into
// one file.
func BuildsOneFile(argv []string) (why string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	if call, ok := script.Find(inner); ok && call.Script < len(inner) {
		return ScriptBuildsOneFile(inner[call.Script])
	}
	switch {
	case name == "" || shell.IgnoresInput(name) || name == "ps":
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
	argv = slices.Clone(argv)
	if call, ok := script.Find(argv); ok && call.Script < len(argv) {
		argv[call.Script] = ScriptNamingFiles(argv[call.Script])
	} else if at, option := naming(argv); option != "" {
		argv = slices.Insert(argv, at+1, option)
	}
	return argv
}

// ScriptNamingFiles is NamingFiles for shell text.
func ScriptNamingFiles(text string) string { return shell.AddOptions(text, naming) }

// naming returns the option that a grep needs, which a later -h undoes, and the index of its name.
func naming(argv []string) (at int, option string) {
	inner, name := script.Unwrap(argv), script.Program(argv)
	if p := lookup(name); p == nil || !script.Greps(inner) || scan.Has("ag ack", name) || len(p.parse(inner[1:]).texts) == 0 {
		return 0, ""
	}
	return len(argv) - len(inner), "-H"
}
