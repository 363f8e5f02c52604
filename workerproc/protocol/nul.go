package protocol

import (
	"bytes"
	"errors"
)

// For Spec.NULFault, each byte of a batch is looked at by the end that has it at
// hand: the coordinator for data, which it mentions in the batch's end frame, and
// the worker for ranges.

// ErrNUL ends a batch in place of io.EOF, if its data held a NUL and Spec.NULFault is set.
var ErrNUL = errors.New("the batch held a NUL")

// A nulWriter notes whether it has been given a NUL.
type nulWriter struct{ found bool }

func (w *nulWriter) Write(p []byte) (int, error) {
	w.found = w.found || bytes.IndexByte(p, 0) >= 0
	return len(p), nil
}

// take reports whether a NUL was found, and starts on the next batch. A nil writer has found none.
func (w *nulWriter) take() (found bool) {
	if w != nil {
		found, w.found = w.found, false
	}
	return found
}
