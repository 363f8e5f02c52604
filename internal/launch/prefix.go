package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Prefix returns the node that command reaches. The command is split into words
// as a shell would, with quotes, backslashes and a leading ~/, but no shell runs:
// variables, substitutions and operators are refused.
func Prefix(command string) (Node, error) {
	var argv []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if err != nil {
			return Node{}, fmt.Errorf("%q is not a plain command: %w", command, err)
		}
		text, ok := unquote(word.Parts, false)
		if !ok {
			return Node{}, fmt.Errorf("%q needs a shell to expand it (let your own do that, or put it in a script)", command)
		}
		if home := os.Getenv("HOME"); home != "" && strings.HasPrefix(command[word.Pos().Offset():], "~/") {
			text = home + text[1:]
		}
		argv = append(argv, text)
	}
	if len(argv) == 0 {
		return Node{}, errors.New("the launcher is empty")
	}
	if name, _, assigns := strings.Cut(argv[0], "="); assigns && syntax.ValidName(name) {
		argv = append([]string{"env"}, argv...)
	}
	return Node{Launcher: argv}, nil
}

// unquote returns the text that parts stand for, unless it takes an expansion.
// Package expand would do, but it brings cgo and regexps to every start of gomap.
func unquote(parts []syntax.WordPart, doubleQuoted bool) (text string, ok bool) {
	for _, part := range parts {
		var piece string
		switch part := part.(type) {
		case *syntax.Lit:
			piece, ok = unescape(part.Value, doubleQuoted), true
		case *syntax.SglQuoted:
			piece, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, ok = unquote(part.Parts, true)
		default:
			ok = false
		}
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, true
}

func unescape(s string, doubleQuoted bool) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!doubleQuoted || strings.IndexByte("\"\\$`", s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
