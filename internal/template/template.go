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
// Any other braces stay as typed, as do all that follow a "$". A command with no
// placeholder gets the record appended.
//
// A record is data. It is never written into a shell script: the script gets it
// as an argument and refers to it by a variable. [Parse] refuses the places
// where the shell would evaluate that variable's value.
package template

import (
	"errors"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/script"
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
}

func (o *Options) hasFields() bool { return o.Sources > 1 || o.Split != nil }

// A Template is a command with placeholders. It is safe for concurrent use if
// its Split function is.
type Template struct {
	options Options
	run     command // what Expand builds
	show    command // the same, without what only judges pipelines
}

// A command is the arguments to build, one of which may be a script.
type command struct {
	words  []word
	script *shellScript // if not nil, it takes the place of words[at]
	at     int
	name   string // the script's $0, if no argument follows it
}

// Parse finds the placeholders in argv. It fails if argv has one in a script
// where a record could become code, or one that cannot work as written; the error
// says how to write it instead.
func Parse(argv []string, o Options) (*Template, error) {
	if len(argv) == 0 {
		return nil, errors.New("no command was given")
	}
	if err := (scanner{&o, argv}).mistake(); err != nil {
		return nil, err
	}
	t := &Template{options: o}
	var err error
	if o.Shell {
		err = t.parseScript(strings.Join(argv, " "))
	} else {
		err = t.parseArgv(argv)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Template) parseScript(text string) (err error) {
	w := scanner{&t.options, []string{text}}.word(text)
	appended := !w.hasPlaceholder()
	if appended {
		w = word{{text: strings.TrimRight(text, " \t\n") + " "}, {hole: &placeholder{}}}
	}
	m := mark(w, appended)

	argv := script.PlainArgv(m.text)
	shell, last := argv[0], len(argv)-1
	dialect := script.DialectOf(shell)
	t.show = command{words: literals(shell, "-c", ""), at: 2, name: shell}
	if t.show.script, err = m.compile(m.text, dialect, t.options.Many); err != nil {
		return err
	}
	t.run = command{words: literals(argv...), at: last, name: shell}
	t.run.script, err = m.compile(argv[last], dialect, t.options.Many)
	return err
}

func (t *Template) parseArgv(argv []string) (err error) {
	var c command
	for _, arg := range argv {
		c.words = append(c.words, scanner{&t.options, argv}.word(arg))
	}
	if !slices.ContainsFunc(c.words, word.hasPlaceholder) {
		c.words = append(c.words, word{{hole: &placeholder{}}})
	}

	// A shell's arguments may hold another call of a shell, as with `sh -c '"$@"' _ sh -c ...`.
	for from := 0; from < len(argv); {
		call, ok := script.Find(argv[from:])
		at := from + call.Script
		if !ok || at >= len(c.words) {
			break
		}
		if w := c.words[at]; w.usesRecord() {
			if c.script != nil {
				return refusal(w.first(), "in a second script", passAsArgument)
			}
			m := mark(w, false)
			c.at, c.name = at, argv[from+call.Shell]
			if c.script, err = m.compile(m.text, call.Dialect, t.options.Many); err != nil {
				return err
			}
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
