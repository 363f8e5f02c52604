package cmd

import (
	"os"

	"github.com/mattn/go-isatty"
	"golang.org/x/sys/unix"
)

// surroundings are what a run knows of who is watching it.
type surroundings struct {
	canDraw      bool // stderr is a terminal that a person looks at
	resultsShown bool // results go to a terminal
	typing       bool // records come from a terminal
}

func surroundingsOf(c config) surroundings {
	return surroundings{
		canDraw:      isatty.IsTerminal(stderrFD) && os.Getenv("TERM") != "dumb" && os.Getenv("CI") == "",
		resultsShown: c.Output == "" && isatty.IsTerminal(stdoutFD),
		typing:       c.readsStdin() && isatty.IsTerminal(stdinFD),
	}
}

func (s surroundings) progressStyle(c config) progressStyle {
	roomForBar := s.canDraw && !s.typing
	switch {
	case roomForBar && (c.progress || !c.quiet):
		return asBar
	case c.progress:
		return asLines
	}
	return unseen
}

// sharesStderr reports whether stdout and stderr are one terminal, pipe or file.
func sharesStderr() bool {
	stdout, _ := os.Stdout.Stat() // a closed one is the same as no other
	stderr, _ := os.Stderr.Stat()
	return os.SameFile(stdout, stderr)
}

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
