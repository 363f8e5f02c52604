package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// readsRecords reports whether loop is `while read ...`, taking one line of its
// stdin a turn, with or without the usual `|| [ -n "$line" ]`.
func readsRecords(loop *syntax.WhileClause) bool {
	if loop.Until || len(loop.Cond) != 1 {
		return false
	}
	stmt := loop.Cond[0]
	if or, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && or.Op == syntax.OrStmt && isTest(or.Y) {
		stmt = or.X
	}
	argv := commandLine(stmt)
	otherOption := func(arg string) bool { return !scan.IsName(arg) && !scan.Has("-r -a -ra", arg) }
	return len(argv) > 0 && argv[0] == "read" && len(stmt.Redirs) == 0 && !slices.ContainsFunc(argv, otherOption)
}

func isTest(stmt *syntax.Stmt) bool {
	switch stmt.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	}
	return scan.Has("[ test", script.Program(commandLine(stmt)))
}

// recordLoop inspects a loop for which readsRecords holds.
func (in *inspector) recordLoop(loop *syntax.WhileClause, p place) {
	f := flow{functions: in.functions}
	// The first pass finds what the loop changes, the second what it reads too soon.
	f.stmts(slices.Concat(loop.Cond, loop.Do), nil)
	f.carried = ""
	f.read("IFS", nil) // as read and every word without quotes do
	f.stmts(slices.Concat(loop.Cond, loop.Do), nil)
	if in.seeds {
		f.carried = "RANDOM"
	}
	if f.carried != "" {
		in.whole("the script carries $" + f.carried + " from one record to the next")
	}
	if endsWithQuestion(loop.Do) {
		in.whole("the script's exit status depends on its last record")
	}
	in.watchLoop(loop, p)
	p.record = f.changed.And("1", "2", "@", "*")     // a function's arguments come from the record
	p.apart, in.traits.NULs = false, stage.MakesNULs // as printf may
	in.keepsLogs(loop, in.list(loop.Do, p.inner()))
	in.last = in.last.And(f.changed...)
}

// endsWithQuestion reports whether list can end with a status that is an answer
// and no failure, as `[ "$x" ] && echo` does. The last record of each batch
// would then decide that batch's status.
func endsWithQuestion(list []*syntax.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	stmt := list[len(list)-1]
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt {
			return endsWithQuestion([]*syntax.Stmt{cmd.X}) || endsWithQuestion([]*syntax.Stmt{cmd.Y})
		}
	case *syntax.Block:
		return endsWithQuestion(cmd.Stmts)
	case *syntax.IfClause:
		return endsWithQuestion(cmd.Then) || cmd.Else != nil && endsWithQuestion([]*syntax.Stmt{{Cmd: cmd.Else}})
	case *syntax.CaseClause:
		return slices.ContainsFunc(cmd.Items, func(item *syntax.CaseItem) bool { return endsWithQuestion(item.Stmts) })
	}
	return isTest(stmt) || stmt.Negated || slices.Equal(commandLine(stmt), []string{"false"}) || script.EndsWithGrep([]*syntax.Stmt{stmt})
}

// flow follows the statements of a loop in order. Its methods take the
// variables that this turn has certainly set, and return them as they are
// afterwards.
type flow struct {
	functions map[string]*syntax.Stmt
	calling   scan.Names
	changed   scan.Names
	carried   string // the first of changed that is read before it is set
}

func (f *flow) stmts(list []*syntax.Stmt, set scan.Names) scan.Names {
	for _, stmt := range list {
		set = f.node(stmt, set)
	}
	return set
}

func (f *flow) read(name string, set scan.Names) {
	if f.carried == "" && f.changed.Has(name) && !set.Has(name) {
		f.carried = name
	}
}

func (f *flow) write(name string, set scan.Names) scan.Names {
	f.changed = append(f.changed, name)
	return set.And(name)
}

