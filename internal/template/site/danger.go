package site

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// The ways out of a refusal or a hazard.
const (
	PassAsArgument = `pass it as an argument: sh -c '... "$1"' _ {}`
	RunAsCode      = `to run records as code, say so: sh -c 'eval "$1"' _ {}`
	checkArgument  = `if records are trusted, pass them as arguments: bash -c '... $1' _ {}`
	PlaceIt        = "put {} where the record belongs"
)

// The places that more than one rule knows.
const (
	inArithmetic    = "in arithmetic"
	inSubscript     = "in a subscript or an offset"
	inQuotedHeredoc = "in a quoted here-document"
	asDelimiter     = "as the delimiter of a here-document"
	asName          = "as the name of a variable"
	inRange         = "in a range"
	asInput         = "in the input of another shell or interpreter"
)

// Obstacle says where the marker is, and what to write instead, if no value can
// be put there.
func (c Context) Obstacle() (where, wayOut string) {
	if word, _ := c.Word(); word == nil || is[*syntax.ExtGlob](c.Path[1]) {
		return "at this place in a script", "set a variable first: x={}; ... $x"
	}
	before, _, _ := strings.Cut(c.Text, c.Marker)
	if n := len(before) - len(strings.TrimRight(before, `\`)); n > 0 && slices.ContainsFunc(c.Path, isBackquoted) || n%2 == 1 && c.Quoting() != InSingleQuotes {
		return "after a backslash", `write \{\} for plain braces`
	}
	rest := strings.TrimRight(before, "$")
	if dollars := len(before) - len(rest) - min(len(rest)-len(strings.TrimRight(rest, `\`)), 1); dollars > 0 && dollars%2 == 1 && c.Quoting() != InSingleQuotes {
		return "after a $", `write \$ for a dollar sign; if it is meant for a variable, choose another placeholder`
	}
	if is[*syntax.SglQuoted](c.Path[0]) && is[*syntax.ParamExp](c.Path[2]) {
		return "in single quotes inside ${...}", "leave the quotes out"
	}
	return "", ""
}

// Hazard returns the one at c, where even a quoted variable would be evaluated
// again, or not be expanded at all.
func (c Context) Hazard() Hazard {
	if c.endsRange() {
		return Hazard{Where: inRange, WayOut: "use seq", special: ","}
	}
	// The output of an inner command can hold the record, so all that is around
	// that command counts too, unless the command never sees it: $(wc -l < {}).
	for i := 1; i < len(c.Path); i++ {
		if r, ok := c.Path[i].(*syntax.Redirect); ok && r.Op == syntax.RdrIn {
			break
		}
		if call, ok := c.Path[i].(*syntax.CallExpr); ok {
			if h := c.hazardInCall(call, c.Path[i-1]); h.Where != "" {
				return h
			}
		} else if where, wayOut := c.dangerIn(c.Path[i], i); where != "" {
			h := Hazard{Where: where, WayOut: wayOut}
			if r, ok := c.Path[i].(*syntax.Redirect); ok && where == inQuotedHeredoc {
				h.delimiter = script.Words([]*syntax.Word{r.Word})[0]
			}
			return h
		}
	}
	return Hazard{}
}

// endsRange reports whether the marker is in the like of {1..9}, which the shell expands before any variable.
func (c Context) endsRange() bool {
	lit, ok := c.Path[0].(*syntax.Lit)
	if !ok || c.Quoting() != Unquoted {
		return false
	}
	before, after, _ := strings.Cut(lit.Value, c.Marker)
	open, end := strings.LastIndexAny(before, "{}"), strings.IndexAny(after, "{}")
	if open < 0 || end < 0 || before[open] != '{' || after[end] != '}' {
		return false
	}
	inside := before[open:] + " " + after[:end]
	return strings.Contains(inside, "..") && !strings.Contains(inside, ",")
}

func (h Hazard) isArithmetic() bool { return h.Where == inArithmetic || h.Where == inSubscript }

func (c Context) hazardInCall(call *syntax.CallExpr, child syntax.Node) Hazard {
	n := slices.IndexFunc(call.Args, func(w *syntax.Word) bool { return child == w })
	if n <= 0 {
		return Hazard{}
	}
	argv := script.Words(call.Args)
	if where, wayOut := c.dangerInBuiltin(argv, n); where != "" {
		return Hazard{Where: where, WayOut: wayOut}
	}
	return CodeHazard(argv, n)
}

func isBackquoted(node syntax.Node) bool {
	subst, ok := node.(*syntax.CmdSubst)
	return ok && subst.Backquotes
}

// dangerIn judges node, which is c.path[i].
func (c Context) dangerIn(node syntax.Node, i int) (where, wayOut string) {
	child := c.Path[i-1]
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return inArithmetic, checkArgument
	case *syntax.BinaryTest:
		if isNumericTest(node.Op.String()) {
			return inArithmetic, "use [ ... ] in place of [[ ... ]]"
		}
	case *syntax.UnaryTest:
		if node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar {
			return asName, checkArgument
		}
	case *syntax.ParamExp:
		inWord := node.Exp != nil && child == node.Exp.Word || node.Repl != nil && (child == node.Repl.Orig || child == node.Repl.With)
		if !inWord || node.Flags != nil {
			return inSubscript, checkArgument
		}
	case *syntax.Assign:
		if child == node.Index {
			return inSubscript, checkArgument
		}
	case *syntax.ArrayElem:
		if child == node.Index {
			return inSubscript, checkArgument
		}
	case *syntax.DeclClause:
		if a, ok := child.(*syntax.Assign); ok && (a.Name == nil || a.Array == nil && hasEvaluatingFlag(node)) {
			return "in this " + node.Variant.Value, checkArgument
		}
	case *syntax.Redirect:
		return dangerInRedirect(node, child, c.Path[i+1], i == 2)
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe && child == node.X && runsInput(node.Y) {
			return asInput, RunAsCode
		}
	}
	return "", ""
}

func isNumericTest(op string) bool { return scan.Has("-eq -ne -lt -le -gt -ge", op) }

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
		return "after " + r.Op.String(), "write > {} 2>&1"
	case isHeredoc && child == r.Word:
		return asDelimiter, "use a fixed word"
	case isHeredoc && direct && (r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)):
		return inQuotedHeredoc, "leave the delimiter unquoted"
	case !isHeredoc && r.Op != syntax.WordHdoc:
		return "", ""
	}
	if stmt, ok := parent.(*syntax.Stmt); ok && runsInput(stmt) {
		return asInput, RunAsCode
	}
	return "", ""
}

// runsInput reports whether stmt is a shell or an interpreter that takes its script
// from stdin.
func runsInput(stmt *syntax.Stmt) bool {
	argv := script.Unwrap(arguments(stmt))
	if len(argv) == 0 {
		return false
	}
	hasScript := slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	readsStdin := !hasScript || slices.Contains(argv, "-s") && script.DialectOf(argv[0]) != 0 || slices.Contains(argv, "/dev/stdin")
	return readsStdin && (script.Interprets(argv[0]) || scan.Has("source .", argv[0]))
}

// dangerInBuiltin judges argument n of a command, if the shell itself evaluates it.
func (c Context) dangerInBuiltin(argv []string, n int) (where, wayOut string) {
	if call, ok := script.Find(argv); ok && n == call.Script {
		return "in the script of a nested shell", PassAsArgument
	}
	inner := script.Unwrap(argv)
	if n -= len(argv) - len(inner); n <= 0 {
		return "", ""
	}
	name, previous := inner[0], inner[n-1]
	// These shells do arithmetic wherever a builtin wants a number.
	calculates := c.Dialect == script.Zsh || c.Dialect == script.Korn
	switch {
	case name == "eval":
		return "in eval", RunAsCode
	case scan.Has("trap alias compgen complete bind emulate", name):
		return "in " + name, `set a variable first: x={}; ` + name + ` '... "$x"'`
	case scan.Has("let declare typeset local export readonly integer float unset mapfile readarray getopts wait", name),
		name == "read" && !scan.Has("-p -d", previous),
		scan.Has("[ test printf", name) && scan.Has("-v -R", previous),
		name == "printf" && strings.HasPrefix(inner[n], "-v") && n == 1:
		return asName, checkArgument
	case name == "printf" && n == 1 && len(inner) > 2 && strings.HasPrefix(inner[n], c.Marker):
		return "as the format of printf", "write printf -- {}"
	case calculates && (scan.Has("exit return shift break continue ulimit", name) ||
		scan.Has("[ test", name) && slices.ContainsFunc(inner, isNumericTest) ||
		name == "printf" && n > 1 && formatsNumber(inner[1])):
		return "as a number in this shell", checkArgument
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
