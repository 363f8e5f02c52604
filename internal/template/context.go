package template

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// A context is what surrounds one marker, or a variable that holds its value.
type context struct {
	text    string
	marker  string
	dialect script.Dialect
	path    []syntax.Node // from the node that holds the value out to the file
}

// pathsTo returns the nodes around each node that matches, from that node outwards.
func pathsTo(file *syntax.File, matches func(syntax.Node) bool) (paths [][]syntax.Node) {
	var stack []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			stack = stack[:len(stack)-1]
		} else if stack = append(stack, node); matches(node) {
			paths = append(paths, slices.Clone(stack))
			slices.Reverse(paths[len(paths)-1])
		}
		return true
	})
	return paths
}

// textOf returns the plain text in a leaf of the syntax tree.
func textOf(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.Lit:
		return node.Value
	case *syntax.SglQuoted:
		return node.Value
	case *syntax.Comment:
		return node.Text
	}
	return ""
}

// word returns the innermost word around the marker, and the node that has it.
func (c context) word() (*syntax.Word, syntax.Node) {
	for i, node := range c.path {
		if word, ok := node.(*syntax.Word); ok {
			return word, c.path[i+1]
		}
	}
	return nil, nil
}

func (c context) isCommandName() bool {
	word, parent := c.word()
	call, ok := parent.(*syntax.CallExpr)
	return ok && call.Args[0] == word
}

func (c context) quoting() quoting {
	if node, ok := c.path[0].(*syntax.SglQuoted); ok {
		if node.Dollar {
			return inDollarQuotes
		}
		return inSingleQuotes
	}
	word, parent := c.word()
	if _, ok := c.path[1].(*syntax.DblQuoted); ok {
		return inDoubleQuotes
	}
	if r, ok := parent.(*syntax.Redirect); ok && r.Hdoc == word {
		return inDoubleQuotes
	}
	return unquoted
}

// site returns how a value is to be written at c, where it meets h.
func (c context) site(h hazard) site {
	at := site{quoting: c.quoting()}
	switch {
	case h.where == inQuotedHeredoc || h.where == asDelimiter:
		return site{quoting: asText}
	case h.isArithmetic() && at.quoting == unquoted:
		at.quoting = inDoubleQuotes // which arithmetic implies, and not every shell allows there
	}
	word, parent := c.word()
	at.start, at.end = int(word.Pos().Offset()), int(word.End().Offset())
	switch parent := parent.(type) {
	case *syntax.CallExpr, *syntax.WordIter:
		at.inList, at.canInline = true, !c.isCommandName()
	case *syntax.ArrayElem:
		at.inList = parent.Index == nil
	case *syntax.Assign:
		at.canInline = true
	case *syntax.Redirect:
		at.canInline = parent.Word == word
	}
	// Plain text could still join a variable's name, a pattern or a redirection.
	at.canInline = at.canInline && !strings.ContainsAny(c.text[at.start:at.end], "$`{[~\\") &&
		strings.IndexAny(c.text[at.end:], "<>") != 0
	at.inList = at.inList && (h.where == "" || at.end-at.start == len(c.marker)) // code cannot be repeated
	at.inFunction = slices.ContainsFunc(c.path, is[*syntax.FuncDecl])
	return at
}

func is[T syntax.Node](node syntax.Node) bool {
	_, ok := node.(T)
	return ok
}
