package pipeline

import (
	"context"
	"time"

	"github.com/gomap/gomap/internal/fdio"
)

// lastWords is how long a run may go on after the reader of its output has left.
const lastWords = time.Second

// watchReader is the goroutine that ends the run when the reader of the output
// leaves. Otherwise only the next write would tell. A reader such as head may
// leave just after the last byte, which the plain command would not notice, so a
// run that ends soon and has no more to write keeps its status.
func (e *engine) watchReader(out fdio.FD) {
	if e.endsWithin(breath) { // a short run is spared the thread
		return
	}
	ended, end, err := fdio.Pipe()
	if err != nil {
		return
	}
	defer ended.Close()
	context.AfterFunc(e.ctx, end.Close)
	if out.Watch(ended) && !e.endsWithin(lastWords) {
		e.do(func() {
			if !e.over {
				e.stop(ErrReaderLeft)
			}
		})
	}
}

// endsWithin waits up to d for the run to be over. It needs no lock.
func (e *engine) endsWithin(d time.Duration) bool {
	select {
	case <-e.ended:
		return true
	case <-time.After(d):
		return false
	}
}
