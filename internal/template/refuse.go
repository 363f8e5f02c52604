package template

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// The ways out of a refusal.
const (
	passAsArgument = `pass it as an argument: sh -c '... "$1"' _ {}`
	runAsCode      = `to run records as code, say so: sh -c 'eval "$1"' _ {}`
	useVariable    = `set a variable first, and check it if records are not trusted: x={}; ... $x`
	placeIt        = "put {} where the record belongs"
)

func refusal(p *placeholder, where, wayOut string) error {
	return fmt.Errorf("%s is not safe %s (%s)", p, where, wayOut)
}

// danger says where the marker is, and what to write instead, if a quoted
// variable there would be evaluated again or not be expanded at all.
func (c *context) danger() (where, wayOut string) {
	if len(c.path) > 0 && c.quoting() == inComment {
		return "", ""
	}
	if word, _ := c.word(); word == nil || is[*syntax.ExtGlob](c.path[1]) {
		return "at this place in a script", useVariable
	}
	before, _, _ := strings.Cut(c.text, c.marker)
	if n := trailing(before, `\`); n > 0 && slices.ContainsFunc(c.path, isBackquoted) || n%2 == 1 && c.quoting() != inSingleQuotes {
		return "after a backslash", `write \{\} for plain braces`
	}
	if is[*syntax.SglQuoted](c.path[0]) && is[*syntax.ParamExp](c.path[2]) {
		return "in single quotes inside ${...}", "leave the quotes out"
	}

	// The output of an inner command can hold the record, so all that is around
	// that command counts too, unless the command never sees it: $(wc -l < {}).
	for i := 1; i < len(c.path); i++ {
		if r, ok := c.path[i].(*syntax.Redirect); ok && r.Op == syntax.RdrIn {
			break
		}
		if where, wayOut = c.dangerIn(c.path[i], i); where != "" {
			return where, wayOut
		}
	}
	return "", ""
}

func isBackquoted(node syntax.Node) bool {
	subst, ok := node.(*syntax.CmdSubst)
	return ok && subst.Backquotes
}

// dangerIn judges node, which is c.path[i].
func (c *context) dangerIn(node syntax.Node, i int) (where, wayOut string) {
	const arithmetic = "in arithmetic, where the shell evaluates it"
	child := c.path[i-1]
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return arithmetic, useVariable
	case *syntax.BinaryTest:
		if isNumericTest(node.Op.String()) {
			return arithmetic, "use [ ... ] in place of [[ ... ]]"
		}
	case *syntax.UnaryTest:
		if node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar {
			return asName, useVariable
		}
	case *syntax.ParamExp:
		inWord := node.Exp != nil && child == node.Exp.Word || node.Repl != nil && (child == node.Repl.Orig || child == node.Repl.With)
		if !inWord || node.Flags != nil {
			return "in a subscript or an offset, where the shell evaluates it", useVariable
		}
	case *syntax.Assign:
		if child == node.Index {
			return "in a subscript, where the shell evaluates it", useVariable
		}
	case *syntax.ArrayElem:
		if child == node.Index {
			return "in a subscript, where the shell evaluates it", useVariable
		}
	case *syntax.DeclClause:
		if a, ok := child.(*syntax.Assign); ok && (a.Name == nil || a.Array == nil && hasEvaluatingFlag(node)) {
			return "in this " + node.Variant.Value + ", where the shell evaluates it", useVariable
		}
	case *syntax.Redirect:
		return dangerInRedirect(node, child, c.path[i+1], i == 2)
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe && child == node.X && runsInput(node.Y) {
			return asShellInput, runAsCode
		}
	case *syntax.CallExpr:
		if n := slices.IndexFunc(node.Args, func(w *syntax.Word) bool { return child == w }); n > 0 {
			return c.dangerInCall(script.Words(node.Args), n)
		}
	}
	return "", ""
}

const (
	asName       = "as the name of a variable"
	asShellInput = "in the input of another shell"
)

func isNumericTest(op string) bool { return oneOf(op, "-eq -ne -lt -le -gt -ge") }

func oneOf(s, list string) bool { return slices.Contains(strings.Fields(list), s) }

// hasEvaluatingFlag reports whether decl makes integers, references or arrays,
// all of which evaluate the text they are given.
func hasEvaluatingFlag(decl *syntax.DeclClause) bool {
	return decl.Variant.Value == "nameref" || slices.ContainsFunc(decl.Args, func(a *syntax.Assign) bool {
		return a.Name == nil && a.Value != nil && strings.ContainsAny(a.Value.Lit(), "inaAEF")
	})
}

func dangerInRedirect(r *syntax.Redirect, child, parent syntax.Node, direct bool) (where, wayOut string) {
	isHeredoc := r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc
	switch {
	case r.Op == syntax.DplOut || r.Op == syntax.DplIn:
		return "after " + r.Op.String() + ", where the shell expands it twice", "write > {} 2>&1"
	case isHeredoc && child == r.Word:
		return "as the delimiter of a here-document", "use a fixed word"
	case isHeredoc && direct && (r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)):
		return "in a quoted here-document, which cannot refer to it", "leave the delimiter unquoted"
	case !isHeredoc && r.Op != syntax.WordHdoc:
		return "", ""
	}
	if stmt, ok := parent.(*syntax.Stmt); ok && runsInput(stmt) {
		return asShellInput, runAsCode
	}
	return "", ""
}

// runsInput reports whether stmt is a shell that takes its script from stdin.
func runsInput(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	argv := script.Unwrap(script.Words(call.Args))
	hasScript := slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	readsStdin := !hasScript || slices.Contains(argv, "-s") || slices.Contains(argv, "/dev/stdin")
	return readsStdin && (script.DialectOf(argv[0]) != 0 || oneOf(argv[0], "source ."))
}

// dangerInCall judges argument n of a command.
func (c *context) dangerInCall(argv []string, n int) (where, wayOut string) {
	if call, ok := script.Find(argv); ok && n == call.Script {
		return "in the script of a nested shell", passAsArgument
	}
	inner := script.Unwrap(argv)
	if n -= len(argv) - len(inner); n <= 0 {
		return "", ""
	}
	name, previous := inner[0], inner[n-1]
	// These shells do arithmetic wherever a builtin wants a number.
	calculates := c.dialect == script.Zsh || c.dialect == script.Korn
	switch {
	case name == "eval":
		return "in eval", runAsCode
	case oneOf(name, "trap alias compgen complete bind emulate"):
		return "in " + name + ", which takes code", `set a variable first: x={}; ` + name + ` '... "$x"'`
	case oneOf(name, "let declare typeset local export readonly integer float unset mapfile readarray getopts wait"),
		name == "read" && !oneOf(previous, "-p -d"),
		oneOf(name, "[ test printf") && oneOf(previous, "-v -R"),
		name == "printf" && strings.HasPrefix(inner[n], "-v") && n == 1:
		return asName, useVariable
	case name == "printf" && n == 1 && len(inner) > 2 && strings.HasPrefix(inner[n], c.marker):
		return "as the format of printf, where it could be an option", "write printf -- {}"
	case calculates && (oneOf(name, "exit return shift break continue ulimit") ||
		oneOf(name, "[ test") && slices.ContainsFunc(inner, isNumericTest) ||
		name == "printf" && n > 1 && formatsNumber(inner[1])):
		return "as a number in this shell, which evaluates it", useVariable
	}
	return "", ""
}

// formatsNumber reports whether a printf format has a conversion other than for
// a string.
func formatsNumber(format string) bool {
	return slices.ContainsFunc(strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:], func(verb string) bool {
		return strings.IndexAny(strings.TrimLeft(verb, "-0123456789."), "sbqc") != 0
	})
}
