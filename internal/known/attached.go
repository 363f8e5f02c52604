package known

import (
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/shell"
	"github.com/gomap/gomap/internal/script"
)

// AttachedFile returns the end of argv[i], a short option such as -fFILE, if that may
// name a file to read. For a program that it does not know, any value may.
func AttachedFile(argv []string, i int) string {
	inner := script.Unwrap(argv)
	name := script.Program(inner)
	if i -= len(argv) - len(inner); i < 1 || len(inner[i]) < 3 || strings.HasPrefix(inner[i], "--") || shell.IgnoresInput(name) {
		return ""
	}
	p := lookup(name)
	if p == nil {
		return inner[i][2:]
	}
	for _, text := range p.parse(inner[1:]).texts {
		if text.index == i-1 && scan.Has(p.textFile, text.option) {
			return text.value
		}
	}
	return ""
}
