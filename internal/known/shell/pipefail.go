package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// Pipefail says whose status a pipeline has.
type Pipefail int

// What it may be.
const (
	PipefailOff     Pipefail = iota // that of its last part
	PipefailOn                      // that of the last part that fails, or matches nothing
	PipefailGuarded                 // that of the last part that really fails; see [script.Argv]
	PipefailUnsure                  // the script changes that on the way
)

func (p Pipefail) failsWithAnyPart() bool { return p == PipefailOn || p == PipefailGuarded }

func (p Pipefail) failsOnNoMatch() bool { return p == PipefailOn || p == PipefailUnsure }

// SetsPipefail reports whether the arguments of a shell, or of its set, turn that option on.
func SetsPipefail(argv []string) bool {
	i := slices.Index(argv, "pipefail")
	return i > 0 && strings.HasPrefix(argv[i-1], "-") && strings.HasSuffix(argv[i-1], "o")
}

// in returns what holds for the pipelines of a script that starts with p.
func (p Pipefail) in(file *syntax.File) Pipefail {
	settingUp := true
	for _, stmt := range file.Stmts {
		settingUp = settingUp && isSetUp(stmt)
		for node := range syntax.Preorder(stmt) {
			call, ok := node.(*syntax.CallExpr)
			if !ok {
				continue
			}
			switch argv := script.Words(call.Args); {
			case !slices.Contains(argv, "pipefail"), script.DialectOf(script.Program(argv)) != 0, SetsPipefail(argv) && p.failsWithAnyPart():
			case SetsPipefail(argv) && settingUp && call == stmt.Cmd:
				p = PipefailOn
			default:
				return PipefailUnsure
			}
		}
	}
	return p
}
