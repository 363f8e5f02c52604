package known

import (
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A Command is a pipeline of one or more stages, which can also be run apart.
type Command struct {
	Stages   []stage.Stage
	PerBatch bool // it is meant for batches, so what it hides in each is its own affair

	argv []string // as it was given; or else
	text string   // a script for gomap's own shell

	before, after []string // the arguments around a script for the user's shell
	prelude       string   // what a script does before its pipeline
	pipefail      bool     // the user's script fails with any part of its pipeline
	opaque        bool     // it is a script that is no pipeline
}

// Argv returns the command line that runs the stages from one index up to another, and
// how to take its exit status. A remark that is not heeded is a failure. split says that
// they do not get all the input at once.
func (c Command) Argv(from, to int, heed script.Remark, split bool) ([]string, script.Statuses) {
	text, watched := c.pipeline(from, to, heed, split)
	asGiven := to-from == len(c.Stages) && !watched
	argv, statuses := slices.Concat(c.before, []string{text}, c.after), script.Plainly(c.Stages[to-1].Remark&heed)
	at := len(c.before) // the script's index
	switch {
	case c.argv == nil && asGiven:
		return script.Argv(c.text, heed)
	case c.argv == nil:
		argv, statuses = script.Argv(text, heed)
		at = len(argv) - 1
	case c.pipefail && (!asGiven || slices.ContainsFunc(c.Stages, func(s stage.Stage) bool { return s.Remark != 0 })):
		argv[at], statuses = script.UnderPipefail(text, heed)
	case asGiven:
		return c.argv, statuses
	}
	if watched {
		argv[at], statuses = script.Watching(argv[at], statuses)
	}
	return argv, statuses
}

// pipeline returns the script for Argv, and whether it watches a stage.
func (c Command) pipeline(from, to int, heed script.Remark, split bool) (text string, watched bool) {
	var parts []string
	for i, s := range c.Stages[from:to] {
		hidden := c.argv != nil && !c.pipefail && from+i < len(c.Stages)-1
		if split && !c.PerBatch && stage.MeetsNULs(c.Stages, i) {
			parts, watched = append(parts, script.NULTap()), true
		}
		switch {
		case hidden && !c.PerBatch && (split || to < len(c.Stages)):
			s.Text, watched = script.Watch(s.Text, s.Remark), true
		case !hidden && split && i > 0 && s.Remark&heed == script.BadLast:
			parts, watched = append(parts, script.Tap(s.JSON)), true
		}
		parts = append(parts, s.Text)
	}
	return c.prelude + strings.Join(parts, " | "), watched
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
	switch {
	case t.Kind == stage.Whole:
	case c.pipefail && greps:
		t = stage.Because("the script depends on whether grep matched anywhere in its input")
	case last.Remark == script.BadLast:
		t = stage.Because(stage.AfterAnother)
	case stage.FirstToMeetNULs(c.Stages) >= 0:
		t = stage.Because(stage.AfterNULs)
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
