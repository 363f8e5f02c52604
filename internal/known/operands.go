package known

import (
	"os/exec"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// IgnoresStdin reports whether argv runs a program that is never a filter.
func IgnoresStdin(argv []string) bool { return shell.IgnoresInput(script.Program(argv)) }

// Operator returns the first word of argv that seems meant for a shell, as the >
// in `cat {} > out` does, or "". Those that are the program's own do not count:
// grep '>', cut -d '|', find -exec ';'.
func Operator(argv []string) string {
	inner := script.Unwrap(argv)
	if scan.Has("find test [ expr", script.Program(inner)) {
		return ""
	}
	for i := 1; i < len(inner)-1; i++ {
		switch word := inner[i]; {
		case RoleOf(inner, i) == Text, script.IsCode(inner, i), strings.HasPrefix(inner[i-1], "-"):
		case scan.Has("| && || ; < > >> 2>", word):
			return word
		case strings.HasSuffix(word, ";") && !strings.Contains(word, " "):
			if _, err := exec.LookPath(inner[i+1]); err == nil {
				return word
			}
		}
	}
	return ""
}
