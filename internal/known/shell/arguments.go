package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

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
