package template

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template/site"
)

// Signs that program text has its own use for a name in braces, or for its arguments.
var (
	// Perl's $h{key}, Ruby's #{name}.
	endsWithVariable = lazyRegexp(`(#|[$@%]\w+|->|[}\]])$`)
	// Python's f"...".
	endsWithFormatPrefix = lazyRegexp(`(?i)\b(r?f|fr)("")?('')?$`)
	// It fills a template, or runs a program that has braces.
	fillsBraces    = lazyRegexp(`(?i)format|replace|sub\(|substitute|glue|awk|jq|sed `)
	readsArguments = lazyRegexp(`(?i)argv|argf|args|fileinput|argparse|shift|<>|\barg\[`)
)

// misspelt returns those of a command's candidates that stand in program text and name no
// column, but were most likely meant to.
func (o *Options) misspelt(candidates []*placeholder) []*placeholder {
	if o.Filter || o.placeholder() != braces {
		return nil
	}
	filled := slices.DeleteFunc(slices.Clone(candidates), o.isOwn)
	return slices.DeleteFunc(candidates, func(p *placeholder) bool {
		isStray := p.Kind == Named && !p.IsColumn && p.Role != site.Data && p.Role != site.Comment
		return !isStray || !o.isMisspelt(p, filled)
	})
}

// isMisspelt judges one of them, given the placeholders that are filled.
func (o *Options) isMisspelt(p *placeholder, filled []*placeholder) bool {
	quote := stringAround(p.before+p.Text+p.after, len(p.before))
	code := strings.ReplaceAll(p.before+" "+p.after, p.Text, "")
	variable, _, _ := strings.Cut(p.name, ".")
	switch {
	case endsWithSigil(p.before), endsWithVariable(p.before), hasWord(code, variable),
		quote >= 0 && endsWithFormatPrefix(p.before[:quote]),
		quote < 0 && p.Role == site.FilterCode && !strings.HasSuffix(p.program, "sed"):
		return false // it is syntax
	case slices.ContainsFunc(o.Columns, func(column string) bool { return resembles(column, p.name) }):
		return true
	case quote < 0 && !scan.Has(shellRunners, p.program), fillsBraces(code):
		return false
	case len(filled) == 0: // nothing else may use the record
		return (len(o.Columns) > 0 || script.Interprets(p.program)) && !readsArguments(code)
	}
	return slices.ContainsFunc(filled, func(q *placeholder) bool { return q.IsColumn && q.N == p.N && slices.Equal(q.Argv, p.Argv) })
}

// formatsVariable reports whether p is how its program text puts a variable into a string.
func (p *placeholder) formatsVariable() bool {
	quote := stringAround(p.before+p.Text+p.after, len(p.before))
	formats := quote >= 0 && (endsWithFormatPrefix(p.before[:quote]) || p.program == "ruby" && strings.HasSuffix(p.before, "#"))
	if !formats {
		return false
	}
	isSet := regexp.MustCompile(`(^|[;\n]|\b(for|as) )\s*` + regexp.QuoteMeta(p.name) + `\s*(=[^=]|:| in )`)
	return isSet.MatchString(p.before)
}

// stringAround returns where the string starts that has code[at] in it, or -1.
func stringAround(code string, at int) int {
	for rest := scan.To(code, `"'`); len(code)-len(rest) < at; rest = scan.To(rest, `"'`) {
		start, closed := len(code)-len(rest), false
		if _, rest, closed = scan.Quoted(rest); !closed {
			break
		} else if len(code)-len(rest) > at {
			return start
		}
	}
	return -1
}

func hasWord(code, word string) bool {
	return slices.Contains(strings.FieldsFunc(code, func(r rune) bool { return scan.Word(string(r)) == "" }), word)
}

// resembles reports whether two names differ in one short stretch, as by a slip in typing.
func resembles(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	same := 0
	for ; a != "" && b != "" && a[0] == b[0]; same++ {
		a, b = a[1:], b[1:]
	}
	for ; a != "" && b != "" && a[len(a)-1] == b[len(b)-1]; same++ {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return same >= 2 && max(len(a), len(b)) <= 2
}
