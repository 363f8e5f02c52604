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

	shell    *shellCall  // of the user's shell, if the script may be changed
	prelude  stage.Stage // what a script does before its pipeline
	pipefail bool        // the user's script fails with any part of its pipeline
	opaque   bool        // it is a script that is no pipeline
}

// A shellCall is a command line that gives a script to a shell.
type shellCall struct {
	before, after []string // the script's text
	isFile        bool     // that was in a file, so other users must not see it
}

// with returns the command line for another text, and the variables that it needs.
func (s *shellCall) with(text string) (argv, scripts []string) {
	if s.isFile {
		var variable string
		text, variable = script.InVariable(text)
		scripts = []string{variable}
	}
	return slices.Concat(s.before, []string{text}, s.after), scripts
}

// A Run is how some stages of a command are started, and how their end is taken.
type Run struct {
	Argv     []string
	Scripts  []string // variables that it needs
	Watched  bool     // it writes notes
	Statuses script.Statuses
}

// Run returns that of the stages from one index up to another. A remark that is not heeded
// is a failure. split says that they do not get all the input at once.
func (c Command) Run(from, to int, heed script.Remark, split bool) Run {
	text, r := c.pipeline(from, to, heed, split)
	asGiven := to-from == len(c.Stages) && !r.Watched
	r.Statuses = script.Plainly(c.Stages[to-1].Remark & heed)
	if c.pipefail && (!asGiven || slices.ContainsFunc(c.Stages, func(s stage.Stage) bool { return s.Remark != 0 })) {
		text, r.Statuses = script.UnderPipefail(text, heed)
		asGiven = false
	}
	switch {
	case c.argv == nil && asGiven:
		r.Argv, r.Statuses = script.Argv(c.text, heed)
	case c.argv == nil:
		r.Argv, r.Statuses = script.Argv(text, heed)
	case asGiven:
		r.Argv = c.argv
	default:
		var own []string
		r.Argv, own = c.shell.with(text)
		r.Scripts = append(r.Scripts, own...)
	}
	if r.Statuses = r.Statuses.Heeding(heed); c.watches(from, to, split) {
		r.Statuses = r.Statuses.Watched()
	}
	return r
}

// watches reports whether a Run has the Watch of its stages.
func (c Command) watches(from, to int, split bool) bool {
	return split && !c.PerBatch && stage.WatchOf(c.Stages[from:to]).Needed
}

// pipeline returns the script for a Run, and its Scripts and Watched.
func (c Command) pipeline(from, to int, heed script.Remark, split bool) (text string, r Run) {
	stages, watched := c.Stages[from:to], c.watches(from, to, split)
	if text = c.prelude.Text; watched {
		text, r = c.prelude.Watch.Text, Run{Scripts: stage.WatchOf(stages).Scripts, Watched: true}
	}
	var parts []string
	for i, s := range stages {
		hidden := c.argv != nil && !c.pipefail && from+i < len(c.Stages)-1
		if split && !c.PerBatch && stage.MeetsNULs(c.Stages, i) {
			parts, r.Watched = append(parts, script.NULTap()), true
		}
		if !watched && !hidden && split && i > 0 && s.Remark&heed == script.BadLast {
			parts, r.Watched = append(parts, script.Tap(s.JSON)), true
		}
		if watched {
			s.Text = s.Watch.Text
		}
		if hidden && i == len(stages)-1 {
			s.Text = script.Hide(s.Text)
		}
		parts = append(parts, s.Text)
	}
	return text + strings.Join(parts, " | "), r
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

// joined returns the command as one stage, which has a text only in its Watch.
func (c Command) joined() stage.Stage {
	s := c.Stages[len(c.Stages)-1]
	if len(c.Stages) > 1 {
		s = stage.Stage{Traits: stage.Together(c.Stages), Remark: s.Remark}
		greps := slices.ContainsFunc(c.Stages[:len(c.Stages)-1], func(s stage.Stage) bool { return s.Remark == script.NoMatch })
		switch {
		case s.Kind == stage.Whole:
		case c.pipefail && greps:
			s.Traits = stage.Because("the script depends on whether grep matched anywhere in its input")
		case stage.FirstToMeetNULs(c.Stages) >= 0:
			s.Traits = stage.Because(stage.AfterNULs)
		}
	}
	s.Text, s.Watch = "", stage.WatchOf(c.Stages)
	s.Watch.Text = c.prelude.Watch.Text + s.Watch.Text
	s.Watch.Needed = s.Watch.Needed || len(c.Stages) > 1 && s.Watch.Remarks&^script.NoMatch != 0
	return s
}

// asOne returns the command as one stage, as when it is part of another.
func (c Command) asOne() stage.Stage {
	s := c.joined()
	if s.Watch.Needed && c.shell != nil {
		var own []string
		s.Watch.Argv, own = c.shell.with(s.Watch.Text)
		s.Watch.Scripts = append(s.Watch.Scripts, own...)
	}
	return s
}

// inOnePiece returns c as a command whose stages are never run apart.
func (c Command) inOnePiece() Command {
	s := c.joined()
	if s.Kind >= stage.Mergeable {
		s.Kind, s.Merge = stage.Whole, 0
	}
	return Command{Stages: []stage.Stage{s}, shell: c.shell, opaque: c.opaque}
}

// asGiven returns c as a command whose text is never changed, not even to watch it.
func (c Command) asGiven() Command {
	c = c.inOnePiece()
	if s := &c.Stages[0]; s.Watch.Needed && s.Kind != stage.Whole {
		s.Traits = stage.Because(stage.Unwatchable)
	}
	c.shell, c.Stages[0].Watch.Needed = nil, false
	return c
}
