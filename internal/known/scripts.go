package known

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/script"
)

const (
	maxDepth   = 6   // #! lines and script files that are followed into one another
	maxShebang = 256 // bytes of a #! line, as in Linux
)

// isUsers reports whether a program is named by a path that is not the system's.
func isUsers(path string) bool {
	return strings.Contains(path, "/") && !strings.HasPrefix(path, "/usr/") && !strings.HasPrefix(path, "/bin/")
}

// usersInterpreter returns the #! line of a program that is a script of the user's, if it is one.
func usersInterpreter(name string) []string {
	if path, err := exec.LookPath(name); err == nil && isUsers(path) {
		return shebang(path)
	}
	return nil
}

// shell reads `SHELL -c TEXT` or `SHELL FILE`.
func (r reader) shell(argv []string) (c Command, ok bool) {
	dialect := script.DialectOf(argv[0])
	i, isText := script.FirstOperand(argv[1:], dialect)
	if i++; dialect == 0 || dialect == script.Foreign || i >= len(argv) {
		return c, false
	}
	text, call := argv[i], &shellCall{before: argv[:i], after: argv[i+1:]}
	if !isText {
		if text, ok = r.file(argv[i]); !ok || r.depth >= maxDepth {
			return c, false
		}
		r.depth, r.folder = r.depth+1, filepath.Dir(argv[i])
		endsOptions := func(arg string) bool { return arg == "-" || arg == "--" }
		call = &shellCall{before: append(slices.DeleteFunc(slices.Clone(call.before), endsOptions), "-c"), after: argv[i:], isFile: true}
	}
	sh := shell.Shell{Args: call.after[min(1, len(call.after)):], Guards: dialect == script.Bash && script.Guarded(text)}
	if sh.Traces = shell.SetsTrace(call.before); shell.SetsPipefail(call.before) {
		sh.Pipefail = shell.PipefailOn
	}
	s, sourced := r.script(text, sh)
	c = Command{Stages: s.Stages, shell: call, prelude: s.Prelude, pipefail: s.Pipefail != shell.PipefailOff, opaque: !s.IsPipeline}
	last := &c.Stages[len(c.Stages)-1]
	if isList := last.Argv == nil; isList && last.Remark&^script.BadLast != 0 && (last.Kind == stage.Unknown || last.Kind == stage.PerRecord && c.pipefail) {
		last.Traits = stage.Because("the script's exit status may be a failure, or only be about one batch")
	}
	if c.opaque {
		c = c.inOnePiece()
	}
	if call.isFile && (!script.FitsVariable(text) || script.AsksHowItRuns(sourced)) {
		c = c.asGiven()
	}
	return c, true
}

// scriptFile reads a program whose #! line names a shell, or a program in the table.
func (r reader) scriptFile(argv []string) (c Command, ok bool) {
	path, err := exec.LookPath(argv[0])
	if _, isFile := r.size(path); err != nil || !isFile || r.sets("PATH") && path != argv[0] || r.depth >= maxDepth {
		return c, false
	}
	interpreter := shebang(path)
	isShell := script.DialectOf(script.Program(interpreter)) != 0
	if !isShell && lookup(script.Program(interpreter)) == nil {
		return c, false
	}
	r.installed = r.installed || !isUsers(argv[0])
	r.depth++
	c = r.command(slices.Concat(interpreter, []string{path}, argv[1:]))
	if !isShell {
		return c, c.Stages[0].Kind != stage.Unknown
	}
	// An installed script of several steps mostly sets up some other program, and starts it.
	return c, !r.installed || !c.opaque || c.Stages[0].Kind != stage.Whole
}

// guess returns the file that a path which only the running script can follow is likely to name:
// from the script's own folder, as after "$(dirname "$0")" or a cd, or else from the usual places.
func (r reader) guess(path string) string {
	rest := strings.TrimPrefix(path[strings.LastIndex(path, script.Unknown)+1:], "~")
	for _, folder := range []string{r.folder, ".", os.Getenv("HOME")} {
		if _, isFile := (reader{}).size(folder + "/" + rest); isFile && folder != "" {
			return folder + "/" + rest
		}
	}
	return ""
}

// mayBeUnsplittable reports whether argv, in a script, seems to run another that must be watched
// or run once. A guess is not enough to change its text.
func (r reader) mayBeUnsplittable(argv []string) bool {
	if !r.inScript || r.installed {
		return false
	}
	at := 0
	if dialect := script.DialectOf(argv[0]); dialect != 0 {
		at, _ = script.FirstOperand(argv[1:], dialect)
		at++
	}
	if at >= len(argv) {
		return false
	}
	argv = slices.Clone(argv)
	if argv[at] = r.guess(argv[at]); argv[at] == "" {
		return false
	}
	r.moved = false
	c, ok := r.shell(argv)
	if !ok {
		c, ok = r.scriptFile(argv)
	}
	return ok && c.asGiven().Stages[0].Kind == stage.Whole
}

// shebang returns the command line in the first line of a script, if it is one.
func shebang(path string) []string {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, maxShebang)) // what cannot be read is no script
	line, _, _ := strings.Cut(string(start), "\n")
	line, ok := strings.CutPrefix(line, "#!")
	if !ok || strings.ContainsAny(line, `"'\$`) {
		return nil
	}
	argv := strings.Fields(line)
	if len(argv) > 1 && argv[1] == "-S" { // of env, which splits the line as was done here
		argv = slices.Delete(argv, 1, 2)
	}
	return argv
}