func (f *flow) node(root syntax.Node, set scan.Names) scan.Names {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Excl && node.Index == nil { // it may stand for any variable
				f.carried = "{!...}"
			} else if node.Param != nil {
				if node.Exp != nil && strings.HasSuffix(node.Exp.Op.String(), "=") {
					f.write(node.Param.Value, set)
				}
				f.read(node.Param.Value, set)
			}
			if node.Slice != nil {
				f.arithmetic(node.Slice.Offset, set)
			}
			f.arithmetic(node.Index, set)
			return true
		case *syntax.UnaryTest:
			if node.Op == syntax.TsVarSet {
				f.arithmetic(node.X, set)
			}
			return true
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			set = f.arithmetic(node, set)
		case *syntax.BinaryTest:
			set = f.node(node.X, set)
			if f.node(node.Y, set); node.Op == syntax.TsReMatch {
				set = f.write("BASH_REMATCH", set)
			} else if scan.Has("-eq -ne -lt -le -gt -ge", node.Op.String()) {
				f.arithmetic(node, set)
			}
		case *syntax.Assign:
			set = f.assign(node, set)
		case *syntax.CallExpr:
			set = f.call(node, set)
		case *syntax.BinaryCmd:
			if after := f.node(node.X, set); node.Op == syntax.AndStmt || node.Op == syntax.OrStmt {
				set = after
			}
			f.node(node.Y, set)
		case *syntax.Subshell:
			f.stmts(node.Stmts, set)
		case *syntax.IfClause:
			set = f.stmts(node.Cond, set)
			then := f.stmts(node.Then, set)
			if node.Else != nil {
				set = then.Common(f.node(node.Else, set))
			} else if len(node.Cond) == 0 {
				set = then // this is the else branch
			}
		case *syntax.CaseItem:
			f.stmts(node.Stmts, set)
		case *syntax.CmdSubst:
			f.stmts(node.Stmts, set)
		case *syntax.WhileClause:
			f.stmts(node.Do, f.stmts(node.Cond, set))
		case *syntax.ForClause:
			inner := f.node(node.Loop, set)
			if iter, ok := node.Loop.(*syntax.WordIter); ok {
				inner = f.write(iter.Name.Value, inner)
			}
			f.stmts(node.Do, inner)
		default:
			return true
		}
		return false
	})
	return set
}

func (f *flow) assign(a *syntax.Assign, set scan.Names) scan.Names {
	if a.Value != nil {
		set = f.node(a.Value, set)
	}
	if a.Array != nil {
		set = f.node(a.Array, set)
	}
	if a.Name == nil {
		return set
	}
	if a.Append || a.Index != nil {
		f.read(a.Name.Value, set)
	}
	return f.write(a.Name.Value, set)
}

func (f *flow) call(call *syntax.CallExpr, set scan.Names) scan.Names {
	for _, word := range call.Args {
		set = f.node(word, set)
	}
	for _, a := range call.Assigns {
		if len(call.Args) == 0 {
			set = f.assign(a, set)
		} else if a.Value != nil {
			f.node(a.Value, set) // it is for this command alone
		}
	}
	argv := script.Words(call.Args)
	switch name := script.Program(argv); {
	case scan.Has("read mapfile readarray getopts", name):
		for _, arg := range append(argv[1:], "REPLY") {
			set = f.write(arg, set)
		}
	case name == "printf" && len(argv) > 2 && argv[1] == "-v":
		set = f.write(argv[2], set)
	case name == "set" && slices.Contains(argv, "--"):
		for _, parameter := range strings.Split("@*#123456789", "") {
			set = f.write(parameter, set)
		}
	case name == "shift" && len(f.calling) == 0:
		f.read("@", set)
		f.write("@", set)
	case f.functions[name] != nil && !f.calling.Has(name):
		defer func(outer scan.Names) { f.calling = outer }(f.calling)
		f.calling = f.calling.And(name)
		set = f.node(f.functions[name], set)
	}
	return set
}

// arithmetic follows an expression in which a bare word is a variable.
func (f *flow) arithmetic(root syntax.Node, set scan.Names) scan.Names {
	if root == nil {
		return set
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.UnaryArithm:
			if node.Op == syntax.Inc || node.Op == syntax.Dec {
				f.write(variable(node.X), set)
			}
		case *syntax.BinaryArithm:
			if op := node.Op.String(); op == "=" && isPlainVariable(node.X) {
				set = f.write(variable(node.X), f.arithmetic(node.Y, set))
				return false
			} else if strings.HasSuffix(op, "=") && !scan.Has("== != <= >=", op) {
				f.write(variable(node.X), set)
			}
		case *syntax.Lit:
			f.quotedArithmetic(node.Value, set)
		case *syntax.SglQuoted:
			f.quotedArithmetic(node.Value, set)
		}
		return true
	})
	return set
}

// quotedArithmetic reads a name, or text that the parser left whole, as it does
// in `let "n += 1"`.
func (f *flow) quotedArithmetic(text string, set scan.Names) {
	name := scan.Word(strings.TrimLeft(text, " +-"))
	if name != text && scan.IsName(name) {
		f.write(name, set)
	}
	f.read(name, set)
}

func isPlainVariable(x syntax.ArithmExpr) bool {
	word, ok := x.(*syntax.Word)
	return ok && word.Lit() != ""
}

// variable returns the name of the variable or array that x assigns to.
func variable(x syntax.ArithmExpr) string {
	for node := range syntax.Preorder(x) {
		if lit, ok := node.(*syntax.Lit); ok {
			return lit.Value
		}
	}
	return ""
}
