package script

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// longestFile leaves a script room for its watches in the 128 KiB that Linux allows a variable.
const longestFile = 96 << 10

// ownPath is the variable in which bash has the path of the script's file, which is also its $0.
const ownPath = "BASH_SOURCE"

var asksHowItRuns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(FUNCNAME|BASH_SOURCE)\[[^0]|BASH_LINENO|(^|[;(|&{` + "`" + `])\s*caller\b|` + // who has called
		`ZSH_EVAL_CONTEXT|ZSH_SCRIPT|func(file)?(stack|trace)|\$\{\(%\)|\.sh\.file`) // likewise, in zsh and ksh
})

// AsksHowItRuns reports whether text, in a script or in what that sources, may find out that the
// script is not run from its file.
func AsksHowItRuns(text string) bool { return asksHowItRuns().MatchString(text) }

// FitsVariable reports whether the text of a script file does the same from [InVariable].
func FitsVariable(text string) bool {
	return len(text) <= longestFile && !strings.Contains(text, "\x00") && !AsksHowItRuns(text) && !strings.Contains(withoutOwnPath(text), ownPath)
}

// InVariable returns a script for a shell's -c that runs text, which is made from a file, and
// the NAME=value that it needs. The text stays off the command line, which any user can read.
func InVariable(text string) (script, variable string) {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	name := fmt.Sprintf("GOMAP_SCRIPT_%X", hash.Sum64())
	if script = `eval "${` + name + `?}"`; !strings.Contains(text, "$$") { // which must be its own process
		script = "(" + script + ")" // or bash -c would exit 127 for an unset variable, where a file exits 1
	}
	return script, name + "=" + withoutOwnPath(text)
}

// withoutOwnPath returns text with $0 wherever it expands the first element of ownPath.
func withoutOwnPath(text string) string {
	if !strings.Contains(text, ownPath) {
		return text
	}
	file, err := Parse(text)
	if err != nil {
		return text
	}
	var edits []Edit
	for node := range syntax.Preorder(file) {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && p.Param.Value == ownPath && !p.Length && !p.Excl {
			const first = "[0]"
			from := p.Param.Pos().Offset()
			to := from + uint(len(ownPath))
			if text[from-1] == '{' && strings.HasPrefix(text[to:], first) {
				to += uint(len(first))
			}
			edits = append(edits, Edit{Span{from, to}, "0"})
		}
	}
	return Apply(text, All(text), edits)
}
