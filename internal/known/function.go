package known

import (
	"strings"

	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// exported judges a call of an exported bash function, as a script that gomap does not run apart.
func (r reader) exported(argv []string, body string, pipefail shell.Pipefail) stage.Stage {
	name := argv[0]
	called := stage.Stage{Traits: stage.Traits{Kind: stage.Unknown, Why: name + " is an exported function"}}
	if r.depth++; r.depth > maxDepth {
		return called
	}
	if pipefail == shell.PipefailGuarded { // no guard reaches into it
		pipefail = shell.PipefailOn
	}
	s, _ := r.script(name+" "+body+"\n"+name, shell.Shell{Pipefail: pipefail})
	switch all := (Command{Stages: s.Stages, prelude: s.Prelude}).joined(); {
	case all.Kind == stage.Whole:
		called.Traits = all.Traits
	case all.Watch.Needed:
		body = strings.TrimSuffix(strings.TrimPrefix(all.Watch.Text, name+" "), "\n"+name)
		called.Watch = all.Watch
		called.Watch.Argv, called.Watch.Scripts = argv, append(all.Watch.Scripts, script.FunctionVariable(name)+"="+body)
	}
	return called
}
