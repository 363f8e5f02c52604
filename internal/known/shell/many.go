package shell

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// each returns the nodes of one type in a script, or none if it does not parse.
func each[N syntax.Node](text string) (nodes []N) {
	if file, err := script.Parse(text); err == nil {
		for node := range syntax.Preorder(file) {
			if node, ok := node.(N); ok {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// Commands returns the command lines of a script.
func Commands(text string) (commands [][]string) {
	for _, call := range each[*syntax.CallExpr](text) {
		commands = append(commands, script.Words(call.Args))
	}
	return commands
}

// A lineage says which variables of a script differ from batch to batch.
type lineage struct {
	lists   scan.Names // they may hold all of its arguments
	records scan.Names // or one of them
	private scan.Names // they hold a name that no other batch has
}

func lineageOf(text string) lineage {
	l := lineage{lists: scan.Names{"@", "*"}, records: strings.Fields("@ * 1 2 3 4 5 6 7 8 9 REPLY")}
	for _, loop := range each[*syntax.WordIter](text) {
		l.records = append(l.records, loop.Name.Value)
	}
	for _, argv := range Commands(text) {
		if script.Program(argv) == "read" {
			l.records = append(l.records, argv...)
		}
	}
	for _, assign := range each[*syntax.Assign](text) {
		note := func(names *scan.Names, holds bool) {
			if holds && assign.Name != nil {
				*names = append(*names, assign.Name.Value)
			}
		}
		note(&l.lists, assign.Append || l.takesList(assign))
		note(&l.records, mentions(assign, l.records) || hasPlaceholder(assign))
		note(&l.private, assign.Value != nil && isPrivate(assign.Value, l.private))
	}
	return l
}

// takesList reports whether root works on all of the script's arguments.
func (l lineage) takesList(root syntax.Node) bool {
	for node := range syntax.Preorder(root) {
		if loop, ok := node.(*syntax.WordIter); ok && !loop.InPos.IsValid() {
			return true
		}
	}
	return mentions(root, l.lists) || hasPlaceholder(root)
}

func hasPlaceholder(root syntax.Node) bool {
	for node := range syntax.Preorder(root) {
		if word, ok := node.(*syntax.Word); ok && strings.Contains(spelling(word), "{") {
			return true
		}
	}
	return false
}

// settled returns a word of a pipeline, spelt out if it may be the same in each batch. In one
// that takes all the arguments, $1 is more likely to have been typed than to be a record.
func (l lineage) settled(word *syntax.Word, pipeline *syntax.Stmt) string {
	if isPrivate(word, l.private) || mentions(word, l.lists) || mentions(word, l.records) && !l.takesList(pipeline) {
		return script.Words([]*syntax.Word{word})[0]
	}
	return os.Expand(spelling(word), func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

// Writes returns a file that the script empties in each batch, if any, and its command lines.
// Those have a [script.Unknown] only in words that differ between batches.
func Writes(text string) (path string, commands [][]string) {
	l := lineageOf(text)
	for _, pipeline := range each[*syntax.Stmt](text) {
		for _, part := range script.Pipeline(pipeline) {
			for _, r := range part.Redirs {
				if to := l.settled(r.Word, pipeline); (r.Op == syntax.RdrOut || r.Op == syntax.RdrAll || r.Op == syntax.RdrClob) && scan.IsFixedFile(to) {
					path = to
				}
			}
			if call, ok := part.Cmd.(*syntax.CallExpr); ok {
				argv := make([]string, len(call.Args))
				for i, word := range call.Args {
					argv[i] = l.settled(word, pipeline)
				}
				if commands = append(commands, argv); l.installs(call, argv) {
					path = argv[len(argv)-1]
				}
			}
		}
	}
	return path, commands
}

// installs reports whether call, which has become argv, gives a temporary file one lasting name.
func (l lineage) installs(call *syntax.CallExpr, argv []string) bool {
	n := len(argv)
	return n > 2 && scan.Has("mv cp install", argv[0]) && isPrivate(call.Args[n-2], l.private) && scan.IsFixedFile(argv[n-1]) && !strings.HasSuffix(argv[n-1], "/")
}

// GivenLists returns the command lines of a script that may get all of its arguments.
func GivenLists(text string) (commands [][]string) {
	l := lineageOf(text)
	for _, call := range each[*syntax.CallExpr](text) {
		if argv := script.Words(call.Args); mentions(call, l.lists) || slices.Contains(argv, "{}") || script.Program(argv) == "xargs" {
			commands = append(commands, argv)
		}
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
