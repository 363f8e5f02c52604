package site

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// A Context is what surrounds one marker, or a variable that holds its value.
type Context struct {
	Text    string
	Marker  string
	Dialect script.Dialect
	Path    []syntax.Node // from the node that holds the value out to the file
}

// PathsTo returns the nodes around each node that matches, from that node outwards.
func PathsTo(file *syntax.File, matches func(syntax.Node) bool) (paths [][]syntax.Node) {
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

// TextOf returns the plain text in a leaf of the syntax tree.
func TextOf(node syntax.Node) string {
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

// Word returns the innermost word around the marker, and the node that has it.
func (c Context) Word() (*syntax.Word, syntax.Node) {
	for i, node := range c.Path {
		if word, ok := node.(*syntax.Word); ok {
			return word, c.Path[i+1]
		}
	}
	return nil, nil
}

// InComment reports whether the marker is in one.
func (c Context) InComment() bool { return len(c.Path) > 0 && is[*syntax.Comment](c.Path[0]) }

// IsCommandName reports whether the value is in the name of a command.
func (c Context) IsCommandName() bool {
	word, parent := c.Word()
	call, ok := parent.(*syntax.CallExpr)
	return ok && call.Args[0] == word
}

// Quoting returns the quotes around the marker.
func (c Context) Quoting() Quoting {
	if node, ok := c.Path[0].(*syntax.SglQuoted); ok {
		if node.Dollar {
			return InDollarQuotes
		}
		return InSingleQuotes
	}
	word, parent := c.Word()
	if _, ok := c.Path[1].(*syntax.DblQuoted); ok {
		return InDoubleQuotes
	}
	if r, ok := parent.(*syntax.Redirect); ok && r.Hdoc == word {
		return InDoubleQuotes
	}
	return Unquoted
}

// Site returns how a value is to be written at c, where it meets h.
func (c Context) Site(h Hazard) Site {
	at := Site{Quoting: c.Quoting()}
	switch {
	case h.Where == inQuotedHeredoc || h.Where == asDelimiter || h.Where == inRange:
		return Site{Quoting: AsText}
	case h.isArithmetic() && at.Quoting == Unquoted:
		at.Quoting = InDoubleQuotes // which arithmetic implies, and not every shell allows there
	}
	word, parent := c.Word()
	at.Start, at.End = int(word.Pos().Offset()), int(word.End().Offset())
	switch parent := parent.(type) {
	case *syntax.CallExpr, *syntax.WordIter:
		at.InList, at.CanInline = true, !c.IsCommandName()
	case *syntax.ArrayElem:
		at.InList = parent.Index == nil
	case *syntax.Assign:
		at.CanInline = true
	case *syntax.Redirect:
		at.CanInline = parent.Word == word
	}
	// Plain text could still join a variable's name, a pattern or a redirection.
	at.CanInline = at.CanInline && !strings.ContainsAny(c.Text[at.Start:at.End], "$`{[~\\") &&
		strings.IndexAny(c.Text[at.End:], "<>") != 0
	at.InList = at.InList && (h.Where == "" || at.End-at.Start == len(c.Marker)) // code cannot be repeated
	at.InFunction = slices.ContainsFunc(c.Path, is[*syntax.FuncDecl])
	return at
}

func is[T syntax.Node](node syntax.Node) bool {
	_, ok := node.(T)
	return ok
}
