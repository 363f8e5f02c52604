package driver

import (
	"context"
	"os"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

const (
	// shortRun is spared the thread that watches its reader.
	shortRun = 20 * time.Millisecond
	// readerGrace is how long a run may go on after the reader of its output has left.
	readerGrace = time.Second
)

// watchReader is the goroutine that ends the run when the reader of out leaves.
// Otherwise only the next write would tell. A reader such as head may leave just
// after the last byte, which the plain command would not notice, so a run that
// ends soon and has no more to write keeps its status.
func watchReader(d *Driver, out *os.File) {
	if wait.Within(d.ended, shortRun) {
		return
	}
	ended, end, err := fdio.Pipe()
	if err != nil {
		return
	}
	defer ended.Close()
	context.AfterFunc(d.ctx, end.Close)
	if hungUp := fdio.Wait(fdio.Forever, fdio.Of(out).HangUp(), ended.HangUp()); !hungUp.Has(1) && !wait.Within(d.ended, readerGrace) {
		d.Stop(failure.ErrReaderLeft)
	}
}
