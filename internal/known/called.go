package known

import (
	"os"
	"os/exec"
	"slices"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// scriptsOf returns all the shell text that argv runs, however indirectly.
func scriptsOf(argv []string) (texts []string) {
	for commands := [][]string{argv}; len(commands) > 0; commands = commands[1:] {
		if text := scriptOf(commands[0]); text != "" && !slices.Contains(texts, text) {
			texts, commands = append(texts, text), append(commands, shell.Commands(text)...)
		}
	}
	return texts
}

// scriptOf returns the text that argv itself has a shell run: that after -c, that of a file of
// the user's, or that of an exported function.
func scriptOf(argv []string) (text string) {
	if argv = script.Unwrap(argv); len(argv) == 0 {
		return ""
	}
	if body := os.Getenv(script.FunctionVariable(argv[0])); body != "" {
		return argv[0] + " " + body
	}
	if call, ok := script.Find(argv); ok {
		return scan.Tokens(argv).At(call.Script)
	}
	var path string
	switch dialect := script.DialectOf(argv[0]); {
	case dialect != 0, scan.Has("source .", argv[0]):
		i, _ := script.FirstOperand(argv[1:], dialect)
		path = scan.Tokens(argv).At(i + 1)
	case script.DialectOf(script.Program(usersInterpreter(argv[0]))) != 0:
		path, _ = exec.LookPath(argv[0])
	}
	text, _ = reader{}.file(path)
	return text
}
