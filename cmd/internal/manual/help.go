package manual

import (
	"fmt"
	"strings"
)

const helpFooter = `
Flags marked * can be repeated. Placeholders for -x and -X: {} {.} {/} {//}
{/.} {#} {%} {1} {name} {s/old/new/}. Exit status: the command's own; 123 some
records failed, 124 time limit, 125 gomap's error. See man gomap for the rest.
`

// Help returns the text of --help, which fits in 80 columns.
func Help() string {
	var b strings.Builder
	fmt.Fprintf(&b, "gomap: %s\n\nUsage: %s\n\n", summary, synopsis)
	for _, e := range examples {
		fmt.Fprintf(&b, "  %-48s # %s\n", e.term, e.meaning)
	}
	for _, g := range Groups {
		fmt.Fprintf(&b, "\n%s:\n", g.Title)
		for _, f := range g.Flags {
			usage := f.usage()
			if f.Short == "" {
				usage = "    " + usage
			}
			if f.Repeats {
				usage += " *"
			}
			fmt.Fprintf(&b, "  %-28s %s\n", usage, f.Brief)
		}
	}
	return b.String() + helpFooter
}
