package plan

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A Division says where each stage of a command runs. The results of each part go to the next.
type Division struct {
	Head Part   // runs on each batch, unless it is whole
	Tail []Part // each runs once; the last comes after any Merge, if only to copy it
}

// A Merge is what gomap itself does with the results of a Part.
type Merge int

// The merges.
const (
	Join Merge = iota // they follow one another
	Sum               // each is a number, and they are added
	// Count gives each distinct line once to the next part, which is `sort | uniq -c`, and
	// then puts the true counts into what that prints.
	Count
)

// A Part is some neighbouring stages of a command. With none, it copies its input.
type Part struct {
	stage.Traits // as if it were one stage
	Results      Merge

	command  known.Command
	from, to int
	reports  script.Remark // what bears on the status of the whole command
}

// Divide reads the command of r, and splits as much of it as keeps its output. It does not
// look at what r says about the input's format.
func Divide(r Request) Division {
	r = r.callingFunction()
	if !r.Way.Streams() || r.Cat {
		return Division{}
	}
	var c known.Command
	end := "\n" + r.Delimiter
	if r.Shell {
		c = known.ReadScript(strings.Join(r.Command, " "), end[len(end)-1])
	} else {
		c = known.Read(r.Command, end[len(end)-1])
	}
	if c.PerBatch = r.Way != Filter || r.Key != "" || r.Sized; !c.PerBatch && !r.OnePiece {
		return divide(c)
	}
	return Division{Head: upTo(c, len(c.Stages))}
}

// upTo returns the first n stages of c as one Part.
func upTo(c known.Command, n int) Part {
	p := Part{Traits: stage.Together(c.Stages[:n]), command: c, to: n, reports: c.Reports()}
	if n == len(c.Stages) {
		p.reports = script.AllRemarks
	}
	return p
}

// divide splits the leading stages of c, and as much of a merge as can go with them.
func divide(c known.Command) Division {
	n, _, _ := stage.Head(c.Stages)
	// A grep that runs once needs no tap, and is right even if a NUL comes.
	if i := stage.FirstToMeetNULs(c.Stages[:n]); i >= 0 && stage.Together(c.Stages[i:n]).Light {
		n = i
	}
	head, rest := upTo(c, n), n
	if n < len(c.Stages) && head.endsWithData() {
		switch next, second := c.Stages[n], mergeOf(c, n+1); {
		case next.Merge == stage.Sum:
			head.Results, head.to, rest = Sum, n+1, n+1
			head.StopsEarly, head.reports = head.StopsEarly || next.StopsEarly, upTo(c, rest).reports
		case next.Merge == stage.Sorts && (second == stage.Thins || second == stage.Picks):
			head.to = n + 2
		case next.Merge == stage.Repeat, next.Merge == stage.Thins, next.Merge == stage.Picks && !next.StopsEarly && n > 0:
			head.to = n + 1
		}
	}
	counting := rest // where `sort | uniq -c` starts, or else the end
	for counting < len(c.Stages) && (mergeOf(c, counting) != stage.Sorts || mergeOf(c, counting+1) != stage.Counts) {
		counting++
	}
	if !slices.ContainsFunc(head.stages(), func(s stage.Stage) bool { return !s.Copies() }) {
		head, rest = upTo(c, counting), counting // splitting it would only copy
	}

	parts := []Part{head}
	add := func(to int) {
		part := upTo(c, to)
		part.Traits, part.from, rest = stage.Because("it runs once"), rest, to
		parts = append(parts, part)
	}
	if counting < len(c.Stages) {
		if rest < counting || head.Results == Sum {
			add(counting)
		}
		parts[len(parts)-1].Results = Count
		add(counting + 2)
	}
	if rest < len(c.Stages) || len(parts) > 1 || head.Results == Sum {
		add(len(c.Stages))
	}
	return Division{Head: parts[0], Tail: parts[1:]}
}

func mergeOf(c known.Command, i int) stage.Merge {
	if i >= len(c.Stages) {
		return 0
	}
	return c.Stages[i].Merge
}

func (p Part) stages() []stage.Stage { return p.command.Stages[p.from:p.to] }

// endsWithData reports whether each result of p is known to be whole lines, and no header.
func (p Part) endsWithData() bool { return p.Kind == stage.PerRecord && !p.Unended && p.Header == 0 }

// TakesAnyLine reports whether p is known not to care where among lines its input is cut.
func (p Part) TakesAnyLine() bool { return p.Kind == stage.PerRecord && p.Format == "" }

// run returns how p is started, and how its end is taken.
func (p Part) run(heed script.Remark) known.Run {
	if p.from == p.to {
		return known.Run{Argv: []string{"cat"}}
	}
	r := p.command.Run(p.from, p.to, heed, p.Kind != stage.Whole)
	r.Statuses = r.Statuses.Reporting(p.reports)
	return r
}
