// Package argfile finds the words of a command line that may name files: to see
// that none is written over, and to notice when one has changed.
package argfile

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/script"
)

// scriptExtensions are those of files that an interpreter is given to run.
var scriptExtensions = []string{".awk", ".bash", ".jar", ".jl", ".jq", ".js", ".lua", ".mjs", ".mlr", ".php", ".pl", ".py", ".r", ".rb", ".sed", ".sh", ".ts"}

// IsScript reports whether path is named as a script is.
func IsScript(path string) bool {
	return slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path)))
}

// A Word may be the path of a file.
type Word struct {
	Path string // for a program, as it is found in PATH
	Text bool   // its program is known to take it for something else, such as a pattern

	rules bool // its program is known to read patterns or program text from it
}

// Of returns the words of a command, or of each command in a shell script that it
// runs. What only the running shell can supply is left out.
func Of(argv []string, shell bool) (words []Word) {
	if shell {
		return ofScript(strings.Join(argv, " "))
	}
	inner := len(argv) - len(script.Unwrap(argv))
	printsOrTests := slices.Contains([]string{"echo", "printf", "test", "["}, script.Program(argv))
	for i, arg := range argv {
		if i == 0 || i == inner {
			path, _ := exec.LookPath(arg) // a builtin has none, nor has a placeholder
			words = append(words, Word{Path: cmp.Or(path, arg), Text: path == ""})
			continue
		}
		text := printsOrTests || known.RoleOf(argv, i) == known.Text
		rules := known.RoleOf(argv, i) == known.TextFile
		words = append(words, Word{Path: arg, Text: text, rules: rules})
		if at := strings.IndexAny(arg, "=@"); at >= 0 { // as in --model=FILE, if=FILE and @FILE
			words = append(words, Word{Path: arg[at+1:], Text: text, rules: rules})
		} else if len(arg) > 2 && arg[0] == '-' { // as in -fFILE
			file := known.AttachedFile(argv, i)
			words = append(words, Word{Path: cmp.Or(file, arg[2:]), Text: text || file == "", rules: rules})
		}
	}
	if call, ok := script.Find(argv); ok && call.Script < len(argv) {
		words = append(words, ofScript(argv[call.Script])...)
	}
	return words
}

func ofScript(text string) (words []Word) {
	file, err := script.Parse(text)
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			words = append(words, Of(script.Words(node.Args), false)...)
		case *syntax.Assign:
			if node.Value != nil {
				words = append(words, Word{Path: script.Words([]*syntax.Word{node.Value})[0], Text: true})
			}
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				words = append(words, Word{Path: script.Words([]*syntax.Word{node.Word})[0]})
			}
		}
	}
	return words
}

// Programs returns the files among words that hold the command's own code.
func Programs(words []Word) (paths []string) {
	for _, w := range words {
		info, err := os.Stat(w.Path)
		if err != nil || !info.Mode().IsRegular() || slices.Contains(paths, w.Path) {
			continue
		}
		if info.Mode()&0o111 != 0 || IsScript(w.Path) {
			paths = append(paths, w.Path)
		}
	}
	return paths
}
