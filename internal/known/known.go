// Package known recognises commands that are not per-record filters.
package known

// Traits is what gomap must know about a command before it splits its input.
type Traits struct {
	Whole   string // if not empty, why the command must run as one batch
	NoMatch int    // if not zero, the exit status that means "no match in this batch"
}

// Command returns the traits of a command line.
func Command(argv []string) Traits { return Traits{} }

// Script returns the traits of text when run by script.Argv.
func Script(text string) Traits { return Traits{} }
