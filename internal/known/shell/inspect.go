package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// An inspector judges statements. They are per record if one chain of per-record
// filters, or one `while read` loop, takes the input, and whatever else they do
// can be repeated for each batch unseen.
type inspector struct {
	Shell
	text      string
	spans     map[syntax.Node]script.Span
	sources   bool // it takes in another file
	traps     bool // the script sets one, which may change its status
	minds     bool // that one looks at the status
	muted     bool // it redirects its own stderr
	crowds    bool // it takes a descriptor by a number that the notes may have
	moves     bool // the script changes its directory
	seeds     bool // it sets RANDOM, whose values then follow from one another
	functions map[string]*syntax.Stmt
	calling   scan.Names     // functions being inspected, to stop at recursion
	private   scan.Names     // variables that hold a name from mktemp
	last      scan.Names     // variables that a loop has left as its last record set them
	logs      []*syntax.Word // files that a loop appends to
	traits    stage.Traits
	watches   []watch
}

// A place says where in the script a statement stands.
type place struct {
	stmt     *syntax.Stmt // the innermost
	fed      bool         // its stdin is the script's input, or is made from it
	piped    bool         // by an earlier command
	final    bool         // a grep's "no match" is dealt with here
	bare     bool         // it is all of a stage, whose remark is therefore understood
	heard    bool         // a failure here is the script's
	excused  bool         // it is ignored in so many words
	muted    bool         // its stderr is redirected
	joined   bool         // to its stdout
	captured bool         // its output goes to a command substitution
	apart    bool         // it runs in a subshell, so it cannot change the loop's own
	record   scan.Names   // inside a `while read` loop: the variables set for each record
}

func (p place) inner() place { p.final, p.heard = false, false; return p }

// A use is what a statement does with the script's streams.
type use int

const (
	quiet  use = iota
	prints     // it prints without reading the input
	reads      // it may read the input
)

func (in *inspector) whole(why string) {
	if why != "" {
		in.raise(stage.Whole, why)
	}
}

// raise makes the verdict no better than kind. Of the reasons for a kind, the first stays.
func (in *inspector) raise(kind stage.Kind, why string) {
	if kind > in.traits.Kind {
		in.traits.Kind, in.traits.Why = kind, why
	}
}

// then returns the use of two statements that run one after the other.
func (in *inspector) then(a, b use, p place) use {
	if p.record == nil && max(a, b) == reads && min(a, b) != quiet {
		in.whole(runsOnce)
	}
	return max(a, b)
}

func (in *inspector) list(stmts []*syntax.Stmt, p place) (u use) {
	for i, stmt := range stmts {
		at := p
		if i < len(stmts)-1 {
			at = p.inner()
		}
		u = in.then(u, in.stmt(stmt, at), p)
		// What comes before a failure, such as a usage message, is printed once: the run ends there.
		if argv := scan.Tokens(commandLine(stmt)); u == prints && argv.At(0) == "exit" && scan.Has("1 2 64", argv.At(1)) {
			return quiet
		}
	}
	return u
}

func (in *inspector) stmt(stmt *syntax.Stmt, p place) use {
	turns := stmt.Negated && p.heard
	if p.stmt = stmt; stmt.Negated || stmt.Background {
		p = p.inner()
	}
	if p.record == nil && mentions(stmt, in.last) {
		in.whole("the script goes on with what its last record left")
	}
	for _, r := range stmt.Redirs {
		in.substitutions(r, p)
		p.fed, p.muted = p.fed && !replacesStdin(r), p.muted || replacesStderr(r)
	}
	isExec, joins := slices.Equal(commandLine(stmt), []string{"exec"}), joinsStdout(stmt.Redirs)
	in.muted, p.joined = in.muted || isExec && p.muted, p.joined || joins
	u := in.compound(stmt.Cmd, p)
	if isExec && joins || p.joined && in.Traces && p.record == nil && u == reads {
		in.whole(mixesMessages)
	}
	if turns && u == reads && p.record == nil {
		in.whole("the script succeeds only if its input makes a command fail")
	}
	for _, r := range stmt.Redirs {
		in.output(r, u == reads || isExec, p)
		if u == prints && replacesStdout(r) && (!copiesDescriptor(r) || target(r) == "2" && !p.joined) {
			u = quiet
		}
	}
	return u
}

func (in *inspector) compound(cmd syntax.Command, p place) (u use) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.FuncDecl:
		if p.record != nil {
			in.whole("the script's function outlasts its record")
		}
	case *syntax.CallExpr:
		in.substitutions(cmd, p)
		return in.call(cmd, p)
	case *syntax.BinaryCmd:
		return in.binary(cmd, p)
	case *syntax.Block:
		return in.list(cmd.Stmts, p)
	case *syntax.Subshell:
		p.apart = true
		return in.list(cmd.Stmts, p)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return in.stmt(cmd.Stmt, p)
		}
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			u = max(u, in.then(in.list(cmd.Cond, p.inner()), in.list(cmd.Then, p), p))
		}
	case *syntax.CaseClause:
		in.substitutions(cmd.Word, p)
		for _, item := range cmd.Items {
			u = max(u, in.list(item.Stmts, p))
		}
	case *syntax.WhileClause:
		if p.fed && p.record == nil && readsRecords(cmd) {
			in.recordLoop(cmd, p)
			return reads
		}
		u = in.list(slices.Concat(cmd.Cond, cmd.Do), p.inner())
		return in.then(u, u, p)
	case *syntax.ForClause:
		in.substitutions(cmd.Loop, p)
		u = in.list(cmd.Do, p.inner())
		return in.then(u, u, p)
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause, *syntax.DeclClause:
		in.substitutions(cmd, p)
	default:
		in.whole("the script has a statement that gomap does not know to be per record")
	}
	return u
}

func (in *inspector) binary(cmd *syntax.BinaryCmd, p place) use {
	first := p.inner()
	if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
		or, second := cmd.Op == syntax.OrStmt, script.Program(commandLine(cmd.Y))
		first.final, first.heard = or && scan.Has("true : [ test", second), !or && p.heard
		first.excused = p.excused || or && scan.Has("true :", second)
		return in.then(in.stmt(cmd.X, first), in.stmt(cmd.Y, p), p)
	}

	first.final, first.heard = !in.Pipefail.failsOnNoMatch() && script.Guarded(in.text), p.heard && in.Pipefail.failsWithAnyPart()
	first.muted, first.joined = p.muted || cmd.Op == syntax.PipeAll, p.joined || cmd.Op == syntax.PipeAll
	first.apart, p.apart = true, true
	u := in.stmt(cmd.X, first)
	if u == reads && in.traits.Unended {
		in.whole("the script joins lines for its next command")
	}
	p.fed, p.piped = u == reads, true
	if next := in.stmt(cmd.Y, p); u != reads {
		return next
	}
	return reads
}

// commandLine returns the command line of stmt, or nil if it is not one command.
func commandLine(stmt *syntax.Stmt) []string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return script.Words(call.Args)
	}
	return nil
}

// substitutions inspects the commands inside the words of node.
func (in *inspector) substitutions(node syntax.Node, p place) {
	p = p.inner()
	p.captured, p.apart = true, true
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			in.list(node.Stmts, p)
		case *syntax.ProcSubst:
			in.list(node.Stmts, p)
		default:
			return true
		}
		return false
	})
}
