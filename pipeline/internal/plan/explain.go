package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// widestStage is how far, in characters, the reasons in an explanation are lined up.
const widestStage = 40

// Explain returns a line for each stage of the command that p is the Head of: where it
// runs, its text, and the reason.
func (d Division) Explain(p Plan) string {
	stages := d.Head.command.Stages
	texts, width := make([]string, len(stages)), 0
	for i, s := range stages {
		texts[i] = cmp.Or(s.Text, template.Quote(p.request.Command))
		if strings.ContainsFunc(texts[i], func(r rune) bool { return r < ' ' || r == 0x7f }) {
			texts[i] = template.Quote(texts[i : i+1])
		}
		width = max(width, min(utf8.RuneCountInString(texts[i]), widestStage))
	}
	var b strings.Builder
	for i, text := range texts {
		place, why := d.place(p, i)
		fmt.Fprintf(&b, "%-7s  %-*s  # %s\n", place, width, text, why)
	}
	return b.String()
}

// place says where stage i runs, and why.
func (d Division) place(p Plan, i int) (place, why string) {
	stages := d.Head.command.Stages
	split, _, obstacle := stage.Head(stages)
	if d.Head.to < split {
		split, obstacle = d.Head.to, stage.AfterNULs
	}
	s := stages[i]
	switch {
	case p.request.Sized || p.Way == Persistent:
		return "split", "as asked, on each batch by itself"
	case d.counts(i):
		return "merged", "equal lines are counted first, and only the distinct ones sorted"
	case p.Whole != "" && i < split:
		return "once", "it is not split, since " + p.Whole
	case i < split && s.Kind == stage.Unknown:
		return "checked", s.Why + ", so it is tried on a sample"
	case i < split:
		return "split", perRecord(s.Traits)
	case i < d.Head.to && d.Head.Results == Sum:
		return "merged", "each batch is counted, and the counts are added"
	case i < d.Head.to && p.Whole == "":
		return "merged", "it runs on each batch, and again on their results"
	case i == split:
		return "once", obstacle
	}
	return "once", "it follows a stage that is not split"
}

// counts reports whether stage i is one of the two that a Count feeds.
func (d Division) counts(i int) bool {
	return slices.ContainsFunc(append([]Part{d.Head}, d.Tail...), func(p Part) bool {
		return p.Results == Count && (i == p.to || i == p.to+1)
	})
}

func perRecord(t stage.Traits) string {
	why := "each result depends on one record"
	if t.Stride > 0 {
		why += " of " + failure.Count(t.Stride, "line")
	}
	if t.Lead > 0 {
		why += "; every process gets the first " + strings.TrimPrefix(failure.Count(t.Lead, "line"), "1 ")
	}
	if t.Header != 0 {
		why += "; the output's header is kept once"
	}
	return why
}
