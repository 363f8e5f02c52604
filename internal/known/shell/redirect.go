package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

func target(r *syntax.Redirect) string { return script.Words([]*syntax.Word{r.Word})[0] }

func replacesStdin(r *syntax.Redirect) bool {
	reading := r.Op == syntax.RdrIn || r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
	return reading && (r.N == nil || r.N.Value == "0") && !scan.IsStandardStream(target(r))
}

func replacesStdout(r *syntax.Redirect) bool {
	return strings.Contains(r.Op.String(), ">") && (r.N == nil || r.N.Value == "1") && !scan.Has("1 /dev/stdout", target(r))
}

func copiesDescriptor(r *syntax.Redirect) bool {
	return r.Op == syntax.DplOut && strings.Trim(target(r), "0123456789-") == ""
}

func replacesStderr(r *syntax.Redirect) bool {
	return r.N != nil && r.N.Value == "2" || r.Op == syntax.RdrAll || r.Op == syntax.AppAll || r.Op == syntax.DplOut && r.N == nil && !copiesDescriptor(r)
}

// joinsStdout reports whether the redirections of a statement may send its stderr where its results go.
func joinsStdout(redirs []*syntax.Redirect) bool {
	diverted := false
	for _, r := range redirs {
		if replacesStderr(r) && (copiesDescriptor(r) && target(r) != "-" || target(r) == "/dev/stdout") {
			return !diverted
		}
		diverted = diverted || replacesStdout(r) && !copiesDescriptor(r)
	}
	return false
}

// takesHighDescriptor reports whether r changes one that POSIX does not leave to scripts.
func takesHighDescriptor(r *syntax.Redirect) bool {
	return r.N != nil && len(r.N.Value) > 1 && r.N.Value[0] != '{'
}

func discardsStderr(r *syntax.Redirect) bool {
	return r.N != nil && r.N.Value == "2" && target(r) == "/dev/null"
}

// output inspects a redirection of a statement, which may print the results. Batches
// must not truncate one file, nor append their results to it out of order.
func (in *inspector) output(r *syntax.Redirect, results bool, p place) {
	path := target(r)
	if r.Op == syntax.RdrIn {
		in.whole(scan.NamedPipe([]string{path}))
	}
	if !strings.Contains(r.Op.String(), ">") || copiesDescriptor(r) ||
		scan.Has("/dev/null /dev/tty /dev/full", path) || scan.IsStandardStream(path) || in.isPrivate(r.Word) {
		return
	}
	switch appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll; {
	case !appends && !mentions(r.Word, p.record):
		in.whole("the script overwrites " + spelling(r.Word))
	case appends && replacesStdout(r) && p.record != nil && !results:
		in.logs = append(in.logs, r.Word)
	case appends && replacesStdout(r) && results:
		in.whole("the script appends its results to " + spelling(r.Word))
	}
}

// keepsLogs inspects the files that the body of a loop appends to. They are only logs if it
// prints its results elsewhere, and names them for nothing else.
func (in *inspector) keepsLogs(loop *syntax.WhileClause, u use) {
	uses := map[string]int{}
	for _, root := range append(slices.Collect(maps.Values(in.functions)), loop.Do...) {
		for node := range syntax.Preorder(root) {
			if word, ok := node.(*syntax.Word); ok && !slices.Contains(in.logs, word) {
				uses[spelling(word)]++
			}
		}
	}
	for _, log := range in.logs {
		if u != prints || uses[spelling(log)] > 0 {
			in.whole("the script appends its results to " + spelling(log))
		}
	}
}

// spelling returns a word without its quotes, and with the names of its variables.
func spelling(word *syntax.Word) string {
	text := script.Words([]*syntax.Word{word})[0]
	for node := range syntax.Preorder(word) {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil {
			text = strings.Replace(text, script.Unknown, "$"+param.Param.Value, 1)
		}
	}
	return script.Elided(text)
}

func (in *inspector) isPrivate(word *syntax.Word) bool { return isPrivate(word, in.private) }

// isPrivate reports whether word differs between batches that run at once, given that the variables do.
func isPrivate(word *syntax.Word, variables scan.Names) bool {
	if scan.NumbersBatch(script.Words([]*syntax.Word{word})[0]) {
		return true
	}
	for node := range syntax.Preorder(word) {
		if call, ok := node.(*syntax.CallExpr); ok && script.Program(script.Words(call.Args)) == "mktemp" {
			return true
		}
	}
	return mentions(word, slices.Concat(variables, scan.Names{"$", "GOMAP_SLOT", "GOMAP_BATCH", "BASHPID", "RANDOM"}))
}

// mentions reports whether node expands any of the variables.
func mentions(node syntax.Node, variables scan.Names) bool {
	for node := range syntax.Preorder(node) {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil && variables.Has(param.Param.Value) {
			return true
		}
	}
	return false
}
