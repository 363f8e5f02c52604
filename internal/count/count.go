// Package count merges what several batches have counted.
package count

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
)

// bufferSize is how many bytes gather before a write. It is that of a pipe.
const bufferSize = 64 << 10

// A lineWriter hands each line that is written to it, with its newline, to a function.
type lineWriter struct {
	out     *bufio.Writer
	each    func(line []byte)
	end     func()
	partial []byte
}

func newLineWriter(out io.Writer) *lineWriter {
	return &lineWriter{out: bufio.NewWriterSize(out, bufferSize), end: func() {}}
}

func (w *lineWriter) Write(p []byte) (int, error) {
	rest := p
	for {
		n := bytes.IndexByte(rest, '\n') + 1
		if n == 0 {
			break
		}
		line := rest[:n]
		if rest = rest[n:]; len(w.partial) > 0 {
			line, w.partial = append(w.partial, line...), w.partial[:0]
		}
		w.each(line)
	}
	w.partial = append(w.partial, rest...)
	_, err := w.out.Write(nil)
	return len(p), err
}

// Close ends a last line that lacks its newline, as sort does. It leaves out open.
func (w *lineWriter) Close() error {
	if len(w.partial) > 0 {
		w.each(append(w.partial, '\n'))
	}
	w.end()
	return w.out.Flush()
}

// number parses the count that line starts with, and returns it with its width, which
// includes any spaces before it.
func number(line []byte) (n int64, width int) {
	width = len(line) - len(bytes.TrimLeft(line, " "))
	for ; '0' <= line[width] && line[width] <= '9'; width++ {
		n = 10*n + int64(line[width]-'0')
	}
	return n, width
}

// put writes p. An error shows in the next Write or Close.
func (w *lineWriter) put(p []byte) { _, _ = w.out.Write(p) }

// putNumber writes n, after as many spaces as fill the width, and then rest.
func (w *lineWriter) putNumber(n int64, width int, rest string) {
	var room [20]byte
	digits, b := strconv.AppendInt(room[:0], n, 10), w.out.AvailableBuffer()
	for range width - len(digits) {
		b = append(b, ' ')
	}
	w.put(append(append(b, digits...), rest...))
}

// Sum returns a writer that adds up lines which each hold a count, as those of wc -l do.
// Closing it prints the total, padded as they were, unless there was no line.
func Sum(out io.Writer) io.WriteCloser {
	var total int64
	width := -1
	w := newLineWriter(out)
	w.each = func(line []byte) {
		n, itsWidth := number(line)
		total, width = total+n, max(width, itsWidth)
	}
	w.end = func() {
		if width >= 0 {
			w.putNumber(total, width, "\n")
		}
	}
	return w
}
