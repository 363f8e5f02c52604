package cmd

import (
	"os"

	"github.com/mattn/go-isatty"
	"golang.org/x/sys/unix"
)

func isTerminal(fd int) bool { return isatty.IsTerminal(uintptr(fd)) }

// columns returns the width of the terminal fd, or 80 if it does not say.
func columns(fd int) int {
	if size, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err == nil && size.Col > 0 {
		return int(size.Col)
	}
	return 80
}

// inBackground reports whether another job has the terminal fd.
func inBackground(fd int) bool {
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

// lacksJobControl reports whether gomap has a terminal but no shell that could
// continue it after Ctrl-Z, as under ssh -t. The kernel would not stop an
// ordinary program there either.
func lacksJobControl() bool {
	if session, err := unix.Getsid(0); err != nil || session != unix.Getpgrp() {
		return false
	}
	tty, err := os.Open("/dev/tty")
	return err == nil && tty.Close() == nil
}
