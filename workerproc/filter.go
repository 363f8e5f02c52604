package workerproc

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
)

// filter runs one command for each batch, with the batch as its stdin.
type filter struct {
	program  Program
	argv     []string
	env      []string
	pipeSize int
}

func newFilter(spec Spec) (runner, error) {
	program, err := Find(spec.Command[0])
	if err != nil {
		return nil, err
	}
	machine.ExpectBlocking(3) // feeding, collecting and guarding
	return &filter{program, spec.Command, os.Environ(), spec.PipeSize}, nil
}

func (f *filter) run(begin Begin, in *input, out *results) error {
	stdin, feed, err := fdio.Pipe()
	if err != nil {
		return errors.Join(out.end(failed(err)), in.discard())
	}
	// Keeping the read end lets us count what the command left unread.
	defer stdin.Close()
	began := time.Now()
	c, err := startCommand(f.program, f.argv, overlay(f.env, begin.Env), stdin, fdio.FD(syscall.Stderr))
	if err != nil {
		feed.Close()
		return errors.Join(out.end(failed(err)), in.discard())
	}
	_ = syscall.SetNonblock(int(feed), true) // our end only; it cannot fail on a new pipe
	fd := &feeder{
		in: in, out: out, stdin: stdin, feed: feed, watch: begin.Watch,
		w:     fdio.NewWriter(feed, feed.Grow(f.pipeSize)),
		fault: make(chan error, 1), exited: make(chan struct{}),
	}
	fed := make(chan error, 1)
	go func() { fed <- fd.run() }()

	outcome, err := c.collect(out, f.pipeSize)
	if err != nil {
		return err
	}
	outcome.Consumed = fd.w.Stop() - int64(stdin.Pending())
	outcome.Took = time.Since(began)
	close(fd.exited)
	status := Status{Outcome: outcome}
	select {
	case fault := <-fd.fault:
		status = failed(fault)
	default:
	}
	return errors.Join(out.end(status), <-fed)
}

// A feeder moves a batch from the link to a command's stdin.
type feeder struct {
	in          *input
	out         *results
	stdin, feed fdio.FD // the two ends of the command's stdin
	w           *fdio.Writer
	watch       bool       // report what the command has read
	reported    int64      // how much, last time
	fault       chan error // why the command did not get its whole batch
	exited      chan struct{}
}

// run returns once the batch has ended. An error is one of the link.
func (f *feeder) run() error {
	for {
		f.report(f.in.fd.Readable)
		kind, size, err := f.in.next()
		if err != nil {
			f.feed.Close()
			if !errors.Is(err, io.EOF) {
				endTree(syscall.SIGTERM) // or the command would take half a batch for a whole
			}
			f.report(f.awaitExit)
			return nil
		}
		if err := f.in.copyPart(f.w, kind, size); err != nil {
			if !errors.Is(err, fdio.ErrStopped) {
				f.fault <- err
			}
			f.feed.Close()
			return f.in.discard()
		}
	}
}

// report tells the coordinator as the command reads, until it has read all, it
// has exited, or interrupted returns true. No event says that a pipe has been
// read, so it looks, less and less often.
func (f *feeder) report(interrupted func(nap time.Duration) bool) {
	for start := time.Now(); f.watch; {
		written, stopped := f.w.Written()
		if stopped {
			return
		}
		consumed := written - int64(f.stdin.Pending())
		if consumed > f.reported {
			f.reported = consumed
			f.out.consumed(consumed)
		}
		nap := min(max(time.Since(start)/8, 50*time.Microsecond), 10*time.Millisecond)
		if consumed == written || interrupted(nap) {
			return
		}
	}
}

func (f *feeder) awaitExit(timeout time.Duration) bool {
	select {
	case <-f.exited:
		return true
	case <-time.After(timeout):
		return false
	}
}
