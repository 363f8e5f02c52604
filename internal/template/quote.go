package template

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/template/site"
)

// Quote returns argv as one line that bash, ksh and zsh read back as the same
// arguments. Control characters and invalid UTF-8 are escaped.
func Quote(argv []string) string {
	var b strings.Builder
	for i, arg := range argv {
		if i > 0 {
			b.WriteByte(' ')
		}
		if name, value, _ := strings.Cut(arg, "="); i > 0 && site.IsPlain(name) && (value == "" || site.IsPlain(value)) {
			b.WriteString(arg) // only a first word could be an assignment or a keyword
		} else {
			b.WriteString(quote(arg))
		}
	}
	return b.String()
}

func quote(arg string) string {
	// An interactive shell expands "!" anywhere but in single quotes.
	if strings.Contains(arg, "!") && !strings.ContainsFunc(arg, isUnprintable) {
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	quoted, err := syntax.Quote(arg, syntax.LangBash)
	if err != nil {
		return strconv.Quote(arg) // it holds a NUL, so it can only be meant for a message
	}
	return quoted
}

func isUnprintable(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }
