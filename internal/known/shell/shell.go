// Package shell reads a shell script as a pipeline of stages.
package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A Shell says how a script is run.
type Shell struct {
	Args     []string // $1, $2 and so on
	Pipefail bool     // a pipeline fails for any grep in it that matches nothing
	Guarded  bool     // unless gomap runs the script's pipeline, and tells its parts' statuses apart

	// Judge reads one command. moved says that the script changes its directory.
	Judge func(argv []string, moved bool) stage.Stage
}

// A Script is text that has been read.
type Script struct {
	// IsPipeline says that the Stages can be run apart, each after the Prelude, which only
	// sets up the shell. Any other script is one stage.
	IsPipeline bool
	Prelude    string
	Stages     []stage.Stage
}

// Read reads a script.
func (sh Shell) Read(text string) Script {
	file, err := script.Parse(text)
	if err != nil {
		return Script{Stages: []stage.Stage{{Traits: stage.Because("the script cannot be parsed and checked"), Text: text}}}
	}
	var parts []*syntax.Stmt
	if sh.Guarded || !sh.Pipefail {
		parts = pipeline(file)
	}
	s := Script{IsPipeline: parts != nil}
	for i, part := range parts {
		if i == 0 {
			s.Prelude = text[:part.Pos().Offset()]
		}
		s.Stages = append(s.Stages, stage.Stage{Text: text[part.Pos().Offset():script.End(part).Offset()]})
	}

	fillArguments(file, sh.Args)
	in := inspector{Shell: sh, functions: map[string]*syntax.Stmt{}}
	for node := range syntax.Preorder(file) {
		in.declare(node)
	}
	for i, part := range parts {
		judged, u := in.stage(part)
		judged.Text = s.Stages[i].Text
		s.Stages[i], s.IsPipeline = judged, s.IsPipeline && u == reads
	}
	if s.IsPipeline {
		return s
	}
	all, _ := in.statements(file.Stmts)
	all.Text = text
	return Script{Stages: []stage.Stage{all}}
}

// stage judges one part of the script's pipeline.
func (in inspector) stage(part *syntax.Stmt) (stage.Stage, use) {
	argv := commandLine(part)
	name := script.Program(argv)
	isFilter := name != "" && in.functions[name] == nil && !IgnoresInput(name) && !scan.Has(shellCommands+" eval read mapfile readarray", name)
	if !isFilter || len(part.Redirs) > 0 || runsCommands(part) {
		return in.statements([]*syntax.Stmt{part})
	}
	s := in.Judge(argv, in.moves)
	if s.Remark != script.RemarkOf(argv) {
		s.Traits, s.Remark = stage.Because("the status of "+name+" is about all its input"), 0
	}
	return s, reads
}

// statements judges a list as one stage.
func (in inspector) statements(list []*syntax.Stmt) (stage.Stage, use) {
	u := in.list(list, place{fed: true, final: true})
	s := stage.Stage{Traits: in.traits, Remark: script.FinalRemark(list)}
	// What a loop or a list prints may stop anywhere.
	s.Unended = s.Unended || slices.ContainsFunc(list, leavesLineOpen)
	return s, u
}

// leavesLineOpen reports whether stmt has an echo or a printf that ends no line.
func leavesLineOpen(stmt *syntax.Stmt) bool {
	for node := range syntax.Preorder(stmt) {
		if stmt, ok := node.(*syntax.Stmt); ok {
			argv := scan.Tokens(commandLine(stmt))
			if argv.At(0) == "printf" && !strings.HasSuffix(argv.At(1), `\n`) || argv.At(0) == "echo" && strings.HasPrefix(argv.At(1), "-") {
				return true
			}
		}
	}
	return false
}

// pipeline returns the parts of the last statement of file, if the others only set up the shell.
func pipeline(file *syntax.File) []*syntax.Stmt {
	n := len(file.Stmts) - 1
	if n < 0 || slices.ContainsFunc(file.Stmts[:n], func(stmt *syntax.Stmt) bool { return !isSetUp(stmt) }) {
		return nil
	}
	last := file.Stmts[n]
	for node := range syntax.Preorder(last) {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Hdoc != nil {
				return nil
			}
		case *syntax.BinaryCmd:
			if node.Op == syntax.PipeAll {
				return nil
			}
		}
	}
	if last.Negated || last.Background {
		return nil
	}
	return script.Pipeline(last)
}

func isSetUp(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.FuncDecl:
		return true
	case *syntax.CallExpr:
		if len(cmd.Args) > 0 && !scan.Has("set shopt unset umask cd", cmd.Args[0].Lit()) {
			return false
		}
	case *syntax.DeclClause:
	default:
		return false
	}
	return len(stmt.Redirs) == 0 && !stmt.Background && !runsCommands(stmt)
}

// runsCommands reports whether a word of stmt has a command in it.
func runsCommands(stmt *syntax.Stmt) bool {
	for node := range syntax.Preorder(stmt) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}

// fillArguments puts args in the place of the words "$@", "$1" and "${1:-default}",
// wherever those are sure to mean them.
func fillArguments(file *syntax.File, args []string) {
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			argv := scan.Tokens(script.Words(call.Args))
			if argv.At(0) == "shift" || argv.At(0) == "set" && (slices.Contains(argv, "--") || !strings.HasPrefix(argv.At(1), "-")) {
				return
			}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			return false
		case *syntax.Redirect:
			if words := filled(node.Word, args); len(words) == 1 {
				node.Word = words[0]
			}
		case *syntax.CallExpr:
			node.Args = fillAll(node.Args, args)
		case *syntax.ForClause:
			if loop, ok := node.Loop.(*syntax.WordIter); ok && len(fillAll(loop.Items, args)) == 0 && (loop.InPos.IsValid() || len(args) == 0) {
				node.Do = nil
			}
		}
		return true
	})
}

func fillAll(words []*syntax.Word, args []string) (all []*syntax.Word) {
	for _, word := range words {
		all = append(all, filled(word, args)...)
	}
	return all
}

// filled returns the words that word becomes.
func filled(word *syntax.Word, args []string) (words []*syntax.Word) {
	quoted, ok := word.Parts[0].(*syntax.DblQuoted)
	if !ok || len(word.Parts) != 1 || len(quoted.Parts) != 1 {
		return []*syntax.Word{word}
	}
	param, ok := quoted.Parts[0].(*syntax.ParamExp)
	if !ok || param.Param == nil || param.Length || param.Excl || param.Slice != nil || param.Repl != nil {
		return []*syntax.Word{word}
	}
	n, _ := strconv.Atoi(param.Param.Value)
	defaults := param.Exp != nil && param.Exp.Word != nil && (param.Exp.Op == syntax.DefaultUnset || param.Exp.Op == syntax.DefaultUnsetOrNull)
	switch all := param.Param.Value == "@"; {
	case defaults && (n > len(args) || all && len(args) == 0):
		return []*syntax.Word{param.Exp.Word}
	case param.Exp == nil && 0 < n && n <= len(args):
		args = args[n-1 : n]
	case param.Exp != nil || !all:
		return []*syntax.Word{word}
	}
	for _, arg := range args {
		words = append(words, &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: arg}}})
	}
	return words
}
