// Package template builds the command lines of arguments mode, by putting
// records where a command has placeholders.
//
//	{}            the record
//	{.} {..}      without its last extension, without any
//	{/} {//}      its base name, its directory
//	{/.} {/..}    its base name without its last extension, without any
//	{s/old/new/}  with a regular expression replaced; flags g and i may follow
//	{2} {-1}      a field, counted from either end
//	{#} {%}       the job's number, the worker's slot
//
// A field's number or name may precede a path operation, as in {1/.} and {path//}.
// Braces that belong to the command, such as those of awk, stay as typed. A command
// with no placeholder gets the record appended.
//
// A record is data. It is not written into a shell script: the script gets it as
// an argument and refers to it by a variable. Where that is no protection, because
// the shell or another program runs the value as code, only plain records may go.
package template

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template/site"
)

// Options says how to read a command and its records.
type Options struct {
	// Shell says that the arguments, joined by spaces, are a script to run by
	// the rules of [script.PlainArgv].
	Shell bool

	// Many puts as many records in one command as fit. A word that holds a
	// placeholder is repeated for each.
	Many bool

	// Sources, if above 1, says that a record is that many fields joined by NUL.
	// Where a record has fields, {} stands for all of them, one argument each.
	Sources int

	// Split, if not nil, cuts a record, or each source's part of it, into fields.
	Split func(record string) []string

	// Columns names the fields.
	Columns []string

	// JSON says that a record is a JSON object, in which a name is a path.
	// Columns are then the [Members] of the first.
	JSON bool

	// Placeholder, if not nil, takes the place of {}. If it is empty, nothing is
	// a placeholder.
	Placeholder *string

	// Filter says that the command reads its records, so that only {#} and {%} are
	// placeholders.
	Filter bool
}

func (o *Options) placeholder() string { return *cmp.Or(o.Placeholder, new(braces)) }

func (o *Options) hasFields() bool { return o.Sources > 1 || o.Split != nil }

// A Template is a command with placeholders. It is safe for concurrent use if
// its Split function is.
type Template struct {
	options Options
	run     command // what Expand builds
	show    command // the same, without what only judges pipelines

	holes      []*placeholder
	checked    []*placeholder // those that not every record can fill
	overwrites []overwrite
}

// A command is the arguments to build, one of which may be a script.
type command struct {
	words  []word
	script *shellScript // if not nil, it takes the place of words[at]
	at     int
	name   string // the script's $0, if no argument follows it
}

// Parse finds the placeholders in argv. It fails if one cannot work as written,
// and says how to write it instead. Whether the input has the fields that they ask
// for is left to [Template.Unfilled].
func Parse(argv []string, o Options) (*Template, error) {
	if len(argv) == 0 {
		return nil, errors.New("no command was given")
	}
	t := &Template{options: o}
	parse := t.parseArgv
	if o.Shell {
		parse = t.parseScript
	}
	words := o.scan(argv)
	t.holes = holes(words...)
	if err := parse(words); err != nil {
		return nil, err
	}
	for _, p := range t.holes {
		if p.mistake != nil {
			return nil, p.mistake
		}
		if p.usesRecord() && p.Argv != nil && (p.Role == site.Code || p.Role == site.FilterCode) {
			if p.hazard = site.CodeHazard(p.Argv, p.N); o.Many && p.before+p.after != "" {
				return nil, refusal(p, fmt.Sprintf("%s, which %s would repeat", p.hazard.Where, option.Many), p.hazard.WayOut)
			}
		}
		if p.field != 0 || p.path != "" || p.hazard != (site.Hazard{}) {
			t.checked = append(t.checked, p)
		}
	}
	return t, nil
}

// Unfilled returns an error if a placeholder asks for a field that no record has.
// Left as typed it would give every command the same argument, and mv would move
// every file to one name.
func (t *Template) Unfilled() error {
	for _, p := range t.holes {
		if p.missing != nil {
			return p.missing
		}
	}
	return nil
}

// lacksPlaceholder reports whether the record has to be appended, and if so
// returns the word for it.
func (t *Template) lacksPlaceholder() (word, bool) {
	if len(t.holes) > 0 || t.options.Filter {
		return nil, false
	}
	t.holes = []*placeholder{appended()}
	return word{{hole: t.holes[0]}}, true
}

func (t *Template) parseScript(words []word) (err error) {
	w, isAppended := words[0], false
	var args []word
	if positional, _ := site.Parameters(w.String()); positional && !w.usesRecord() && !t.options.Filter {
		args = []word{{{hole: appended()}}}
	} else if record, ok := t.lacksPlaceholder(); ok {
		w, isAppended = append(word{{text: strings.TrimRight(w.String(), " \t\n") + " "}}, record...), true
		placeInScript(w)
	}
	m := mark(w)
	m.appended = isAppended

	argv := script.PlainArgv(m.text)
	shell, last := argv[0], len(argv)-1
	if args != nil {
		args = append(literals(shell), args...)
	}
	dialect := script.DialectOf(shell)
	t.show = command{words: append(literals(shell, "-c", ""), args...), at: 2, name: shell}
	if t.show.script, err = m.compile(m.text, dialect, t.options.Many); err != nil {
		return err
	}
	t.overwrites = t.show.script.overwrites
	t.run = command{words: append(literals(argv...), args...), at: last, name: shell}
	t.run.script, err = m.compile(argv[last], dialect, t.options.Many)
	return err
}

func (t *Template) parseArgv(words []word) (err error) {
	if record, ok := t.lacksPlaceholder(); ok {
		words = append(words, record)
		placeInCall(words)
	}
	c, argv := command{words: words}, texts(words)

	// A shell's arguments may hold another call of a shell, as with `sh -c '"$@"' _ sh -c ...`.
	for from := 0; from < len(argv); {
		call, ok := script.Find(argv[from:])
		at, shell := from+call.Script, argv[from+call.Shell]
		if !ok || at >= len(argv) {
			break
		}
		if w := words[at]; w.usesRecord() {
			if c.script != nil {
				return refusal(w.first(), "in a second script", site.PassAsArgument)
			}
			m := mark(w)
			c.at, c.name = at, shell
			if c.script, err = m.compile(m.text, call.Dialect, t.options.Many); err != nil {
				return err
			}
			t.overwrites = c.script.overwrites
		}
		// The first argument after a script is its $0, where this one would miss a record.
		if positional, zero := site.Parameters(argv[at]); positional && !zero && at == len(argv)-2 && words[at+1].usesRecord() {
			c.words = slices.Insert(slices.Clone(words), at+1, literals(shell)...)
		}
		from = at + 1
	}
	t.run, t.show = c, c
	return nil
}

// Program returns the program that the commands run, and whether it is the same
// for every record.
func (t *Template) Program() (name string, fixed bool) {
	first := t.run.words[0]
	return first.String(), !first.hasPlaceholder()
}
