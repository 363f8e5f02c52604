package template

import (
	"slices"
	"strings"
)

// A word is one argument as typed: text and placeholders in turn.
type word []piece

// A piece is text, or a placeholder if hole is not nil.
type piece struct {
	text string
	hole *placeholder
}

func literals(args ...string) []word {
	words := make([]word, len(args))
	for i, arg := range args {
		words[i] = word{{text: arg}}
	}
	return words
}

func (w word) hasPlaceholder() bool {
	return slices.ContainsFunc(w, func(p piece) bool { return p.hole != nil })
}

// first returns the first placeholder that stands for the record, or nil.
func (w word) first() *placeholder {
	for _, p := range w {
		if p.hole != nil && p.hole.source == fromRecord {
			return p.hole
		}
	}
	return nil
}

func (w word) usesRecord() bool { return w.first() != nil }

// usesAllFields reports whether w has a placeholder that names no one field.
func (w word) usesAllFields() bool {
	return slices.ContainsFunc(w, func(p piece) bool {
		return p.hole != nil && p.hole.source == fromRecord && p.hole.field == 0
	})
}

// String returns w as it was typed.
func (w word) String() string {
	var b strings.Builder
	for _, p := range w {
		if p.hole != nil {
			b.WriteString(p.hole.String())
		}
		b.WriteString(p.text)
	}
	return b.String()
}

// A scanner tells the placeholders of one command from its other braces.
type scanner struct {
	options *Options
	argv    []string
}

func (s scanner) word(arg string) (w word) {
	done := 0
	for i := 0; i < len(arg); i++ {
		if arg[i] != '{' {
			continue
		}
		if p, ok := s.placeholder(arg[:i], arg[i:]); ok {
			if i > done {
				w = append(w, piece{text: arg[done:i]})
			}
			w = append(w, piece{hole: p})
			done = i + len(p.text)
			i = done - 1
		}
	}
	if done < len(arg) || w == nil {
		w = append(w, piece{text: arg[done:]})
	}
	return w
}

// placeholder returns the placeholder that text starts with, if it is one when
// it comes after before.
func (s scanner) placeholder(before, text string) (*placeholder, bool) {
	if trailing(before, "$")%2 == 1 {
		return nil, false // ${1} and ${#} are the shell's
	}
	if p, ok := parseSubstitution(text); ok {
		return p, !s.opensBlock(before)
	}
	body, _, closed := strings.Cut(text[1:], "}")
	if !closed || body == "1" && !s.options.hasFields() && endsWithAtom(before) {
		return nil, false
	}
	return parsePlaceholder(body, s.options)
}

// trailing counts how many times s ends with the character c.
func trailing(s, c string) int { return len(s) - len(strings.TrimRight(s, c)) }

// endsWithAtom reports whether a {1} after s looks like the repeat count of a
// regular expression, as in [0-9]{1}.
func endsWithAtom(s string) bool {
	return s != strings.TrimRight(s, "])0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
}

// opensBlock reports whether a {s/old/new/} after before is the command's own
// code, as in sed '/x/{s/a/b/}' and perl -pe 'if (/x/) {s/a/b/}'.
func (s scanner) opensBlock(before string) bool {
	code := strings.TrimSpace(before[strings.LastIndexAny(before, "'\";\n")+1:])
	if s.runs("perl") && (strings.HasSuffix(code, ")") || strings.HasSuffix(code, "else")) {
		return true
	}
	address := strings.Trim(code, "0123456789$,~+!I ")
	return s.runs("sed") && code != "" && (address == "" || len(address) > 1 && address[0] == '/' && address[len(address)-1] == '/')
}

// runs reports whether the command names a program, or its GNU version.
func (s scanner) runs(program string) bool {
	return slices.ContainsFunc(strings.Fields(strings.Join(s.argv, " ")), func(arg string) bool {
		return strings.TrimPrefix(baseName(arg), "g") == program
	})
}
