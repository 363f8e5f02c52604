package cmd

import (
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	stdinFD = iota
	stdoutFD
	stderrFD
)

// eraseLine returns the cursor to the start of a blank line.
const eraseLine = "\r\x1b[K"

// A console is stderr, shared by the commands, gomap's messages and the progress
// bar, none of which tears another. It is safe for concurrent use. What cannot
// be written is dropped: a broken stderr must not break a run.
type console struct {
	out io.Writer

	mu        sync.Mutex
	bar       string // what is on the terminal's last line, if anything
	midLine   bool   // the last write did not end its line
	midResult bool   // and it was a result, so the bar stays away until that line ends
}

// Write passes on the commands' stderr, above the bar. It never fails.
func (c *console) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.midLine, c.midResult = p[len(p)-1] != '\n', false
	if c.bar == "" {
		_, _ = c.out.Write(p)
	} else {
		c.put(eraseLine + string(p) + c.endLine() + c.bar)
	}
	return len(p), nil
}

// results returns a writer to a terminal that stdout shares with the console.
func (c *console) results(stdout io.Writer) io.Writer { return resultWriter{c, stdout} }

type resultWriter struct {
	*console
	stdout io.Writer
}

// Write puts p above the bar. It adds no byte to a result, as it would to stderr.
func (w resultWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bar != "" {
		w.put(eraseLine)
	}
	n, err := w.stdout.Write(p)
	w.midResult = p[len(p)-1] != '\n'
	if w.midLine = w.midResult; w.midResult {
		w.bar = ""
	}
	w.put(w.bar)
	return n, err
}

// say prints gomap's own messages, each on one line whatever it quotes.
func (c *console) say(messages ...string) {
	var b strings.Builder
	for _, m := range messages {
		b.WriteString("gomap: " + printable(m) + "\n")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	start := c.endLine()
	if c.bar != "" {
		start = eraseLine
	}
	c.put(start + b.String() + c.bar)
}

// setBar replaces the bar, which must fit on one line. "" removes it.
func (c *console) setBar(bar string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if bar != c.bar && !c.midResult {
		c.bar = bar
		c.put(c.endLine() + eraseLine + bar)
	}
}

// endLine returns what must be written to get to the start of a line.
func (c *console) endLine() string {
	if !c.midLine {
		return ""
	}
	c.midLine, c.midResult = false, false
	return "\n"
}

func (c *console) put(text string) {
	if text != "" {
		_, _ = io.WriteString(c.out, text)
	}
}

// printable escapes whatever in s could move a cursor or reorder a line.
func printable(s string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		char := s[:size]
		if !unicode.IsGraphic(r) || r == utf8.RuneError && size == 1 {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		b.WriteString(char)
		s = s[size:]
	}
	return b.String()
}
