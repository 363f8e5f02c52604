package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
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
		text := script.Words([]*syntax.Word{word})[0]
		if strings.Contains(text, script.Unknown) || slices.ContainsFunc(word.Parts, hasEscapes) {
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

// hasEscapes reports whether part is $'...', of whose escapes script.Words knows only a few.
func hasEscapes(part syntax.WordPart) bool {
	quoted, ok := part.(*syntax.SglQuoted)
	return ok && quoted.Dollar
}
