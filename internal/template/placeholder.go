package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/template/site"
)

// braces is the placeholder for the record, unless the user has chosen another.
const braces = "{}"

// A Kind is what a placeholder stands for.
type Kind int

// The kinds of placeholder.
const (
	Whole      Kind = iota // {}
	Edited                 // {.}, {s/old/new/}
	Numbered               // {2}, {2/}
	Named                  // {name}, {name/}
	JobNumber              // {#}
	SlotNumber             // {%}
)

// A placeholder stands for part of a job.
type placeholder struct {
	Use
	program       string // the one for which its argument has Role
	before, after string // the rest of that argument

	field int                 // from 1, or from -1 at the end; 0 for all fields
	path  string              // to its value in JSON
	name  string              // if it is Named
	edit  func(string) string // nil leaves the value as it is

	mistake error // why it can never be filled
	missing error // why it cannot be filled from these columns
	hazard  site.Hazard
}

// appended returns the placeholder of a command that was typed without one.
func appended() *placeholder { return &placeholder{Use: Use{Text: braces}} }

func (p *placeholder) String() string { return p.Text }

func (p *placeholder) usesRecord() bool { return p.Kind < JobNumber }

// placeholderAt returns what has the form of a placeholder at arg[i], or nil.
func (o *Options) placeholderAt(arg string, i int) *placeholder {
	text, own := arg[i:], o.placeholder()
	switch {
	case own == "", text[0] == '{' && !strings.HasPrefix(text, braces) && (i-len(strings.TrimRight(arg[:i], "$")))%2 == 1: // ${1} and ${#} are the shell's
		return nil
	case strings.HasPrefix(text, own):
		return &placeholder{Use: Use{Text: own}}
	case text[0] != '{' || strings.HasPrefix(text, braces):
		return nil
	case strings.HasPrefix(text, "{s/"):
		if p := parseSubstitution(text); p != nil {
			return p
		}
	}
	if perl, _, ok := strings.Cut(text, "=}"); ok && strings.HasPrefix(strings.TrimLeft(perl[1:], "-0123456789"), "=") {
		p := &placeholder{Use: Use{Text: perl + "=}", Kind: Edited}}
		p.mistake = fmt.Errorf("%s is GNU parallel's Perl, which gomap does not run (write {s/old/new/}, or a shell script)", p)
		return p
	}
	if body, _, closed := strings.Cut(text[1:], "}"); closed {
		return o.parseBody(body)
	}
	return nil
}

// isFromPlus matches the forms of parallel --plus. With a comma, most are the shell's own lists.
var isFromPlus = lazyRegexp(`^(-?\d+)?(\+/|\+\.{1,3}|/?\.{3}|0[#%]|[#%][^\s,]+|//?[^\s,/]+/[^\s,]*|:\d+(:\d+)?|:-[^\s,]+|\^\^?|,,)$`)

// parseBody reads what stands between a pair of braces.
func (o *Options) parseBody(body string) *placeholder {
	p := &placeholder{Use: Use{Text: "{" + body + "}", Kind: Edited}}
	switch body {
	case "#":
		p.Kind = JobNumber
		return p
	case "%":
		p.Kind = SlotNumber
		return p
	}
	// A column's name may itself end in a dot or a slash, so the longest name wins.
	for n := len(body); n >= 0; n-- {
		if edit, ok := pathEdit(body[n:]); ok && o.selectField(p, body[:n]) {
			p.edit = edit
			return p
		}
	}
	switch path := strings.NewReplacer("[", ".", "]", "").Replace(strings.TrimPrefix(body, ".")); {
	case o.placeholder() == braces && isFromPlus(body):
		p.mistake = fmt.Errorf("%s is from GNU parallel's --plus, which gomap lacks (write {s/old/new/}, or a shell script; %s)", p, keepBraces())
	case o.JSON && isName(path) && slices.Contains(o.Columns, strings.Split(path, ".")[0]):
		p.Kind, p.missing = Named, fmt.Errorf("%s is not how a placeholder names a value (write {%s}; %s)", p, path, keepBraces())
	default:
		return nil
	}
	return p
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

// The path operations keep a path as it was written, which package path would
// not. None gives an empty name: slashes at the end do not count, and the dots
// that start a name begin no extension.

func baseName(path string) string {
	name := strings.TrimRight(path, "/")
	if name == "" {
		return path
	}
	return name[strings.LastIndexByte(name, '/')+1:]
}

func trimExtension(path string) string { return cutName(path, strings.LastIndexByte) }

func trimExtensions(path string) string { return cutName(path, strings.IndexByte) }

// cutName cuts path at the dot that find finds in its last part.
func cutName(path string, find func(string, byte) int) string {
	name := strings.TrimLeft(path[strings.LastIndexByte(path, '/')+1:], ".")
	if i := find(name, '.'); i >= 0 {
		return path[:len(path)-len(name)+i]
	}
	return path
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
func parseSubstitution(text string) *placeholder {
	old, rest := cutAtSlash(strings.TrimPrefix(text, "{s/"))
	replacement, rest := cutAtSlash(rest)
	flags, rest, ok := strings.Cut(rest, "}")
	if !ok || strings.Trim(flags, "gi") != "" {
		return nil
	}
	if strings.Contains(flags, "i") {
		old = "(?i)" + old
	}
	p := &placeholder{Use: Use{Text: text[:len(text)-len(rest)], Kind: Edited}}
	re, err := regexp.Compile(old)
	if err != nil {
		p.mistake = fmt.Errorf("%s: %w", p, err)
		return p
	}
	replacement = groupReferences(replacement)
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
	return p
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
