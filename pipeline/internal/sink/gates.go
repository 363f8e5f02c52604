package sink

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// A detachable is the caller's writer, on which no write begins once the run is over.
type detachable struct {
	to       io.Writer
	detached *atomic.Bool
}

func (d detachable) Write(p []byte) (int, error) {
	if d.detached.Load() {
		return 0, failure.ErrOver
	}
	return d.to.Write(p)
}

// A plainOnly stands before a compressor, and refuses results that start as its own
// output would. No reader of the file would expect to decompress it twice.
type plainOnly struct {
	to    io.Writer
	kind  compression.Kind
	start []byte
	past  bool // the start of the file has been judged
}

func (w *plainOnly) Write(p []byte) (int, error) {
	if !w.past {
		w.start = append(w.start, p[:min(len(p), compression.SignatureSize-len(w.start))]...)
		if w.kind.Starts(w.start) {
			return 0, fmt.Errorf("the results are %v data already, and its name would have them compressed twice (let the command print them uncompressed, or write them to stdout or to another name)", w.kind)
		}
		w.past = len(w.start) == compression.SignatureSize
	}
	return w.to.Write(p)
}
