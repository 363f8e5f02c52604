package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// Overwrites returns a file that the script empties each time it runs, if any, and the
// script's commands.
func Overwrites(text string) (path string, commands [][]string) {
	file, err := script.Parse(text)
	if err != nil {
		return "", nil
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			commands = append(commands, script.Words(node.Args))
		case *syntax.Redirect:
			if node.Op == syntax.RdrOut && scan.IsFixedFile(target(node)) {
				path = target(node)
			}
		}
	}
	return path, commands
}

// AddOptions returns text with an option for each command that gets all the records as its
// arguments, if needs names one and the index of the word that it follows.
func AddOptions(text string, needs func(argv []string) (at int, option string)) string {
	file, err := script.Parse(text)
	if err != nil {
		return text
	}
	var calls []*syntax.CallExpr
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			calls = append(calls, call)
		}
	}
	var edits []edit
	for _, call := range calls {
		argv := script.Words(call.Args)
		getsAll := len(calls) == 1 || slices.Contains(argv, "{}") || mentions(call, scan.Names{"@", "*"})
		if at, option := needs(argv); getsAll && option != "" {
			edits = append(edits, insertion(call.Args[at].End().Offset(), " "+option))
		}
	}
	return apply(text, span{0, uint(len(text))}, edits)
}
