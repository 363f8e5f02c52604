// Package startup marks the point of a program that a worker never passes: the
// call of pipeline.Serve. What a worker must find again by name has to be
// declared before it.
package startup

import "sync/atomic"

var over atomic.Bool

// End marks that point.
func End() { over.Store(true) }

// Over reports whether this process has reached it.
func Over() bool { return over.Load() }
