package process

import (
	"bytes"
	"io"
)

// longestLine is how much of an unfinished line is held back.
const longestLine = 1 << 20

// Lines passes text on with whole lines in each write, so that the lines of
// different processes never tear. Write errors are ignored: it is for stderr, which
// is never a failure.
type Lines struct {
	To   io.Writer
	held []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole == 0 { // a carriage return finishes the line of a progress meter
		whole = bytes.LastIndexByte(p, '\r') + 1
	}
	if len(l.held)+len(p)-whole >= longestLine {
		whole = len(p)
	}
	if whole > 0 {
		l.held = append(l.held, p[:whole]...)
		l.Flush()
	}
	l.held = append(l.held, p[whole:]...)
	return len(p), nil
}

// Flush passes on what there is of the last line.
func (l *Lines) Flush() {
	if len(l.held) > 0 {
		_, _ = l.To.Write(l.held)
		l.held = l.held[:0]
	}
}
