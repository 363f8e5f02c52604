package known

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A Command is a pipeline of one or more stages, which can also be run apart.
type Command struct {
	Stages []stage.Stage

	argv []string // as it was given; or else
	text string   // a script for gomap's own shell

	before, after []string // the arguments around a script for the user's shell
	prelude       string   // what a script does before its pipeline
	pipefail      bool     // the user's script fails with any part of its pipeline
	opaque        bool     // it is a script that is no pipeline
}

// Argv returns the command line that runs the stages from one index up to another, and
// how to take its exit status. A remark that is not heeded is a failure.
func (c Command) Argv(from, to int, heed script.Remark) ([]string, script.Statuses) {
	var texts []string
	for _, s := range c.Stages[from:to] {
		texts = append(texts, s.Text)
	}
	text, all := c.prelude+strings.Join(texts, " | "), to-from == len(c.Stages)
	statuses := script.Plainly(c.Stages[to-1].Remark & heed)
	switch {
	case c.argv == nil && all:
		return script.Argv(c.text, heed)
	case c.argv == nil:
		return script.Argv(text, heed)
	case c.pipefail && (!all || slices.ContainsFunc(c.Stages, func(s stage.Stage) bool { return s.Remark != 0 })):
		text, statuses = script.UnderPipefail(text, heed)
	case all:
		return c.argv, statuses
	}
	return slices.Concat(c.before, []string{text}, c.after), statuses
}

// Reports returns the remarks that bear on the status of the command even if a stage
// other than the last makes them.
func (c Command) Reports() script.Remark {
	switch {
	case c.argv == nil:
		return script.AllRemarks &^ script.NoMatch
	case c.pipefail:
		return script.AllRemarks
	}
	return 0
}

// asOne returns the command as one stage, as when it is part of another.
func (c Command) asOne() stage.Stage {
	last := c.Stages[len(c.Stages)-1]
	if len(c.Stages) == 1 {
		return last
	}
	t := stage.Together(c.Stages)
	greps := slices.ContainsFunc(c.Stages[:len(c.Stages)-1], func(s stage.Stage) bool { return s.Remark == script.NoMatch })
	if t.Kind != stage.Whole && c.pipefail && greps {
		t = stage.Because("the script depends on whether grep matched anywhere in its input")
	}
	return stage.Stage{Traits: t, Remark: last.Remark}
}

// inOnePiece returns c as a command that is only ever run as it was given.
func (c Command) inOnePiece() Command {
	s := c.asOne()
	if s.Text = ""; s.Kind >= stage.Mergeable {
		s.Kind, s.Merge = stage.Whole, 0
	}
	return Command{Stages: []stage.Stage{s}, opaque: c.opaque}
}
