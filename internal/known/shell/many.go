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
	var edits []script.Edit
	for node := range syntax.Preorder(file) {
		stmt, ok := node.(*syntax.Stmt)
		if !ok || len(commandLine(stmt)) == 0 {
			continue
		}
		words := stmt.Cmd.(*syntax.CallExpr).Args
		isAll := len(file.Stmts) == 1 && file.Stmts[0] == stmt && !slices.ContainsFunc(commandLine(stmt), script.IsComputed) // they are appended
		if at, option := needs(commandLine(stmt)); option != "" && (isAll || slices.ContainsFunc(words, isRecords)) {
			edits = append(edits, script.Insertion(words[at].End().Offset(), " "+option))
		}
	}
	return script.Apply(text, script.All(text), edits)
}

func isRecords(word *syntax.Word) bool {
	return scan.Has("{} $@ $*", spelling(word)) && !runsCommands(word)
}
