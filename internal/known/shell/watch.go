package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A command that fails leaves the rest of its input. Alone, that is the end of the output. In
// a batch it must end the run too, even if the script says nothing of it. So the inspector
// finds how to watch each command and loop that reads the input.

// A watch is how one command or loop is watched.
type watch struct {
	stage.Watch // without a Text
	stmt        *syntax.Stmt
	edits       []script.Edit
	captured    bool // it is in a substitution, and so may only find a setting
}

// locate returns the spans of the statements and arguments in file.
func locate(file *syntax.File) map[syntax.Node]script.Span {
	spans, timed := map[syntax.Node]script.Span{}, map[*syntax.Stmt]syntax.Pos{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.TimeClause: // to a POSIX shell, it is a wrapper of the first command
			if node.Stmt != nil {
				timed[script.Pipeline(node.Stmt)[0]] = node.Pos()
			}
		case *syntax.Stmt:
			spans[node] = script.Span{From: cmp.Or(timed[node], script.Start(node)).Offset(), To: script.End(node).Offset()}
		case *syntax.CallExpr:
			for _, arg := range node.Args {
				spans[arg] = script.Span{From: arg.Pos().Offset(), To: arg.End().Offset()}
			}
		}
	}
	return spans
}

// surround adds w, with text before and after its statement.
func (in *inspector) surround(w watch, before, after string) {
	at := in.spans[w.stmt]
	w.edits = append(w.edits, script.Insertion(at.From, before), script.Insertion(at.To, after))
	in.watches = append(in.watches, w)
}

// watchLoop watches a loop over the records, whose status never tells why it has ended.
func (in *inspector) watchLoop(loop *syntax.WhileClause, p place) {
	before, turn, after := script.WatchLoop()
	w := watch{Watch: stage.Watch{Needed: true}, stmt: p.stmt, captured: p.captured}
	w.edits = []script.Edit{script.Insertion(in.spans[loop.Cond[0]].From, turn)}
	in.surround(w, before, after)
}

// watchCommand watches the command of p, which was judged to be s.
func (in *inspector) watchCommand(s stage.Stage, p place) {
	w := watch{Watch: s.Watch, stmt: p.stmt, captured: p.captured}
	call := p.stmt.Cmd.(*syntax.CallExpr)
	argv := script.Words(call.Args)
	switch {
	case s.Kind == stage.Unknown && p.excused:
		in.whole("the script ignores a failure of " + script.Elided(script.Program(argv)) + ", after which that may stop or go on")
	case w.Remarks&script.BadLast == 0:
	case len(p.stmt.Redirs) == 1 && discardsStderr(p.stmt.Redirs[0]):
		w.Needed, w.edits = true, []script.Edit{script.Insertion(in.spans[p.stmt].To, script.HearStderr)}
	case p.muted || in.muted:
		in.whole("only the stderr of jq tells whether it has stopped, and the script redirects that")
	}
	before, after := script.WatchCommand(s.Remark)
	switch {
	case s.Watch.Argv != nil: // it is a script, which has its own watches
		before, after = "", ""
		w.edits = append(w.edits, in.change(call, s.Watch.Argv, p))
	case argv[0] == "exec":
		before, after = script.WatchExec(s.Remark)
		p.heard = p.heard || !p.apart
	}
	if s.Remark == script.BadLast && s.Watch.Argv == nil && p.piped {
		before += script.Tap(s.JSON) + " | "
	}
	w.Needed = w.Needed || !p.heard || s.Remark&^script.NoMatch != 0 && !p.bare
	in.surround(w, before, after)
}

// change returns the edit that gives call another command line, with a start and an end in common.
func (in *inspector) change(call *syntax.CallExpr, argv []string, p place) script.Edit {
	words, old := call.Args, script.Words(call.Args)
	if slices.Equal(old, argv) { // only its variables change
		return script.Insertion(in.spans[p.stmt].To, "")
	}
	for len(old) > 1 && old[0] == argv[0] {
		words, old, argv = words[1:], old[1:], argv[1:]
	}
	first, known := in.spans[words[0]]
	for len(old) > 0 && old[len(old)-1] == argv[len(argv)-1] {
		old, argv = old[:len(old)-1], argv[:len(argv)-1]
	}
	e := script.Insertion(first.From, "")
	for _, arg := range argv {
		e.Text += "'" + strings.ReplaceAll(arg, "'", `'\''`) + "' "
	}
	if len(old) > 0 {
		e.To = in.spans[words[len(old)-1]].To
	}
	// Quoting is another matter in backquotes.
	if !known || e.To < e.From || p.captured || script.IsComputed(e.Text) {
		in.whole(stage.Unwatchable)
	}
	return e
}

// watched returns the text in the span with the watches that stand there.
func (in *inspector) watched(at script.Span, watches []watch) (all stage.Watch) {
	var edits []script.Edit
	elsewhere := false // one stands in a trap, or in another file
	for i, w := range watches {
		all.Add(w.Watch)
		repeated := slices.ContainsFunc(watches[:i], func(other watch) bool { return other.stmt == w.stmt }) // in a function
		own, placed := in.spans[w.stmt]
		if elsewhere = elsewhere || !placed; placed && !repeated && at.From <= own.From && own.From < at.To {
			edits = append(edits, w.edits...)
		}
	}
	if all.Needed && (elsewhere || in.crowds) {
		in.whole(stage.Unwatchable)
	}
	all.Text = script.Apply(in.text, at, edits)
	return all
}
