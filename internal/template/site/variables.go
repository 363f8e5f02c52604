package site

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
)

// HazardAhead follows a value into the variables that the script stores it in,
// and returns the first hazard that one of them meets.
func (c Context) HazardAhead(file *syntax.File) Hazard {
	names := c.variables()
	for i := 0; i < len(names); i++ {
		for _, c.Path = range PathsTo(file, func(node syntax.Node) bool { return mentions(node, names[i]) }) {
			// A name without a $ stands for its value only in arithmetic.
			h, expands := c.Hazard(), is[*syntax.ParamExp](c.Path[0])
			if h.isArithmetic() || expands && h.Where != "" {
				return h
			}
			for _, name := range c.variables() {
				if expands && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return Hazard{}
}

// mentions reports whether node may stand for the value of a variable.
func mentions(node syntax.Node, name string) bool {
	switch node := node.(type) {
	case *syntax.ParamExp:
		return node.Param != nil && node.Param.Value == name && !node.Length
	case *syntax.Word:
		return node.Lit() == name
	}
	return false
}

// variables returns those that get the value at c, or a part of it.
func (c Context) variables() []string {
	for i, node := range c.Path {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil {
				return []string{node.Name.Value}
			}
		case *syntax.WordIter:
			return []string{node.Name.Value}
		case *syntax.Redirect:
			if argv := arguments(c.Path[i+1]); node.Op == syntax.WordHdoc && script.Program(argv) == "read" {
				return argv[1:]
			}
			return nil
		case *syntax.CallExpr:
			if !scan.Has("echo printf basename dirname realpath readlink", script.Program(script.Words(node.Args))) {
				return nil // what it prints is its own
			}
		}
	}
	return nil
}

// arguments returns the command line of a statement that is a simple command.
func arguments(node syntax.Node) []string {
	if stmt, ok := node.(*syntax.Stmt); ok {
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
			return script.Words(call.Args)
		}
	}
	return nil
}

// Parameters reports whether a script reads its arguments from $1 on, and
// whether it reads $0.
func Parameters(text string) (positional, zero bool) {
	file, err := script.Parse(text)
	if err != nil {
		return false, false
	}
	replaced := false // by set --
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			if node.Param != nil && node.Param.Value == "0" {
				zero = true
			} else if node.Param != nil && strings.Trim(node.Param.Value, "0123456789@*#") == "" {
				positional = positional || !replaced
			}
		case *syntax.WordIter:
			positional = positional || !replaced && !node.InPos.IsValid()
		case *syntax.Stmt:
			argv := arguments(node)
			replaced = replaced || script.Program(argv) == "set" && slices.Contains(argv, "--") && !strings.Contains(strings.Join(argv, ""), script.Unknown)
		}
		return !is[*syntax.FuncDecl](node) // a function has arguments of its own
	})
	return positional, zero
}
