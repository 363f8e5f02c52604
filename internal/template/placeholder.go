package template

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A placeholder stands for part of a job. The zero value is {}.
type placeholder struct {
	text   string // as typed
	source source
	field  int                 // from 1, or from -1 at the end; 0 for all fields
	edit   func(string) string // nil leaves the value as it is
}

type source int

const (
	fromRecord source = iota
	fromNumber
	fromSlot
)

func (p *placeholder) String() string {
	if p.text == "" {
		return "{}"
	}
	return p.text
}

// parsePlaceholder reads what stands between a pair of braces.
func parsePlaceholder(body string, o *Options) (*placeholder, bool) {
	p := &placeholder{text: "{" + body + "}"}
	switch body {
	case "#":
		p.source = fromNumber
		return p, true
	case "%":
		p.source = fromSlot
		return p, true
	}
	// A column's name may itself end in a dot or a slash, so the longest name wins.
	for n := len(body); n >= 0; n-- {
		edit, isEdit := pathEdit(body[n:])
		if !isEdit {
			continue
		}
		if field, ok := o.field(body[:n]); ok {
			p.field, p.edit = field, edit
			return p, true
		}
	}
	return nil, false
}

// field returns the number of the field with the given name or number.
func (o *Options) field(name string) (n int, ok bool) {
	if name == "" {
		return 0, true
	}
	if i := slices.Index(o.Columns, name); i >= 0 {
		return i + 1, true
	}
	n, err := strconv.Atoi(name)
	if err != nil || n == 0 || name != strconv.Itoa(n) {
		return 0, false
	}
	return n, o.Split != nil || max(n, -n) <= max(o.Sources, 1)
}

func pathEdit(op string) (edit func(string) string, ok bool) {
	switch op {
	case "":
		return nil, true
	case ".":
		return trimExtension, true
	case "..":
		return trimExtensions, true
	case "/":
		return baseName, true
	case "//":
		return directory, true
	case "/.":
		return func(s string) string { return trimExtension(baseName(s)) }, true
	case "/..":
		return func(s string) string { return trimExtensions(baseName(s)) }, true
	}
	return nil, false
}

// The path operations follow GNU parallel and not package path: a name that
// ends in a slash has an empty base, and ".hidden" is all extension.

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func trimExtension(path string) string {
	if i := strings.LastIndexAny(path, "./"); i >= 0 && path[i] == '.' {
		return path[:i]
	}
	return path
}

func trimExtensions(path string) string {
	base := baseName(path)
	stem, _, _ := strings.Cut(base, ".")
	return path[:len(path)-len(base)+len(stem)]
}

func directory(path string) string {
	name := strings.TrimRight(path, "/")
	if dir := strings.TrimRight(strings.TrimSuffix(name, baseName(name)), "/"); dir != "" {
		return dir
	}
	if strings.HasPrefix(path, "/") {
		return "/"
	}
	return "."
}

// parseSubstitution reads the {s/old/new/flags} that text starts with. Both
// parts may hold braces, and a slash after a backslash. In new, $1 and \1 are
// the first group.
func parseSubstitution(text string) (*placeholder, bool) {
	rest, ok := strings.CutPrefix(text, "{s/")
	if !ok {
		return nil, false
	}
	old, rest := cutAtSlash(rest)
	replacement, rest := cutAtSlash(rest)
	flags, rest, ok := strings.Cut(rest, "}")
	if !ok || strings.Trim(flags, "gi") != "" {
		return nil, false
	}
	if strings.Contains(flags, "i") {
		old = "(?i)" + old
	}
	re, err := regexp.Compile(old)
	if err != nil {
		return nil, false
	}
	replacement = groupReferences(replacement)

	p := &placeholder{text: text[:len(text)-len(rest)]}
	p.edit = func(s string) string {
		if strings.Contains(flags, "g") {
			return re.ReplaceAllString(s, replacement)
		}
		match := re.FindStringSubmatchIndex(s)
		if match == nil {
			return s
		}
		return s[:match[0]] + string(re.ExpandString(nil, replacement, s, match)) + s[match[1]:]
	}
	return p, true
}

// cutAtSlash splits s at its first unescaped slash. With none, after is empty.
func cutAtSlash(s string) (before, after string) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '/':
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}

// groupReferences rewrites a replacement for [regexp.Regexp.Expand], which
// would take all of $1_x for a group's name.
func groupReferences(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		c, more := s[i], i+1 < len(s)
		if more && (c == '\\' || c == '$') && '0' <= s[i+1] && s[i+1] <= '9' {
			i++
			b.WriteString("${" + s[i:i+1] + "}")
			continue
		}
		if more && c == '\\' {
			i++
		}
		if s[i] == '$' && (c == '\\' || !strings.HasPrefix(s[i:], "${")) {
			b.WriteByte('$')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
