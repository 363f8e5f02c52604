package serve

import (
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A feeder moves a batch from the link to a command's stdin.
type feeder struct {
	*worker
	// Keeping the read end lets us count what the command left unread.
	stdin, feed fdio.FD
	w           *fdio.Writer
	watch       bool          // report what the command has read
	fault       chan error    // what was wrong with the batch, or with feeding it
	stopped     chan struct{} // the command is done

	reporting sync.Mutex // a report after stop would pass for one about the next batch
	reported  int64
}

func newFeeder(w *worker, watch bool) (*feeder, error) {
	stdin, feed, err := fdio.Pipe()
	if err != nil {
		return nil, err
	}
	_ = syscall.SetNonblock(int(feed), true) // our end only; it cannot fail on a new pipe
	return &feeder{
		worker: w, stdin: stdin, feed: feed, watch: watch,
		w:     fdio.NewWriter(feed, feed.Grow(w.spec.InputPipe)),
		fault: make(chan error, 1), stopped: make(chan struct{}),
	}, nil
}

// run returns once the batch has ended. An error is one of the link.
func (f *feeder) run() error {
	for {
		f.report(f.in.Readable)
		part, err := f.in.NextPart()
		if errors.Is(err, protocol.ErrNUL) {
			f.fault <- err
			err = io.EOF
		}
		if err != nil {
			f.feed.Close()
			if !errors.Is(err, io.EOF) {
				endTree(syscall.SIGTERM) // or the command would take half a batch for a whole
			}
			f.report(f.awaitStop)
			return nil
		}
		if err := part.MoveTo(f.w); err != nil {
			if !errors.Is(err, fdio.ErrStopped) {
				f.fault <- err
			}
			f.feed.Close()
			return f.in.Discard()
		}
	}
}

// stop gives the command no more. It returns how much that has read, and any
// fault of the batch.
func (f *feeder) stop() (consumed int64, fault error) {
	f.reporting.Lock()
	defer f.reporting.Unlock()
	consumed = f.w.Stop() - int64(f.stdin.Pending())
	close(f.stopped)
	select {
	case fault = <-f.fault:
	default:
	}
	return consumed, fault
}

// report tells the coordinator as the command reads, until it has read all, it
// is done, or interrupted returns true. No event says that a pipe has been read,
// so it looks, less and less often.
func (f *feeder) report(interrupted func(nap time.Duration) bool) {
	for start := time.Now(); f.watch && f.reportOnce(); {
		if interrupted(min(max(time.Since(start)/8, 50*time.Microsecond), 10*time.Millisecond)) {
			return
		}
	}
}

func (f *feeder) reportOnce() (more bool) {
	f.reporting.Lock()
	defer f.reporting.Unlock()
	written, stopped := f.w.Written()
	if stopped {
		return false
	}
	consumed := written - int64(f.stdin.Pending())
	if consumed > f.reported {
		f.reported = consumed
		f.out.Consumed(consumed)
	}
	return consumed < written
}

func (f *feeder) awaitStop(timeout time.Duration) bool {
	return wait.Within(f.stopped, timeout)
}
