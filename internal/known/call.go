package known

import (
	"os"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

// A call is one use of a program in the table.
type call struct {
	reader
	arguments
	name string
	args []string
}

const (
	readsFile  = "reads a file besides its input"
	unreadable = "has a program that gomap cannot read"
)

// traits applies what holds for every row, and then the row's own judge.
func (p *program) traits(c call) stage.Traits {
	if p.judge == nil {
		return stage.Because(stage.NeedsAll)
	}
	c.arguments = p.parse(c.args)
	if option := c.other(p.harmless + " " + p.zero); option != "" && p.harmless != anyOption {
		t := stage.Because(option + " " + stage.NeedsAll)
		t.StopsEarly = script.Greps([]string{c.name})
		return t
	}
	t, lineEnd := p.judge(c), byte('\n')
	if t.Light, t.Examines = p.light, p.examines; c.has(p.zero) {
		lineEnd = 0
	}
	switch setting := c.setting(p.settings); {
	case t.Kind == stage.Whole && t.Merge == 0, t.Kind == stage.Unknown && len(c.texts) == 0:
		return t
	case !p.ownFiles && c.readsFile():
		return stage.Because(readsFile)
	case setting != "":
		return stage.Because("takes more options from $" + setting)
	case !p.bytewise && lineEnd != c.end:
		return stage.Because("ends its lines otherwise than the records end")
	case c.end != '\n' && !t.IsPlain():
		return stage.Because(stage.NeedsAll)
	case t.Kind == stage.PerRecord && slices.ContainsFunc(c.args, script.IsComputed):
		t.Kind, t.Why = stage.Unknown, "has an argument that only the running script knows"
	}
	return t
}

// other returns the first option that is not in list, or "".
func (c call) other(list string) string {
	for _, o := range c.options {
		if !scan.Has(list, o.option) {
			return o.option
		}
	}
	return ""
}

// setting returns the first of the variables that is set, or that the command may set.
func (r reader) setting(variables string) string {
	for name := range strings.FieldsSeq(variables) {
		if os.Getenv(name) != "" || r.sets(name) {
			return name
		}
	}
	return ""
}

func (r reader) sets(variable string) bool { return strings.Contains(r.typed, variable+"=") }

// code returns the program text of c. The listed options name a file that holds some.
func (c call) code(fileOptions string) (code string, ok bool) {
	parts := make([]string, len(c.texts))
	for i, text := range c.texts {
		if parts[i] = text.value; scan.Has(fileOptions, text.option) {
			if parts[i], ok = c.file(text.value); !ok {
				return "", false
			}
		}
	}
	return strings.Join(parts, "\n"), true
}

// maxProgram is the size in bytes of the largest program file that is read.
const maxProgram = 256 << 10

// file returns the text of a small regular file. It opens nothing else, since reading a
// pipe would take the program from the command.
func (r reader) file(path string) (text string, ok bool) {
	if size, ok := r.size(path); !ok || size > maxProgram {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

// size returns the size of the file that path names for the command, if that is a regular one.
func (r reader) size(path string) (size int64, ok bool) {
	info, err := os.Stat(path)
	if err != nil || r.moved && !strings.HasPrefix(path, "/") || scan.IsStandardStream(path) {
		return 0, false
	}
	return info.Size(), info.Mode().IsRegular()
}
