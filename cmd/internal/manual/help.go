package manual

import (
	"fmt"
	"strings"
)

const helpFooter = `
Flags marked * can be repeated. Placeholders: {} {.} {/} {//} {/.}
{#} {%} {1} {name} {s/old/new/}. Exit status: the command's own; 123 some
records failed, 124 time limit, 125 gomap's error. See man gomap for the rest.
`

const usageFooter = `
Placeholders: {} {.} {/} {//} {/.} {#} {%} {1} {name}. All flags: gomap --help
`

// commonExamples is how many of the examples -h shows.
const commonExamples = 4

// Usage returns the text of -h, which fits a screen of 80 by 24.
func Usage() string {
	var b strings.Builder
	writeSynopsis(&b, examples[:commonExamples])
	b.WriteString("\n")
	for f := range Flags() {
		if f.Common {
			f.Repeats = false // there is no room to explain the mark
			b.WriteString(f.helpLine())
		}
	}
	return b.String() + usageFooter
}

// Help returns the text of --help, which fits in 80 columns.
func Help() string {
	var b strings.Builder
	fmt.Fprintf(&b, "gomap: %s\n\n", summary)
	writeSynopsis(&b, examples)
	for _, g := range Groups {
		fmt.Fprintf(&b, "\n%s:\n", g.Title)
		for _, f := range g.Flags {
			b.WriteString(f.helpLine())
		}
	}
	return b.String() + helpFooter
}

func writeSynopsis(b *strings.Builder, examples []entry) {
	fmt.Fprintf(b, "Usage: %s\n\n", synopsis)
	for _, e := range examples {
		fmt.Fprintf(b, "  %-48s # %s\n", e.term, e.meaning)
	}
}

func (f Flag) helpLine() string {
	usage := f.usage()
	if f.Short == "" {
		usage = "    " + usage
	}
	if f.Repeats {
		usage += " *"
	}
	return fmt.Sprintf("  %-28s %s\n", usage, f.Brief)
}
