package known

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// inspect judges a shell script. It is per-record if one chain of per-record
// filters, or one `while read` loop, takes the input, and whatever else it does
// can be repeated for each batch unseen. With pipefail, the shell fails a
// pipeline for any grep in it that matches nothing.
func inspect(text string, pipefail bool) Traits {
	file, err := script.Parse(text)
	if err != nil {
		return Traits{Whole: "the script cannot be parsed and checked"}
	}
	in := inspector{text: text, pipefail: pipefail, functions: map[string]*syntax.Stmt{}}
	for node := range syntax.Preorder(file) {
		in.declare(node)
	}
	in.list(file.Stmts, place{fed: true, final: true})
	return in.traits
}

type inspector struct {
	text      string
	pipefail  bool
	functions map[string]*syntax.Stmt
	calling   names // functions being inspected, to stop at recursion
	private   names // variables that hold a name from mktemp
	traits    Traits
}

// A place says where in the script a statement stands.
type place struct {
	fed      bool  // its stdin is the script's input, or is made from it
	final    bool  // a grep's "no match" is dealt with here
	captured bool  // its output goes to a command substitution
	record   names // inside a `while read` loop: the variables set for each record
}

func (p place) inner() place { p.final = false; return p }

// A use is what a statement does with the script's streams.
type use int

const (
	quiet  use = iota
	prints     // it prints without reading the input
	reads      // it may read the input
)

func (in *inspector) whole(why string) {
	if in.traits.Whole == "" {
		in.traits.Whole = why
	}
}

func (in *inspector) source(node syntax.Node) string {
	return in.text[node.Pos().Offset():node.End().Offset()]
}

func (in *inspector) declare(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if node.Name != nil {
			in.functions[node.Name.Value] = node.Body
		}
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil && in.isPrivate(node.Value) {
			in.private = append(in.private, node.Name.Value)
		}
	}
}

// then returns the use of two statements that run one after the other.
func (in *inspector) then(a, b use, p place) use {
	if p.record == nil && max(a, b) == reads && min(a, b) != quiet {
		in.whole("the script has a command that must run once, not once for each batch")
	}
	return max(a, b)
}

func (in *inspector) list(stmts []*syntax.Stmt, p place) (u use) {
	for i, stmt := range stmts {
		at := p
		at.final = p.final && i == len(stmts)-1
		u = in.then(u, in.stmt(stmt, at), p)
	}
	return u
}

func (in *inspector) stmt(stmt *syntax.Stmt, p place) use {
	p.final = p.final && !stmt.Negated && !stmt.Background
	for _, r := range stmt.Redirs {
		in.substitutions(r, p)
		p.fed = p.fed && !replacesStdin(r)
	}
	u := in.compound(stmt.Cmd, p)
	for _, r := range stmt.Redirs {
		in.output(r, u, p)
		if u == prints && replacesStdout(r) {
			u = quiet
		}
	}
	return u
}

func (in *inspector) compound(cmd syntax.Command, p place) (u use) {
	switch cmd := cmd.(type) {
	case nil, *syntax.FuncDecl:
	case *syntax.CallExpr:
		in.substitutions(cmd, p)
		return in.call(cmd, p)
	case *syntax.BinaryCmd:
		return in.binary(cmd, p)
	case *syntax.Block:
		return in.list(cmd.Stmts, p)
	case *syntax.Subshell:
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
	default:
		in.substitutions(cmd, p)
	}
	return u
}

func (in *inspector) binary(cmd *syntax.BinaryCmd, p place) use {
	first := p.inner()
	if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
		first.final = cmd.Op == syntax.OrStmt && has("true : [ test", script.Program(commandLine(cmd.Y)))
		return in.then(in.stmt(cmd.X, first), in.stmt(cmd.Y, p), p)
	}

	first.final = !in.pipefail
	u := in.stmt(cmd.X, first)
	parts := script.Pipeline(cmd.X)
	if u == reads && joinsLines(commandLine(parts[len(parts)-1])) {
		in.whole("tr joins lines for the next command")
	}
	p.fed = u == reads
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
	p.final, p.captured = false, true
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

func (in *inspector) call(call *syntax.CallExpr, p place) use {
	argv := script.Words(call.Args)
	name := script.Program(argv)
	if why := namedPipe(argv); why != "" {
		in.whole(why)
	}
	if body := in.functions[name]; body != nil && !in.calling.has(name) {
		defer func(outer names) { in.calling = outer }(in.calling)
		in.calling = in.calling.and(name)
		if p.record == nil && script.EndsWithGrep([]*syntax.Stmt{body}) {
			p.final = false // its status 1 cannot be told from a failure
		}
		return in.stmt(body, p)
	}

	switch {
	case name == "eval":
		in.whole("gomap cannot check what eval runs")
	case p.record != nil && (name == "break" || has("exit return", name) && (len(argv) == 1 || argv[1] == "0")):
		in.whole("the script can leave its loop early")
	case name == "" || has(quietCommands, name):
		return quiet
	case has("echo printf", name) && strings.Contains(in.source(call), "GOMAP_"):
		return quiet // it is written for batches
	case has(printingCommands, name), !p.fed:
		return prints
	case has("read mapfile readarray", name):
		in.whole("the script reads some of its input apart from the rest")
	case p.record != nil && mentions(call, p.record):
		return prints // it works on the record, not on the rest of the input
	default:
		in.filter(argv, p)
	}
	return reads
}

const (
	quietCommands = ": true false [ test cd set shopt unset shift trap umask ulimit exec exit return continue break " +
		"wait source . sleep kill mkdir rmdir rm mv cp ln touch chmod"
	printingCommands = "echo printf date pwd seq yes ls find hostname whoami id uname nproc mktemp basename dirname " +
		"realpath readlink expr printenv which"
)

// filter inspects a command that reads the script's input.
func (in *inspector) filter(argv []string, p place) {
	t, name := command(argv), script.Program(argv)
	switch {
	case t.Whole != "":
		in.whole(t.Whole)
	case t.NoMatch != 0 && (!p.final || !script.Greps(argv) || argv[0] == "exec"):
		in.whole("the script depends on whether " + name + " matched anywhere in its input")
	case (p.captured || p.record != nil) && lookup(name) != nil:
		in.whole("the script has " + name + " take all its input at once")
	case t.Header != "":
		in.traits.Header = t.Header
	}
}
