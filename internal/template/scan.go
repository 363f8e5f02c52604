package template

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template/site"
)

// A Use is a placeholder, and where it stands in a command.
type Use struct {
	Text string // as typed
	Kind Kind

	IsColumn bool // it names one of the Columns

	// It is in Argv[N] of the innermost command around it. Argv is nil if a
	// script has it elsewhere, as in an assignment.
	Argv []string
	N    int
	Role site.Role // of that argument

	InScript bool // it is in a script for a shell
	Bare     bool // and there it has no quotes, or names a redirection's file
}

// Uses returns the placeholders of a command, in order.
func Uses(argv []string, o Options) (uses []Use) {
	for _, p := range holes(o.scan(argv)...) {
		uses = append(uses, p.Use)
	}
	return uses
}

// NamedColumns returns how many of o.Columns the command asks for by name. A number
// is no name here: it would match a row of data.
func NamedColumns(argv []string, o Options) int {
	named := map[string]bool{}
	for _, p := range holes(o.scan(argv)...) {
		if _, err := strconv.Atoi(p.name); p.IsColumn && err != nil {
			named[strings.ToLower(p.name)] = true
		}
	}
	return len(named)
}

// scan divides each argument into text and placeholders. A script is one argument.
func (o *Options) scan(argv []string) []word {
	if o.Shell {
		argv = []string{strings.Join(argv, " ")}
	}
	words := make([]word, len(argv))
	for i, arg := range argv {
		words[i] = o.candidates(arg)
	}
	if o.Shell {
		placeInScript(words[0])
	} else {
		placeInCall(words)
	}
	misspelt := o.misspelt(holes(words...))
	for i, w := range words {
		words[i] = w.without(func(p *placeholder) bool { return o.isOwn(p) && !slices.Contains(misspelt, p) })
	}
	return words
}

// candidates finds all that has the form of a placeholder in arg.
func (o *Options) candidates(arg string) (w word) {
	done := 0
	for i := 0; i < len(arg); i++ {
		if p := o.placeholderAt(arg, i); p != nil {
			w = append(w, piece{text: arg[done:i]}, piece{hole: p})
			p.before, p.after = arg[:i], arg[i+len(p.Text):]
			done = i + len(p.Text)
			i = done - 1
		}
	}
	return append(w, piece{text: arg[done:]})
}

// placeInCall tells the placeholders in one command's arguments where they are.
func placeInCall(words []word) {
	argv := texts(words)
	for n, w := range words {
		for i, piece := range w {
			if p := piece.hole; p != nil {
				p.Argv, p.N, p.before, p.after = argv, n, w[:i].String(), w[i+1:].String()
				p.Role, p.program = site.RoleOf(argv, n)
			}
		}
	}
	if call, ok := script.Find(argv); ok && call.Script < len(words) {
		placeInScript(words[call.Script])
	}
}

// placeInScript is placeInCall for each command of a script.
func placeInScript(w word) {
	if !w.hasPlaceholder() {
		return
	}
	m := mark(w)
	file, err := m.parse(m.text, script.Bash)
	if err != nil {
		return // compile reports it
	}
	for i, p := range m.holes {
		p.Use = Use{Text: p.Text, Kind: p.Kind, IsColumn: p.IsColumn, InScript: true}
		c := site.Context{Path: m.pathTo(file, i)}
		if word, parent := c.Word(); word != nil {
			r, redirects := parent.(*syntax.Redirect)
			p.Bare = c.Quoting() == site.Unquoted || redirects && r.Word == word && r.Op != syntax.WordHdoc
			p.before, _, _ = strings.Cut(script.Words([]*syntax.Word{word})[0], m.marker(i))
		} else if c.InComment() {
			p.Role = site.Comment
		}
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			placeInCall(m.words(call.Args))
		}
	}
}

// shellRunners are the programs whose code is for a shell.
const shellRunners = "ssh flock su"

// What may stand before braces that are part of another language.
var (
	// A class of characters has a repeat count: [0-9]{2}, \d{2}.
	endsWithClass = lazyRegexp(`(\[[^\]]*(\w-\w|\[:\w+:\])[^\]]*\]|\\[dwsDWS])$`)
	// So has a set or a group, where a regular expression is expected.
	endsWithGroup = lazyRegexp(`[\])]$`)
	// And so may any other character.
	endsWithAtom = lazyRegexp(`[^\s"'/=^|(]$`)
	// In jq a bare value would be of no use here, and an object is.
	endsWithJQInput    = lazyRegexp(`(^|\||\bmap\()\s*$`)
	startsWithJQOutput = lazyRegexp(`^\s*($|[|)])`)
	// curl's %{code}, git's @{u} and ^{tree}, a template's {{name}}, a pattern's \p{Lu}.
	endsWithSigil = lazyRegexp(`([%^{]|(^|[^\w}]|HEAD)@|\\\w*|jsonpath=)$`)
)

// lazyRegexp spares the workers that need no pattern the cost of compiling it.
func lazyRegexp(pattern string) func(string) bool {
	re := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(s string) bool { return re().MatchString(s) }
}

// isOwn reports whether a candidate is the command's own text after all.
func (o *Options) isOwn(p *placeholder) bool {
	inText, custom := p.Role != site.Data, o.placeholder() != braces
	switch {
	case p.Role == site.Comment, o.Filter && (p.usesRecord() || p.Role == site.Pattern):
		return true
	case p.mistake != nil:
		return inText || strings.HasSuffix(p.before, "{") // a template's {{#each}}
	case p.Kind == Edited:
		return strings.HasPrefix(p.Text, "{s/") && inText && scan.Has("sed gsed perl", p.program) // a block of theirs
	case p.Kind == Numbered && !o.hasFields():
		isFormat := p.missing != nil && script.Interprets(p.program) && !scan.Has(shellRunners, p.program) // "{0} {2}".format(...)
		return custom || isFormat || endsWithClass(p.before) || inText && endsWithAtom(p.before)
	case p.Kind == Numbered:
		return endsWithClass(p.before) || inText && endsWithGroup(p.before)
	case p.Kind == Named && slices.Contains(o.Columns, p.name):
		buildsObject := strings.HasSuffix(p.program, "jq") && strings.Count(p.before, `"`)%2 == 0 && (o.JSON || endsWithJQInput(p.before) && startsWithJQOutput(p.after))
		return buildsObject || inText && p.formatsVariable()
	case p.Kind == Named:
		isDescriptor := p.Bare && strings.IndexAny(p.after, "<>") == 0
		return p.Role == site.FilterCode && !strings.HasSuffix(p.program, "sed") && strings.Count(p.before, `"`)%2 == 0 ||
			!p.IsColumn && (inText || custom || isDescriptor || endsWithSigil(p.before))
	}
	return false
}
