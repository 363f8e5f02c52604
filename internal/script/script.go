// Package script knows how gomap runs shell text, and how to find a shell
// script inside another command line.
//
// A pipeline fails when any part of it does. Bash's pipefail alone is too
// strict for that rule: it also fails a grep that matches nothing, which is
// routine in one batch of many, and a writer whose reader left early. So the
// text gets a few insertions that judge each pipeline part by part.
package script

import (
	"os/exec"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// HasBash reports whether [Argv] can use bash.
var HasBash = sync.OnceValue(func() bool {
	_, err := exec.LookPath("bash")
	return err == nil
})

// Argv returns the command line that runs text as a filter, and how to take its exit
// status. The script is its last element, so further arguments become $0, $1 and so on.
//
// A pipeline has the status of its last part that really failed, and otherwise the
// status it would have without pipefail. The remarks that are heeded are no failure in
// the pipeline that ends the script.
//
// Text that does not parse, or that reads PIPESTATUS itself, runs unchanged
// under pipefail. Where there is no bash, text runs unchanged under sh.
func Argv(text string, heed Remark) ([]string, Statuses) {
	if HasBash() {
		text, statuses := guard(text, guarder{heed: heed, lasting: BadLast | Dropped})
		return []string{"bash", "-o", "pipefail", "-c", text}, statuses
	}
	var statuses Statuses
	if file, err := Parse(text); err == nil {
		statuses = Plainly(FinalRemark(file.Stmts) & heed)
	}
	return []string{"sh", "-c", text}, statuses
}

// PlainArgv is [Argv] for callers that do not fold the statuses of several batches.
func PlainArgv(text string) []string {
	argv, _ := Argv(text, 0)
	return argv
}

// UnderPipefail is like [Argv] for a bash script that sets pipefail itself, and so asks to
// be told of any grep that matched nothing. It returns the script to run.
func UnderPipefail(text string, heed Remark) (string, Statuses) {
	return guard(text, guarder{heed: heed, lasting: AllRemarks})
}

// Guarded reports whether [Argv] excuses the greps in the pipelines of text.
func Guarded(text string) bool { return !strings.Contains(text, "PIPESTATUS") }

// Parse parses text as bash, which also covers what POSIX shells accept.
func Parse(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text), "")
}

func isOneCommand(file *syntax.File) bool {
	if len(file.Stmts) != 1 {
		return false
	}
	_, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(file.Stmts[0].Redirs) == 0
}
