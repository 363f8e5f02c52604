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

// A Use is a part of a pipeline, in a script that gets a batch of records as its arguments.
type Use struct {
	Argv       []string // if it is one command; a [script.Unknown] stands only in words that differ between batches
	Overwrites string   // a file that it would replace in each batch, if any

	All   bool // it works on all the records, or on what is made of them
	Piped bool // the latter, on its stdin
	Moved bool // the script changes its directory, so that a name may not always be the same file
}

// Uses returns those of a script.
func Uses(text string) (uses []Use) {
	file, err := script.Parse(text)
	if err != nil {
		return nil
	}
	l, stmts := lineageOf(file), each[*syntax.Stmt](file)
	moved := slices.ContainsFunc(commandsIn(file), func(argv []string) bool { return scan.Has("cd pushd", script.Program(argv)) })
	appended := len(stmts) > 0 && !slices.ContainsFunc(stmts, func(stmt *syntax.Stmt) bool { return l.takesList(stmt) || mentions(stmt, l.records) })
	for _, pipeline := range stmts {
		piped := false
		for _, part := range script.Pipeline(pipeline) {
			all := piped || l.takesList(part) || appended && part.End() == stmts[len(stmts)-1].End()
			u := l.use(part, all)
			u.Piped, u.Moved, piped = piped, moved, all
			uses = append(uses, u)
		}
	}
	return uses
}

func (l lineage) use(part *syntax.Stmt, all bool) Use {
	u := Use{All: all}
	if call, ok := part.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			u.Argv = append(u.Argv, l.settled(word, all))
		}
		if n := len(u.Argv); n > 2 && scan.Has("mv cp install", u.Argv[0]) && isPrivate(call.Args[n-2], l.private) {
			if to := u.Argv[n-1]; scan.IsFixedFile(to) && !strings.HasSuffix(to, "/") {
				u.Overwrites, u.All = to, true
			}
		}
	}
	for _, r := range part.Redirs {
		if to := l.settled(r.Word, all); (r.Op == syntax.RdrOut || r.Op == syntax.RdrAll || r.Op == syntax.RdrClob) && scan.IsFixedFile(to) {
			u.Overwrites, u.All = to, all || l.appended.Has(spelling(r.Word))
		}
	}
	return u
}

// A lineage says which variables of a script differ from batch to batch.
type lineage struct {
	lists   scan.Names // they may hold all of its arguments
	records scan.Names // or one of them
	private scan.Names // they hold a name that no other batch has

	appended scan.Names // the files that it appends to, as they are spelt
}

func lineageOf(file *syntax.File) lineage {
	l := lineage{lists: scan.Names{"@", "*"}, records: strings.Fields("@ * 1 2 3 4 5 6 7 8 9 REPLY")}
	for _, loop := range each[*syntax.WordIter](file) {
		l.records = append(l.records, loop.Name.Value)
	}
	for _, r := range each[*syntax.Redirect](file) {
		if r.Op == syntax.AppOut {
			l.appended = append(l.appended, spelling(r.Word))
		}
	}
	for _, argv := range commandsIn(file) {
		if script.Program(argv) == "read" {
			l.records = append(l.records, argv...)
		}
	}
	for _, assign := range each[*syntax.Assign](file) {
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
		if word, ok := node.(*syntax.Word); ok && slices.ContainsFunc([]string{"{}", "{.", "{/"}, func(start string) bool { return strings.Contains(spelling(word), start) }) {
			return true
		}
	}
	return false
}

// settled returns a word, spelt out if it may be the same in each batch. In a command
// that works on all the arguments, $1 is more likely to have been typed than to be a record.
func (l lineage) settled(word *syntax.Word, all bool) string {
	if isPrivate(word, l.private) || mentions(word, l.lists) || mentions(word, l.records) && !all {
		return script.Words([]*syntax.Word{word})[0]
	}
	return os.Expand(spelling(word), func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}
