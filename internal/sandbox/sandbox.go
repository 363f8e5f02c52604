// Package sandbox starts a command that can compute, read files and print, and
// can have no other effect. It needs Linux 5.13 with Landlock, and no privilege.
//
// Landlock keeps the command from changing any file outside one directory. A
// seccomp filter lets the harmless system calls pass, and hands the others to a
// guard in this process, which looks at what neither can: the kind of file that a
// path names, and whose process a signal is for.
//
// It is made for programs that mean no harm, and is no defence against one that
// tries to get out.
package sandbox

import "errors"

// ErrUnavailable means that this system cannot confine a command.
var ErrUnavailable = errors.New("this system has no sandbox")

// Attempts are what a command tried to do, and could not.
type Attempts struct {
	// Hindered is set if it may have behaved otherwise than it would outside.
	Hindered bool
	// Slept is set if it would have taken longer outside, where it could sleep.
	Slept bool
	// Overwrote lists the files that it would have truncated, and those among its
	// arguments that it would have written, replaced or removed. Appending is not listed.
	Overwrote []string
}
