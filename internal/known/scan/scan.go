// Package scan holds what the readers of several small languages have in common.
package scan

import (
	"slices"
	"strings"
)

// Has reports whether word is in a list separated by white space. Such a list is
// static data, and so costs nothing when a process starts.
func Has(list, word string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// Word returns the ASCII letters, digits and underscores that s starts with.
func Word(s string) string {
	for i, c := range []byte(s) {
		if c != '_' && !IsDigit(c) && (c|0x20 < 'a' || c|0x20 > 'z') {
			return s[:i]
		}
	}
	return s
}

// IsName reports whether s is a Word that does not start with a digit.
func IsName(s string) bool { return s != "" && Word(s) == s && !IsDigit(s[0]) }

// Digits returns the digits that s starts with, and the rest.
func Digits(s string) (digits, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	return s[:len(s)-len(rest)], rest
}

// To returns s from the first of chars on, or "".
func To(s, chars string) string {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return s[i:]
	}
	return ""
}

// Quoted cuts off the text that s opens with its first byte, and closes with the next
// like it that no backslash escapes.
func Quoted(s string) (text, rest string, ok bool) { return delimited(s, false) }

// Regexp is Quoted for a POSIX regular expression, where the closing byte may also
// stand in a bracket expression.
func Regexp(s string) (text, rest string, ok bool) { return delimited(s, true) }

func delimited(s string, brackets bool) (text, rest string, ok bool) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == s[0]:
			return s[1:i], s[i+1:], true
		case s[i] == '\\':
			i++
		case s[i] == '[' && brackets:
			i += bracket(s[i:])
		}
	}
	return "", "", false
}

// bracket returns the index of the end of the bracket expression that s opens, or len(s).
func bracket(s string) int {
	first := 1 // member, which may itself be "]"
	if strings.HasPrefix(s, "[^") {
		first++
	}
	for i := first; i < len(s); i++ {
		if s[i] == ']' && i > first {
			return i
		}
		if s[i] == '[' && i+1 < len(s) && strings.Contains(":.=", s[i+1:i+2]) {
			if n := strings.Index(s[i+2:], s[i+1:i+2]+"]"); n >= 0 {
				i += n + 3
			}
		}
	}
	return len(s)
}

// Tokens is a program, cut into tokens.
type Tokens []string

// At returns token i, or "" beyond either end.
func (ts Tokens) At(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i]
}

// Last returns the last token, or "".
func (ts Tokens) Last() string { return ts.At(len(ts) - 1) }

// Names is a small set that is never modified, so the branches of a program can share it.
type Names []string

// Has reports whether name is in s.
func (s Names) Has(name string) bool { return slices.Contains(s, name) }

// And returns s with more names.
func (s Names) And(more ...string) Names { return append(slices.Clip(s), more...) }

// Without returns the names of s for which drop is false.
func (s Names) Without(drop func(name string) bool) Names {
	return slices.DeleteFunc(slices.Clone(s), drop)
}

// Common returns the names that are in both s and t.
func (s Names) Common(t Names) Names {
	return s.Without(func(name string) bool { return !t.Has(name) })
}

// MaySpellNUL reports whether program text holds a NUL, or an escape that sed or awk may take for one.
func MaySpellNUL(code string) bool {
	escapes := strings.Split(strings.ReplaceAll(code, `\\`, ""), `\`)[1:]
	return strings.Contains(code, "\x00") || slices.ContainsFunc(escapes, func(escape string) bool {
		return strings.IndexAny(escape, "04cdou") == 0 || strings.HasPrefix(escape, "x0")
	})
}
