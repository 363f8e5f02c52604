// Package manual is the one definition of gomap's command line. The parser, the
// completions, --help, the man page and docs/flags.md are all made from it, so
// they cannot disagree.
//
// In prose, backquotes mark literal text.
package manual

import (
	"iter"
	"strings"

	"github.com/gomap/gomap/internal/option"
)

// A Group is the flags under one heading.
type Group struct {
	Title string
	Flags []Flag
}

// A Flag is one flag, and all that is said about it.
type Flag struct {
	Name, Short string
	Arg         string   // what its value is called, or "" if it takes none
	Choices     []string // all its values, if they can be listed
	Repeats     bool     // every use counts, not only the last
	Brief       string   // a phrase that fits on a line of --help
	Detail      string   // what the manual adds

	Sets         option.Name // the setting, if its name is not the flag's
	KnownByShort bool        // messages call it by its letter
	Common       bool        // -h shows it
	Means        string      // the flag for which it is another name
}

// Flags yields the flags of all groups.
func Flags() iter.Seq[Flag] {
	return func(yield func(Flag) bool) {
		for _, g := range Groups {
			for _, f := range g.Flags {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// usage returns f as in "-j, --workers N".
func (f Flag) usage() string {
	text := "--" + f.Name
	if f.Short != "" {
		text = "-" + f.Short + ", " + text
	}
	if f.Arg != "" {
		text += " " + f.Arg
	}
	return text
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// section returns g as the man page and the Markdown show it.
func (g Group) section() section {
	s := section{title: g.Title, termTitle: "Flag"}
	for _, f := range g.Flags {
		text := capital(f.Brief) + "."
		if f.Detail != "" {
			text += " " + f.Detail
		}
		if f.Repeats {
			text += " The flag can be repeated."
		}
		s.entries = append(s.entries, entry{f.usage(), text})
	}
	return s
}
