package manual

import (
	"fmt"
	"strings"
)

// Man returns the page gomap(1), in roff. It holds no date, so that builds can
// be reproduced.
func Man() string {
	var b strings.Builder
	fmt.Fprintf(&b, ".TH GOMAP 1 \"\" gomap \"User Commands\"\n.nh\n.ad l\n.SH NAME\ngomap \\- %s\n", summary)
	fmt.Fprintf(&b, ".SH SYNOPSIS\n%s\n", roff(synopsis))
	manSection(&b, ".SH", description)
	manSection(&b, ".SH", section{title: "Examples", entries: examples})
	b.WriteString(".SH OPTIONS\n")
	for _, g := range Groups {
		manSection(&b, ".SS", g.section())
	}
	for _, s := range reference {
		manSection(&b, ".SH", s)
	}
	b.WriteString(".SH SEE ALSO\n.BR xargs (1),\n.BR parallel (1)\n")
	return b.String()
}

func manSection(b *strings.Builder, heading string, s section) {
	if heading == ".SH" {
		s.title = strings.ToUpper(s.title)
	}
	fmt.Fprintf(b, "%s %s\n", heading, s.title)
	if s.paragraphs != nil {
		fmt.Fprintf(b, "%s\n", strings.ReplaceAll(roff(strings.Join(s.paragraphs, "\n")), "\n", "\n.PP\n"))
	}
	for _, e := range s.entries {
		fmt.Fprintf(b, ".TP\n%s\n%s\n", roff("`"+e.term+"`"), roff(e.meaning))
	}
}

// roff escapes text, and sets in bold what is in backquotes.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "^", `\(ha`).Replace(text)
	var b strings.Builder
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			part = `\fB` + part + `\fR`
		}
		b.WriteString(part)
	}
	return b.String()
}
