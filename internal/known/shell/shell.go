// Package shell reads a shell script as a pipeline of stages.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A Shell says how a script is run.
type Shell struct {
	Args     []string // $1, $2 and so on
	Pipefail Pipefail // as the script starts
	Traces   bool     // it prints its commands to stderr
	Guards   bool     // gomap can run its pipeline under pipefail, and tell the parts' statuses apart

	// Judge reads one command. moved says that the script changes its directory.
	Judge func(argv []string, moved bool) stage.Stage
	// Source returns the text of a file that the script takes in, as far as that can be told.
	Source func(path string, moved bool) string
}

// A Script is text that has been read.
type Script struct {
	// IsPipeline says that the Stages can be run apart, each after the Prelude, which only
	// sets up the shell. Any other script is one stage.
	IsPipeline bool
	Prelude    stage.Stage
	Stages     []stage.Stage
	Pipefail   Pipefail // once it has set up the shell
}

// Read reads a script.
func (sh Shell) Read(text string) Script {
	file, err := script.Parse(text)
	if err != nil {
		return Script{Stages: []stage.Stage{{Traits: stage.Because("the script cannot be parsed and checked"), Text: text}}}
	}
	sh.Pipefail = sh.Pipefail.in(file)
	in := inspector{Shell: sh, text: text, spans: locate(file), functions: map[string]*syntax.Stmt{}}
	fillArguments(file, sh.Args)
	in.declare(file)
	in.include(file)
	if s, ok := in.pipeline(file); ok {
		return s
	}
	all, u := in.statements(file.Stmts, place{heard: !in.traps})
	if in.sources && u != reads { // so that file reads the input
		in.whole(stage.Unwatchable)
	}
	all = in.describe(all, script.All(text))
	return Script{Stages: []stage.Stage{all}, Pipefail: sh.Pipefail}
}

// pipeline reads file as a pipeline, if it is one whose stages can be run apart.
func (in inspector) pipeline(file *syntax.File) (s Script, ok bool) {
	parts := pipeline(file)
	if parts == nil || in.Pipefail == PipefailUnsure || in.Pipefail == PipefailOn && !in.Guards {
		return s, false
	}
	s = Script{IsPipeline: true, Pipefail: in.Pipefail}
	var watches []watch
	for i, part := range parts {
		in, heard := in, i == len(parts)-1 || in.Pipefail.failsWithAnyPart()
		judged, u := in.stage(part, place{heard: heard && !in.traps, apart: len(parts) > 1, piped: i > 0})
		if u != reads {
			return s, false
		}
		s.Stages, watches = append(s.Stages, in.describe(judged, in.spans[part])), append(watches, in.watches...)
	}
	prelude := script.Span{To: in.spans[parts[0]].From}
	s.Prelude = stage.Stage{Text: in.text[:prelude.To], Watch: in.watched(prelude, watches)}
	return s, true
}

// describe completes s, which was judged last, and has its text in the span.
func (in *inspector) describe(s stage.Stage, at script.Span) stage.Stage {
	s.Text, s.Watch = in.text[at.From:at.To], in.watched(at, in.watches)
	if in.traits.Kind == stage.Whole && s.Kind != stage.Whole { // it cannot be watched
		s.Traits = stage.Because(in.traits.Why)
	}
	return s
}

// stage judges one part of the script's pipeline.
func (in *inspector) stage(part *syntax.Stmt, p place) (stage.Stage, use) {
	argv := commandLine(part)
	name := script.Program(argv)
	isFilter := name != "" && in.functions[name] == nil && !IgnoresInput(name) && !scan.Has(shellCommands+" eval read mapfile readarray", name)
	if !isFilter || len(part.Redirs) > 0 || runsCommands(part) {
		return in.statements([]*syntax.Stmt{part}, p)
	}
	s := in.Judge(argv, in.moves)
	p.stmt, p.bare, p.piped = part, true, p.piped && p.heard
	if in.watchCommand(s, p); s.Remark != script.RemarkOf(argv) {
		s.Traits, s.Remark = stage.Because("the status of "+name+" is about all its input"), 0
	}
	return s, reads
}

// statements judges a list as one stage.
func (in *inspector) statements(list []*syntax.Stmt, p place) (stage.Stage, use) {
	p.fed, p.final = true, true
	u := in.list(list, p)
	if u == reads {
		in.watches = slices.DeleteFunc(in.watches, func(w watch) bool { return w.captured })
	}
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

// runsCommands reports whether a word of root has a command in it.
func runsCommands(root syntax.Node) bool {
	for node := range syntax.Preorder(root) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}
