package plan

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A Division says where each stage of a command runs. The results of the Head pass
// through the Merge, and then through each part of the Tail in turn.
type Division struct {
	Head  Part // runs on each batch, unless it is whole
	Merge Merge
	Tail  []Part // each runs once; the last comes after any Merge, if only to copy it
}

// A Merge is what gomap itself does with the results of a Head.
type Merge int

// The merges.
const (
	Join Merge = iota // they follow one another
	Sum               // each is a number, and they are added
	// Count gives each distinct line once to the first part of the Tail, which is
	// `sort | uniq -c`, and then puts the true counts into what that prints.
	Count
)

// A Part is some neighbouring stages of a command. With none, it copies its input.
type Part struct {
	stage.Traits // as if it were one stage

	command  known.Command
	from, to int
	weighs   bool          // its workers count equal lines, for a Count
	reports  script.Remark // what bears on the status of the whole command
}

// Divide reads the command of r, and splits as much of it as keeps its output. It does not
// look at what r says about the input's format.
func Divide(r Request) Division {
	r = r.callingFunction()
	if !r.Way.Streams() || r.Cat {
		return Division{}
	}
	r = r.callingFunction()
	var c known.Command
	end := "\n" + r.Delimiter
	if r.Shell {
		c = known.ReadScript(strings.Join(r.Command, " "), end[len(end)-1])
	} else {
		c = known.Read(r.Command, end[len(end)-1])
	}
	n, head, why := stage.Head(c.Stages)
	all := Part{Traits: head, command: c, to: len(c.Stages), reports: script.AllRemarks}
	if n == len(c.Stages) {
		return Division{Head: all}
	}
	if r.Way == Filter && r.Key == "" && !r.Sized && !r.OnePiece {
		if d, ok := all.divide(n); ok {
			return d
		}
	}
	if c.Stages[n].Kind <= stage.Unknown {
		why = "the script has a stage that must run once: " + why
	}
	all.Traits = stage.Because(why)
	all.StopsEarly = slices.ContainsFunc(c.Stages, func(s stage.Stage) bool { return s.StopsEarly })
	return Division{Head: all}
}

// divide puts the first n stages of all into the Head, with as much of a merge as can go
// there. It reports whether that leaves the workers anything to do.
func (all Part) divide(n int) (d Division, worthwhile bool) {
	stages := all.command.Stages
	next, second := stages[n], stage.Merge(0)
	if n+1 < len(stages) {
		second = stages[n+1].Merge
	}
	standsAlone := all.Kind == stage.PerRecord && !all.Unended && all.Header == 0 // each result is whole lines of data
	headEnd, cuts := n, []int{n}
	switch {
	case next.Merge == stage.Sorts && second == stage.Counts:
		d.Merge, cuts = Count, []int{n, n + 2}
	case !standsAlone:
	case next.Merge == stage.Sum:
		d.Merge, headEnd, cuts = Sum, n+1, []int{n + 1}
		all.StopsEarly = all.StopsEarly || next.StopsEarly
	case next.Merge == stage.Sorts && (second == stage.Thins || second == stage.Picks):
		headEnd = n + 2
	case next.Merge == stage.Repeat || next.Merge == stage.Thins, next.Merge == stage.Picks && !next.StopsEarly && n > 0:
		headEnd = n + 1
	}

	d.Head = all
	d.Head.to, d.Head.weighs = headEnd, d.Merge == Count && standsAlone
	last := &d.Head
	for i, from := range cuts {
		if from < len(stages) {
			last.reports = all.command.Reports()
		}
		part := all
		part.Traits, part.from, part.to = stage.Because("it runs once"), from, append(cuts, len(stages))[i+1]
		d.Tail = append(d.Tail, part)
		last = &d.Tail[i]
	}
	works := func(s stage.Stage) bool { return !s.Copies() }
	return d, d.Merge == Count || slices.ContainsFunc(stages[:headEnd], works)
}

// TakesAnyLine reports whether p is known not to care where among lines its input is cut.
func (p Part) TakesAnyLine() bool { return p.Kind == stage.PerRecord && p.Format == "" }

// argv returns the command line that runs p, and how to take its status.
func (p Part) argv(heed script.Remark) ([]string, script.Statuses) {
	if p.from == p.to {
		return []string{"cat"}, script.Statuses{}
	}
	argv, statuses := p.command.Argv(p.from, p.to, heed)
	return argv, statuses.Reporting(p.reports)
}

// mayRemark reports whether a stage of p may make the remark.
func (p Part) mayRemark(r script.Remark) bool {
	return slices.ContainsFunc(p.command.Stages[p.from:p.to], func(s stage.Stage) bool { return s.Remark == r })
}
