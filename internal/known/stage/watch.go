package stage

import (
	"strings"

	"github.com/gomap/gomap/internal/script"
)

// Unwatchable is why a stage that needs a Watch, and can have none, is not split.
const Unwatchable = "the script may hide that a command has stopped, and gomap cannot watch it there"

// A Watch is a way to run a stage in which the commands that read its input write notes.
type Watch struct {
	Needed  bool          // without them, a batch's status would not tell whether it got through its records
	Text    string        // in place of the stage's
	Argv    []string      // in place of its command line, if it is a script inside another
	Scripts []string      // variables that either needs; see script.InVariable
	Remarks script.Remark // that those commands may make
}

// Add adds what goes with the text of other.
func (w *Watch) Add(other Watch) {
	w.Needed, w.Remarks, w.Scripts = w.Needed || other.Needed, w.Remarks|other.Remarks, append(w.Scripts, other.Scripts...)
}

// WatchOf returns that of a pipeline.
func WatchOf(stages []Stage) (all Watch) {
	texts := make([]string, len(stages))
	for i, s := range stages {
		all.Add(s.Watch)
		texts[i], all.Remarks = s.Watch.Text, all.Remarks|s.Remark
	}
	all.Text = strings.Join(texts, " | ")
	return all
}
