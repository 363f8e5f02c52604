package template

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template/site"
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

func mark(w word) *marked {
	edge := '\uE000' // from the private use area
	for strings.ContainsRune(w.String(), edge) {
		edge++
	}
	m := &marked{edge: string(edge)}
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
	sites, file, err := m.locate(text, dialect)
	if err != nil {
		return nil, err
	}
	s := &shellScript{sites: map[*placeholder]site.Site{}}
	if file != nil {
		s.overwrites = m.overwrites(file)
	}
	done := 0
	for i, at := range sites {
		p := m.holes[i]
		s.sites[p] = at
		if !many || !p.usesRecord() {
			continue
		}
		switch {
		case !at.InList:
			return nil, refusal(p, fmt.Sprintf("where the shell takes one word, but %s gives several", option.Many), `loop over them: for x in {}; do ... "$x"; done`)
		case at.End == done:
			continue // the word is already repeated for another placeholder
		case at.Start < done:
			return nil, refusal(p, "both in a word and in a command inside it", `loop over them: for x in {}; do ... "$x"; done`)
		}
		inner := strings.Trim(text[at.Start:at.End], `"'`)
		s.segments = append(s.segments, segment{word: m.word(text[done:at.Start])}, segment{
			word:    m.word(text[at.Start:at.End]),
			repeats: true,
			isArray: dialect != script.POSIX && !at.InFunction && inner == m.marker(i) && at.End-at.Start <= len(inner)+2,
		})
		done = at.End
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

// words returns the arguments that the words of a command become.
func (m *marked) words(args []*syntax.Word) (words []word) {
	for _, arg := range script.Words(args) {
		words = append(words, m.word(arg))
	}
	return words
}

func (m *marked) parse(text string, dialect script.Dialect) (*syntax.File, error) {
	variant := syntax.LangBash
	if dialect == script.Zsh {
		variant = syntax.LangZsh
	}
	return syntax.NewParser(syntax.Variant(variant), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
}

// pathTo returns the nodes around marker i, or nil if it is not in plain text.
func (m *marked) pathTo(file *syntax.File, i int) []syntax.Node {
	paths := site.PathsTo(file, func(node syntax.Node) bool { return strings.Contains(site.TextOf(node), m.marker(i)) })
	if len(paths) == 0 {
		return nil
	}
	return paths[0]
}

// locate returns the site of each placeholder and notes its hazard, or refuses one.
// The syntax tree is nil for a script that gomap cannot read.
func (m *marked) locate(text string, dialect script.Dialect) ([]site.Site, *syntax.File, error) {
	record, sites := m.word(m.text).first(), make([]site.Site, len(m.holes))
	if record != nil && m.alone {
		return nil, nil, refusal(record, "as a whole script", site.RunAsCode)
	}
	file, err := m.parse(text, dialect)
	switch {
	case dialect == script.Foreign:
		for _, p := range m.holes {
			p.hazard = site.Hazard{Where: "in a script for a shell that is not POSIX", WayOut: "pass it as an argument after the script"}
		}
		return sites, nil, nil
	case err != nil && m.appended:
		return nil, nil, refusal(record, "at the end of a script that then does not parse ("+m.word(err.Error()).String()+")", site.PlaceIt)
	case err != nil && record != nil:
		return nil, nil, refusal(record, "in a script that does not parse ("+m.word(err.Error()).String()+")", site.PassAsArgument)
	case err != nil:
		return sites, nil, nil // numbers can be written anywhere
	}

	for i, p := range m.holes {
		c := site.Context{Text: text, Marker: m.marker(i), Dialect: dialect, Path: m.pathTo(file, i)}
		where, wayOut := c.Obstacle()
		if m.appended && (where != "" || c.IsCommandName()) {
			where, wayOut = "at the end of this script", site.PlaceIt
		}
		switch h := c.Hazard(); {
		case !p.usesRecord() && (where != "" || h.Where != ""):
		case where != "":
			return nil, nil, refusal(p, where, wayOut)
		default:
			sites[i], p.hazard = c.Site(h), cmp.Or(h, c.HazardAhead(file))
		}
	}
	return sites, file, nil
}

func refusal(p *placeholder, where, wayOut string) error {
	return fmt.Errorf("%s is not safe %s (%s)", p, where, wayOut)
}
