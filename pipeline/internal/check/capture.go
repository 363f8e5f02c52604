package check

import (
	"bytes"
	"errors"
	"hash/maphash"
)

// floodBytes is so much output for a sample that it is taken never to end, and
// stderrBytes is what is kept of the stderr.
const floodBytes, stderrBytes = 256 << 20, 2 << 10

var seed = maphash.MakeSeed()

// A Capture takes what a [Trial] prints, in bounded memory.
type Capture struct {
	Stdout headWriter
	Stderr tailWriter
}

// NewCapture returns a Capture that keeps so many bytes of stdout.
func NewCapture(room int64) *Capture {
	c := &Capture{Stdout: headWriter{room: int(room)}}
	c.Stdout.rest.SetSeed(seed)
	return c
}

// Outcome returns one that has the output.
func (c *Capture) Outcome() Outcome {
	o := Outcome{Stdout: c.Stdout.head, Stderr: c.Stderr}
	if c.Stdout.size > c.Stdout.room {
		o.Rest = c.Stdout.rest.Sum64()
	}
	return o
}

// A headWriter keeps what it has room for, and a digest of the rest.
type headWriter struct {
	head       []byte
	rest       maphash.Hash
	room, size int
}

func (w *headWriter) Write(p []byte) (int, error) {
	if w.size += len(p); w.size > floodBytes {
		return 0, errors.New("the output for a sample does not end")
	}
	n := min(len(p), w.room-len(w.head))
	w.head = append(w.head, p[:n]...)
	_, _ = w.rest.Write(p[n:]) // a hash takes anything
	return len(p), nil
}

// A tailWriter is the last whole lines that fit in stderrBytes.
type tailWriter []byte

func (w *tailWriter) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	if extra := len(*w) - stderrBytes; extra > 0 {
		_, *w, _ = bytes.Cut((*w)[extra-1:], []byte("\n"))
	}
	return len(p), nil
}
