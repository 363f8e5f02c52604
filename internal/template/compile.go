package template

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// A marked script has a marker where each placeholder was. To the shell's
// parser a marker is ordinary text that cannot be part of a name, so the syntax
// tree tells what surrounds the placeholder.
type marked struct {
	text     string
	edge     string // a marker is an index into holes between two of these
	holes    []*placeholder
	appended bool // the one placeholder was not typed
	alone    bool // the script is nothing but a placeholder
}

func mark(w word, appended bool) *marked {
	edge := '\uE000' // from the private use area
	for strings.ContainsRune(w.String(), edge) {
		edge++
	}
	m := &marked{edge: string(edge), appended: appended}
	for _, p := range w {
		m.text += p.text
		if p.hole != nil {
			m.text += m.marker(len(m.holes))
			m.holes = append(m.holes, p.hole)
		}
	}
	m.alone = strings.TrimSpace(m.text) == m.marker(0)
	return m
}

func (m *marked) marker(i int) string { return m.edge + strconv.Itoa(i) + m.edge }

// compile prepares text, which is m.text or an edited form of it, for rendering.
func (m *marked) compile(text string, dialect script.Dialect, many bool) (*shellScript, error) {
	sites, err := m.locate(text, dialect)
	if err != nil {
		return nil, err
	}
	s := &shellScript{sites: map[*placeholder]site{}}
	done := 0
	for i, at := range sites {
		p := m.holes[i]
		s.sites[p] = at
		if !many || p.source != fromRecord || at.quoting == inComment {
			continue
		}
		switch {
		case !at.inList:
			return nil, refusal(p, "where the shell takes one word, but --many gives several", `loop over them: for x in {}; do ... "$x"; done`)
		case at.end == done:
			continue // the word is already repeated for another placeholder
		case at.start < done:
			return nil, refusal(p, "both in a word and in a command inside it", `loop over them: for x in {}; do ... "$x"; done`)
		}
		inner := strings.Trim(text[at.start:at.end], `"'`)
		s.segments = append(s.segments, segment{word: m.word(text[done:at.start])}, segment{
			word:    m.word(text[at.start:at.end]),
			repeats: true,
			isArray: dialect != script.POSIX && !at.inFunction && inner == m.marker(i) && at.end-at.start <= len(inner)+2,
		})
		done = at.end
	}
	s.segments = append(s.segments, segment{word: m.word(text[done:])})
	return s, nil
}

// word turns the markers in text back into placeholders.
func (m *marked) word(text string) (w word) {
	for i, part := range strings.Split(text, m.edge) {
		if i%2 == 0 {
			w = append(w, piece{text: part})
		} else if n, err := strconv.Atoi(part); err == nil {
			w = append(w, piece{hole: m.holes[n]})
		}
	}
	return w
}

// locate returns the site of each placeholder, or refuses one.
func (m *marked) locate(text string, dialect script.Dialect) ([]site, error) {
	record := m.word(m.text).first()
	if record != nil && m.alone {
		return nil, refusal(record, "as a whole script", runAsCode)
	}
	if dialect == script.Foreign {
		return nil, refusal(record, "in a script for a shell that is not POSIX", "pass it as an argument after the script")
	}
	file, err := syntax.NewParser(syntax.Variant(variant(dialect)), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	switch {
	case err != nil && m.appended:
		return nil, refusal(record, "at the end of a script that then does not parse ("+m.word(err.Error()).String()+")", placeIt)
	case err != nil && record != nil:
		return nil, refusal(record, "in a script that does not parse ("+m.word(err.Error()).String()+")", passAsArgument)
	case err != nil:
		return make([]site, len(m.holes)), nil // numbers can be written anywhere
	}

	sites := make([]site, len(m.holes))
	for i, p := range m.holes {
		c := context{text: text, marker: m.marker(i), dialect: dialect}
		c.find(file)
		where, wayOut := c.danger()
		if where == "" && m.appended && (c.quoting() == inComment || c.isCommandName()) {
			where, wayOut = "at the end of this script", placeIt
		}
		if where == "" {
			sites[i] = c.site()
		} else if p.source == fromRecord {
			return nil, refusal(p, where, wayOut)
		}
	}
	return sites, nil
}

func variant(dialect script.Dialect) syntax.LangVariant {
	if dialect == script.Zsh {
		return syntax.LangZsh
	}
	return syntax.LangBash
}

// A context is what surrounds one marker.
type context struct {
	text    string
	marker  string
	dialect script.Dialect
	path    []syntax.Node // from the text that holds the marker out to the file
}

func (c *context) find(file *syntax.File) {
	var stack []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		var text string
		switch node := node.(type) {
		case nil:
			stack = stack[:len(stack)-1]
			return true
		case *syntax.Lit:
			text = node.Value
		case *syntax.SglQuoted:
			text = node.Value
		case *syntax.Comment:
			text = node.Text
		}
		stack = append(stack, node)
		if strings.Contains(text, c.marker) {
			c.path = slices.Clone(stack)
			slices.Reverse(c.path)
		}
		return true
	})
}

// word returns the innermost word around the marker, and the node that has it.
func (c *context) word() (*syntax.Word, syntax.Node) {
	for i, node := range c.path {
		if word, ok := node.(*syntax.Word); ok {
			return word, c.path[i+1]
		}
	}
	return nil, nil
}

func (c *context) isCommandName() bool {
	word, parent := c.word()
	call, ok := parent.(*syntax.CallExpr)
	return ok && call.Args[0] == word
}

func (c *context) quoting() quoting {
	switch node := c.path[0].(type) {
	case *syntax.Comment:
		return inComment
	case *syntax.SglQuoted:
		if node.Dollar {
			return inDollarQuotes
		}
		return inSingleQuotes
	}
	word, parent := c.word()
	if _, ok := c.path[1].(*syntax.DblQuoted); ok {
		return inDoubleQuotes
	}
	if r, ok := parent.(*syntax.Redirect); ok && r.Hdoc == word {
		return inDoubleQuotes
	}
	return unquoted
}

func (c *context) site() site {
	at := site{quoting: c.quoting()}
	if at.quoting == inComment {
		return at
	}
	word, parent := c.word()
	at.start, at.end = int(word.Pos().Offset()), int(word.End().Offset())
	switch parent := parent.(type) {
	case *syntax.CallExpr, *syntax.WordIter:
		at.inList, at.canInline = true, !c.isCommandName()
	case *syntax.ArrayElem:
		at.inList = parent.Index == nil
	case *syntax.Assign:
		at.canInline = true
	case *syntax.Redirect:
		at.canInline = parent.Word == word
	}
	// Plain text could still join a variable's name, a pattern or a redirection.
	at.canInline = at.canInline && !strings.ContainsAny(c.text[at.start:at.end], "$`{[~\\") &&
		strings.IndexAny(c.text[at.end:], "<>") != 0
	at.inFunction = slices.ContainsFunc(c.path, is[*syntax.FuncDecl])
	return at
}

func is[T syntax.Node](node syntax.Node) bool {
	_, ok := node.(T)
	return ok
}
