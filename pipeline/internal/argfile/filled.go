package argfile

import (
	"math"
	"slices"

	"github.com/gomap/gomap/internal/template"
)

// Filled are the words of a job that depend on its record, and may name files.
type Filled []*template.Template

// Fill returns the record's own fields, and those of words that have a placeholder which parse can fill.
func Fill(words []string, parse func(argv []string) (*template.Template, error)) (f Filled) {
	commands := [][]string{{"echo"}} // which gets the fields
	for _, word := range words {
		commands = append(commands, []string{"echo", word})
	}
	for _, argv := range commands {
		if t, err := parse(argv); err == nil && t.Unfilled() == nil { // or else it was no placeholder
			f = append(f, t)
		}
	}
	return f
}

// For returns the distinct words of one job.
func (f Filled) For(record string, number int64) (words []string) {
	for _, t := range f {
		argv, _, _ := t.Expand(template.Job{Records: []string{record}, Number: number}, math.MaxInt) // a record that is unfit fails its job
		for _, word := range argv[min(len(argv), 1):] {
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}
