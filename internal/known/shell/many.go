package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// each returns the nodes of one type under root.
func each[N syntax.Node](root syntax.Node) (nodes []N) {
	for node := range syntax.Preorder(root) {
		if node, ok := node.(N); ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Commands returns the command lines of a script, or none if it does not parse.
func Commands(text string) [][]string {
	file, err := script.Parse(text)
	if err != nil {
		return nil
	}
	return commandsIn(file)
}

func commandsIn(file *syntax.File) (commands [][]string) {
	for _, call := range each[*syntax.CallExpr](file) {
		commands = append(commands, script.Words(call.Args))
	}
	return commands
}

// AddOptions returns text with an option for each command that gets all the records as its
// arguments, if needs names one and the index of the word that it follows.
func AddOptions(text string, needs func(argv []string) (at int, option string)) string {
	file, err := script.Parse(text)
	if err != nil {
		return text
	}
	var edits []script.Edit
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok && len(commandLine(stmt)) > 0 {
			words := stmt.Cmd.(*syntax.CallExpr).Args
			isAll := len(file.Stmts) == 1 && file.Stmts[0] == stmt && !slices.ContainsFunc(commandLine(stmt), script.IsComputed) // they are appended
			if at, option := needs(commandLine(stmt)); option != "" && (isAll || slices.ContainsFunc(words, isRecords)) {
				edits = append(edits, script.Insertion(words[at].End().Offset(), " "+option))
			}
		}
		_, hasOwnArguments := node.(*syntax.FuncDecl)
		return !hasOwnArguments
	})
	return script.Apply(text, script.All(text), edits)
}

func isRecords(word *syntax.Word) bool {
	return scan.Has("{} $@ $*", spelling(word)) && !runsCommands(word)
}
