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

// reserved is the exit status that stands for "a grep matched nothing" where 1
// could also be another part's failure. It lies above 128 plus any signal.
const reserved = 211

var hasBash = sync.OnceValue(func() bool {
	_, err := exec.LookPath("bash")
	return err == nil
})

// Argv returns the command line that runs text as a filter. The script is its
// last element, so further arguments become $0, $1 and so on.
//
// A pipeline has the status of its last part that really failed, and otherwise
// the status it would have without pipefail. When the script ends with a grep
// that matched nothing it exits with [NoMatch](text), which the caller must
// report as 1.
//
// Text that does not parse, or that reads PIPESTATUS itself, runs unchanged
// under pipefail. Where there is no bash, text runs unchanged under sh.
func Argv(text string) []string { return argv(text, true) }

// PlainArgv is like [Argv], but a final grep that matches nothing exits 1.
// It is for callers that do not merge the statuses of several batches.
func PlainArgv(text string) []string { return argv(text, false) }

func argv(text string, reserve bool) []string {
	if !hasBash() {
		return []string{"sh", "-c", text}
	}
	text, _ = guard(text, reserve)
	return []string{"bash", "-o", "pipefail", "-c", text}
}

// NoMatch returns the status by which [Argv](text) says that its final grep
// matched nothing and nothing else failed, or 0 if it never says so.
func NoMatch(text string) int {
	if _, reserves := guard(text, true); reserves && hasBash() {
		return reserved
	}
	file, err := Parse(text)
	if err == nil && EndsWithGrep(file.Stmts) && (!hasBash() || isOneCommand(file)) {
		return 1
	}
	return 0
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
	return ok
}
