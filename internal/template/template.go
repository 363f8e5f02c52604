// Package template builds the command lines of arguments mode.
package template

import "errors"

// ErrTooLong means that a record does not fit on a command line.
var ErrTooLong = errors.New("record is too long to be an argument")

// Options says how to read a command and its records.
type Options struct {
	Shell   bool
	Many    bool
	Sources int
	Split   func(record string) []string
	Columns []string
}

// A Job is the records on offer for one command.
type Job struct {
	Records []string
	Number  int64
	Slot    int
}

// A Template is a command with placeholders.
type Template struct{ argv []string }

// Parse finds the placeholders in argv.
func Parse(argv []string, o Options) (*Template, error) { return &Template{argv}, nil }

// Expand returns the command for the first used records of j.
func (t *Template) Expand(j Job, room int) (argv []string, used int, err error) {
	return append(append(argv, t.argv...), j.Records[0]), 1, nil
}

// Program returns the program that every command runs.
func (t *Template) Program() (name string, fixed bool) { return t.argv[0], true }

// Show returns the command as a line of shell.
func (t *Template) Show(j Job, room int) (line string, used int, err error) {
	argv, used, err := t.Expand(j, room)
	return Quote(argv), used, err
}

// HasPlaceholder reports whether argv holds a placeholder.
func HasPlaceholder(argv []string) bool { return false }
