package oneliner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
)

// A perlLexer cuts code into tokens, and stops at the first thing that it does not know.
//
// A variable is named as it is declared, so $F[0] gives @F, and every group of a match is
// $1. A string leaves its quote, and a match "m//", after the variables in it.
type perlLexer struct {
	rest       string
	ts         scan.Tokens
	unfamiliar string
}

func (l *perlLexer) fail(what string) {
	l.unfamiliar, l.rest = cmp.Or(l.unfamiliar, what), ""
}

func (l *perlLexer) take(token string, size int) {
	l.ts, l.rest = append(l.ts, token), l.rest[min(size, len(l.rest)):]
}

// afterOperand reports whether an operator comes next.
func (l *perlLexer) afterOperand() bool {
	last := l.ts.Last()
	return isVariable(last) || scan.Has(`) ] } " m// s/// ++ --`, last) || last != "" && scan.IsDigit(last[0])
}

func (l *perlLexer) lex() {
	for l.rest = strings.TrimSpace(l.rest); l.rest != ""; l.rest = strings.TrimSpace(l.rest) {
		c, word := l.rest[0], scan.Word(l.rest)
		switch after := strings.TrimSpace(l.rest[len(word):]); {
		case c == '#':
			l.rest = scan.To(l.rest, "\n")
		case c == '$' || c == '@' || c == '%' && !l.afterOperand():
			l.variable()
		case c == '"' || c == '\'':
			l.quoted("qq")
		case c == '/' && !l.afterOperand():
			l.quoted("m")
		case word != "" && (strings.HasPrefix(after, "=>") || l.ts.Last() == "{" && strings.HasPrefix(after, "}") && isVariable(l.ts.At(len(l.ts)-2))):
			l.take(`"`, len(word)) // a key
		case scan.Has("m s tr y q qq qw", word):
			l.rest = after
			l.quoted(word)
		case word != "":
			l.take(word, len(word))
		case scan.Has("-> << ::", l.rest[:min(2, len(l.rest))]),
			(c == '[' || c == '{') && scan.Has("] }", l.ts.Last()),
			!l.afterOperand() && (strings.Contains("<&*?", l.rest[:1]) || c == '-' && scan.IsName(scan.Word(l.rest[1:]))):
			l.fail(l.rest[:min(2, len(l.rest))]) // references, here-documents, files and globs
		case scan.Has("<=> ||= &&= //= **=", l.rest[:min(3, len(l.rest))]):
			l.take(l.rest[:3], 3)
		case scan.Has("=~ !~ == != <= >= && || // .. ++ -- += -= *= /= .= %= |= &= ^= ** => >>", l.rest[:min(2, len(l.rest))]):
			l.take(l.rest[:2], 2)
		case strings.Contains("()[]{},;=!?:<>+-*/%.&|^", l.rest[:1]):
			l.take(l.rest[:1], 1)
		default:
			l.fail(l.rest[:1])
		}
	}
}

func (l *perlLexer) variable() {
	sigil, rest := l.rest[:1], l.rest[1:]
	if sigil == "$" && strings.HasPrefix(rest, "#") {
		sigil, rest = "@", rest[1:]
	}
	name := scan.Word(rest)
	after := rest[len(name):]
	if inner, ok := strings.CutPrefix(rest, "{"); ok && strings.HasPrefix(inner[len(scan.Word(inner)):], "}") {
		name = scan.Word(inner)
		after = inner[len(name)+1:]
	}
	switch size := len(l.rest) - len(after); {
	case strings.HasPrefix(l.rest, "$."):
		l.take("$.", 2)
	case strings.HasPrefix(l.rest, "$&"):
		l.take("$1", 2)
	case name == "" || name == "0" || strings.HasPrefix(after, "::") || strings.HasPrefix(after, "->") ||
		strings.HasPrefix(after, "'") && scan.Word(after[1:]) != "":
		l.fail(l.rest[:min(size+1, len(l.rest))])
	case scan.IsDigit(name[0]):
		l.take("$1", size)
	case strings.HasPrefix(strings.TrimSpace(after), "["):
		l.take("@"+name, size)
	case strings.HasPrefix(strings.TrimSpace(after), "{"):
		l.take("%"+name, size)
	default:
		l.take(sigil+name, size)
	}
}

// part takes the text that rest opens with, and returns it with its delimiter.
func (l *perlLexer) part() (text, delimiter string) {
	delimiter = l.rest[:min(1, len(l.rest))]
	text, rest, ok := scan.Quoted(l.rest)
	if i := strings.Index("([{<", delimiter); i >= 0 && delimiter != "" {
		text, rest, ok = scan.Quoted(")]}>"[i:i+1] + l.rest[1:])
		ok = ok && !strings.Contains(text, delimiter)
	}
	if l.rest = rest; !ok || delimiter == "?" { // m?...? matches only once
		l.fail(cmp.Or(delimiter, "an unfinished string"))
	}
	return text, delimiter
}

// quoted lexes the operands of a quote-like operator.
func (l *perlLexer) quoted(op string) {
	splits := l.ts.Last() == "split" || l.ts.At(len(l.ts)-2) == "split"
	text, delimiter := l.part()
	var replacement string
	if scan.Has("s tr y", op) {
		if !strings.Contains("([{<", delimiter) {
			l.rest = delimiter + l.rest
		}
		replacement, _ = l.part()
	}
	if scan.Has("q qq qw", op) {
		if op == "qq" && delimiter != "'" {
			l.interpolate(text)
		}
		l.take(`"`, 0)
		return
	}
	flags := scan.Word(l.rest)
	switch {
	case op == "tr" || op == "y":
		l.take(`"`, len(flags))
		return
	case text == "" && !splits: // it stands for the last pattern that matched
		l.fail("//")
	case strings.Contains(text, "?{") || strings.Contains(text, "*{"):
		l.fail("(?{")
	case strings.Trim(flags, "gimsxreaun") != "" || strings.Count(flags, "e") > 1:
		l.fail("/" + flags)
	}
	l.interpolate(text)
	if op == "m" {
		l.take("m//", len(flags))
		return
	}
	inner := perlLexer{rest: replacement}
	if strings.Contains(flags, "e") {
		inner.lex()
	} else {
		inner.interpolate(replacement)
	}
	if inner.unfamiliar != "" {
		l.fail(inner.unfamiliar)
	}
	// The groups are those of this very match.
	l.ts = slices.Concat(l.ts, scan.Tokens{"("}, slices.DeleteFunc(inner.ts, func(t string) bool { return t == "$1" }), scan.Tokens{")"})
	l.take("s///", len(flags))
}

// interpolate adds the variables in a string or a pattern.
func (l *perlLexer) interpolate(text string) {
	inner := perlLexer{rest: text}
	for inner.rest = scan.To(inner.rest, `\$@`); len(inner.rest) > 1; inner.rest = scan.To(inner.rest, `\$@`) {
		switch c, next := inner.rest[0], inner.rest[1:2]; {
		case c == '\\':
			inner.rest = inner.rest[2:]
		case c == '$' && strings.Contains(")| ", next), c == '@' && scan.Word(next) == "" && !strings.Contains("{$:", next):
			inner.rest = inner.rest[1:]
		default:
			inner.variable()
		}
	}
	if l.ts = append(l.ts, inner.ts...); inner.unfamiliar != "" {
		l.fail(inner.unfamiliar)
	}
}
