package script

import (
	"fmt"

	"mvdan.cc/sh/v3/syntax"
)

// The status of a script says too little to be folded over batches. It may hide the failure
// of a command that has left the rest of its input, it does not tell a loop that failed on
// its last record from one that gave up, and jq's 0 does not tell a good last record from
// none. So the commands that read the input are watched: text around them writes notes, of
// which [Statuses.Judge] makes sense. It is one line that any POSIX shell takes, and keeps
// the streams and the statuses as they are.

const toNotes = `>>"$` + NotesVariable + `"`

// watchVariable holds the status of what is watched, and so marks the text after it.
const watchVariable = "gomap_status"

// noting returns a command that writes a note of the last status, and has that status too.
func noting(word, details string) string {
	return fmt.Sprintf("(%[1]s=$?; command echo %s%s $%[1]s %[4]s %s; exit $%[1]s)", watchVariable, noteMark, word, details, toNotes)
}

// isNoting reports whether stmt is from noting.
func isNoting(stmt *syntax.Stmt) bool {
	subshell, ok := stmt.Cmd.(*syntax.Subshell)
	if !ok || len(subshell.Stmts) == 0 {
		return false
	}
	call, ok := subshell.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Assigns) == 1 && call.Assigns[0].Name.Value == watchVariable
}

// WatchCommand returns the text to put around a command, which may make the given remark.
func WatchCommand(may Remark) (before, after string) {
	return "{ ", " || " + noting(noteFailed, fmt.Sprint(int(may))) + "; }"
}

// WatchExec is [WatchCommand] for one that would take the place of its shell.
func WatchExec(may Remark) (before, after string) {
	return "{ trap - EXIT; ( ", " ) || " + noting(noteFailed, fmt.Sprint(int(may))) + " && :; exit; }"
}

// HearStderr follows a command whose stderr is of no use to the user, so that a
// [NoteTaker] gets it.
const HearStderr = " 2" + toNotes

// WatchLoop returns the text to put around a loop over the records, and before its condition.
func WatchLoop() (before, turn, after string) {
	return "{ command echo " + noteMark + noteBegan + " " + toNotes + "; gomap_failed=0 gomap_reads=0; ",
		"gomap_failed=$((gomap_failed | $?)) gomap_reads=$((gomap_reads + 1)); ",
		"; " + noting(noteEnded, "$gomap_failed $gomap_reads") + " && :; }" // which set -e ignores
}

// Hide returns a part of a pipeline that succeeds, whatever becomes of the given one.
func Hide(part string) string { return "( trap 'exit 0' EXIT; ( " + part + " ); exit )" }

// tap returns a part of a pipeline that succeeds, and tells only by a note how command ended.
func tap(command string, may Remark) string {
	before, after := WatchCommand(may)
	return "{ " + before + command + after + " || :; }"
}

// Tap returns a part to put before one that may remark BadLast. It passes the records on,
// and tells if there are none.
func Tap(json bool) string {
	pattern := ""
	if json { // white space is no record
		pattern = "[^ \t\r]"
	}
	return tap("LC_ALL=C command grep -a '"+pattern+"'", idle)
}

// NULTap returns a part to put before a grep. It passes its input on, and fails if that has a NUL.
func NULTap() string {
	const count = `exec 3>&1; nuls=$(command tee /dev/fd/3 | LC_ALL=C command tr -dc '\0' | command wc -c)`
	return tap("( "+count+`; [ $nuls = 0 ] || ! echo 'gomap: grep alone would stop at a NUL that an earlier stage has made; grep -a reads it as text' >&2 )`, 0)
}
