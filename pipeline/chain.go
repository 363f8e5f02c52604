package pipeline

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/gomap/gomap/internal/count"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/patience"
	"github.com/gomap/gomap/pipeline/internal/plan"
)

// countShare divides MaxMemory, to give the table of a plan.Count its part.
const countShare = 4

// A chain is a run for each part of a command. Pipes join them, as a shell's would.
type chain []*link

// A link is one run of a chain.
type link struct {
	*feed
	outlet driver.Outlet

	out           io.Writer
	merge         io.Closer // out, if that is a merge
	before, after *os.File  // its ends of the pipes to its neighbours, if it has any
}

// newChain plans the runs that follow head, which has been planned to write to out.
func newChain(d plan.Division, head *feed, out io.Writer) (ch chain, err error) {
	ch = chain{{feed: head, out: out}}
	if len(d.Tail) == 0 {
		return ch, nil
	}
	c := head.c
	head.setup.Stderr = patience.NewWriter(head.setup.Stderr)
	for _, part := range d.Tail {
		last, next := ch[len(ch)-1], &link{out: out}
		if next.before, last.after, err = fdio.PipeToCommand(); err != nil {
			return ch, err
		}
		ch = append(ch, next)
		tail := &Config{
			Options: Options{Workers: 1, SlotEnv: c.SlotEnv, MaxMemory: c.MaxMemory, Stderr: head.setup.Stderr},
			Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, OKExit: c.OKExit, Output: c.Output,
		}
		if next.feed, err = openFeed(tail, part, next.before, out); err != nil {
			return ch, err
		}
	}
	for _, l := range ch[:len(ch)-1] {
		l.out, l.c.Output = l.after, ""
	}
	for i, part := range append([]plan.Part{d.Head}, d.Tail...) {
		switch l := ch[i]; part.Results {
		case plan.Sum:
			l.through(count.Sum(l.out))
		case plan.Count:
			shortcut := count.NewShortcut(head.setup.MaxMemory / countShare)
			l.through(shortcut.Before(l.out, l.plan.Spec.Weigh))
			ch[i+1].through(shortcut.After(ch[i+1].out))
		}
	}
	return ch, nil
}

func (l *link) through(merge io.WriteCloser) { l.out, l.merge = merge, merge }

// prepare readies every run. No file is emptied until all have been opened.
func (ch chain) prepare(ctx context.Context) (err error) {
	ready := 0
	defer func() {
		if err != nil {
			for _, l := range ch[:ready] {
				l.abandon(ctx)
			}
		}
	}()
	for _, l := range ch {
		if l.outlet, err = l.prepare(ctx, l.out); err != nil {
			return err
		}
		ready++
	}
	for _, l := range ch {
		if err == nil {
			err = l.startOutput()
		}
	}
	return err
}

// close releases the inputs and the pipes of a chain that does not run.
func (ch chain) close() {
	for _, l := range ch {
		l.close()
	}
}

func (l *link) close() {
	if l.feed != nil {
		l.input.Close()
	}
	_, _ = l.before.Close(), l.after.Close() // pipes, and nil is harmless
}

// run runs all links at once. One that ends stops those before it, which nobody reads any more.
func (ch chain) run(ctx context.Context) error {
	errs := make([]error, len(ch))
	var running sync.WaitGroup
	for i, l := range slices.Backward(ch) {
		own := ctx
		earlier, stopEarlier := context.WithCancelCause(own)
		running.Go(func() {
			defer stopEarlier(ErrReaderLeft)
			defer l.close()
			errs[i] = l.finish(own)
		})
		ctx = earlier
	}
	running.Wait()

	// As under pipefail, the last part that really failed gives the status.
	var remark error
	for i, err := range slices.Backward(errs) {
		switch {
		case errors.Is(err, ErrNoMatch):
			remark = err
		case err != nil && (i == len(ch)-1 || !errors.Is(err, ErrReaderLeft)):
			return err
		}
	}
	return remark
}

func (l *link) finish(ctx context.Context) error {
	go l.read()
	err := l.run.Run(ctx, l.outlet)
	if l.output.Detach(); err == nil {
		err = l.verdict()
	}
	if l.merge != nil && ctx.Err() == nil {
		_ = l.merge.Close() // it writes to a pipe, which fails only if the next run has ended
	}
	return l.ownPipeBroke(err)
}
