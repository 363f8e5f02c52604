package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// declare notes what in file holds for the whole script, wherever it stands.
func (in *inspector) declare(file *syntax.File) {
	in.declareStreams(file)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				in.functions[node.Name.Value] = node.Body
			}
		case *syntax.CallExpr:
			argv := script.Words(node.Args)
			name := script.Program(argv)
			in.minds = in.minds || name == "trap" && (slices.Contains(argv, "ERR") || strings.Contains(strings.Join(argv, " "), "$?"))
			in.moves, in.traps = in.moves || scan.Has("cd pushd", name), in.traps || name == "trap"
		case *syntax.Assign:
			in.seeds = in.seeds || node.Name != nil && node.Name.Value == "RANDOM"
			if node.Name != nil && node.Value != nil && in.isPrivate(node.Value) {
				in.private = append(in.private, node.Name.Value)
			}
		}
	}
}

// declareStreams notes what file does to the streams of its shell, which a sourced one can do too.
func (in *inspector) declareStreams(file *syntax.File) {
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			in.crowds = in.crowds || takesHighDescriptor(node)
		case *syntax.CallExpr:
			argv := script.Words(node.Args)
			in.Traces = in.Traces || scan.Has("set setopt", script.Program(argv)) && SetsTrace(argv)
		case *syntax.Assign:
			if node.Name != nil && node.Name.Value == "BASH_XTRACEFD" {
				in.whole(mixesMessages)
			}
		}
	}
}

// SetsTrace reports whether the arguments of a shell, or of its set, make it print its commands.
func SetsTrace(argv []string) bool {
	return slices.ContainsFunc(argv, func(arg string) bool {
		return scan.Has("xtrace verbose --verbose", arg) || strings.LastIndex(arg, "-") == 0 && strings.ContainsAny(arg, "xv")
	})
}

// include adds the functions of the files that file sources, unless it has its own by those names.
func (in *inspector) include(file *syntax.File) {
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 2 || !scan.Has("source .", call.Args[0].Lit()) {
			continue
		}
		in.sources = true
		library, err := script.Parse(in.Source(script.Words(call.Args)[1], in.moves))
		if err != nil {
			continue // its commands then pass for unknown programs
		}
		in.declareStreams(library)
		for _, stmt := range library.Stmts {
			if f, ok := stmt.Cmd.(*syntax.FuncDecl); ok && f.Name != nil && in.functions[f.Name.Value] == nil {
				in.functions[f.Name.Value] = f.Body
			}
		}
	}
}
