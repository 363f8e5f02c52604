package known

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

func target(r *syntax.Redirect) string { return script.Words([]*syntax.Word{r.Word})[0] }

func replacesStdin(r *syntax.Redirect) bool {
	reading := r.Op == syntax.RdrIn || r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
	return reading && (r.N == nil || r.N.Value == "0") && !isStandardStream(target(r))
}

func replacesStdout(r *syntax.Redirect) bool {
	return strings.Contains(r.Op.String(), ">") && (r.N == nil || r.N.Value == "1") && !has("1 /dev/stdout", target(r))
}

// output inspects a redirection of a statement with the given use. Batches must
// not truncate one file, nor append their results to it out of order.
func (in *inspector) output(r *syntax.Redirect, u use, p place) {
	path := target(r)
	if why := namedPipe([]string{"<", path}); why != "" && r.Op == syntax.RdrIn {
		in.whole(why)
	}
	copiesDescriptor := r.Op == syntax.DplOut && strings.Trim(path, "0123456789-") == ""
	if !strings.Contains(r.Op.String(), ">") || copiesDescriptor ||
		has("/dev/null /dev/tty /dev/full", path) || isStandardStream(path) || in.isPrivate(r.Word) {
		return
	}
	switch appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll; {
	case !appends && !mentions(r.Word, p.record):
		in.whole("the script overwrites " + in.source(r.Word))
	case appends && replacesStdout(r) && (u == reads || p.record != nil):
		in.whole("the script appends its results to " + in.source(r.Word))
	}
}

// isPrivate reports whether word differs between batches that run at once.
func (in *inspector) isPrivate(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		if call, ok := node.(*syntax.CallExpr); ok && script.Program(script.Words(call.Args)) == "mktemp" {
			return true
		}
	}
	return mentions(word, slices.Concat(in.private, names{"$", "GOMAP_SLOT", "GOMAP_BATCH", "BASHPID", "RANDOM"}))
}

// mentions reports whether node expands any of the variables.
func mentions(node syntax.Node, variables names) bool {
	for node := range syntax.Preorder(node) {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil && variables.has(param.Param.Value) {
			return true
		}
	}
	return false
}
