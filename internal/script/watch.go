package script

import (
	"fmt"
	"strings"
)

// The status of a pipeline says too little to be folded over batches. It hides the failure
// of any part but the last, and jq's 0 does not tell a good last record from none. So
// parts are watched: they signal the shell, which packs what they said into its status.
// That works in any POSIX shell, and leaves the streams alone.

// watch returns a part of a pipeline that runs command and succeeds. For the given status it does
// as told. It signals halted for any other failure, and passes on a signal that killed command.
func watch(command string, status int, action string) string {
	return fmt.Sprintf(`( trap 'case $? in 0|141) ;; %d) %s;; 129|1[3-8]?) kill -$(($? - 128)) $$;; *) kill -s USR1 $$;; esac; exit 0' EXIT; %s; exit )`, status, action, command)
}

// Watch returns a part whose status its pipeline would hide, changed so that [Statuses.Hides]
// tells of its failure. The remark that it may make is none.
func Watch(part string, may Remark) string { return watch(part, may.status(), "") }

// Tap returns a part to put before one that may remark BadLast. It passes the records on,
// and tells if there are none.
func Tap(json bool) string {
	pattern := ""
	if json { // white space is no record
		pattern = "[^ \t\r]"
	}
	return watch("LC_ALL=C command grep -a '"+pattern+"'", 1, "kill -s USR2 $$")
}

// NULTap returns a part to put before a grep. It passes its input on, and fails if that has a NUL.
func NULTap() string {
	const count = `exec 3>&1; nuls=$(command tee /dev/fd/3 | LC_ALL=C command tr -dc '\0' | command wc -c)`
	return Watch(count+`; [ $nuls = 0 ] || ! echo 'gomap: grep alone would stop at a NUL that an earlier stage has made; grep -a reads it as text' >&2`, 0)
}

// Watching returns a script that ends in a pipeline with parts from [Watch] or a tap, made
// to hear them, and how to take its status. s is how to take that of text.
func Watching(text string, s Statuses) (string, Statuses) {
	var b strings.Builder
	fmt.Fprintf(&b, `gomap_heard=0; trap 'gomap_heard=$((gomap_heard | %d))' USR1; trap 'gomap_heard=$((gomap_heard | %d))' USR2; `, halted, idle)
	// A status from 216 to 239 would pass for one that is packed here.
	b.WriteString(`trap 'case $gomap_heard:$? in *:21[6-9]|*:2[23]?) exit 1;; 0:*) ;; `)
	for _, status := range append(s.Accepted(), 0) {
		fmt.Fprintf(&b, `*:%d) exit $((%d + gomap_heard));; `, status, packed+s.read(status))
	}
	s.watched = true
	return b.String() + `esac' EXIT; ` + text, s
}
