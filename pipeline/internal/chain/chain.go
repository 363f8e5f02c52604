// Package chain runs the parts of a command at once. Pipes join them, as a shell's would.
package chain

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/gomap/gomap/internal/count"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/feed"
	"github.com/gomap/gomap/pipeline/internal/plan"
)

// countShare divides the memory, to give the table of a plan.Count its part.
const countShare = 4

// A Chain is a run for each part of a command. Call Prepare and Run, or Close.
type Chain []*link

// A link is one run of a Chain.
type link struct {
	*feed.Feed

	out           io.Writer
	merge         io.Closer // out, if that is a merge
	before, after *os.File  // its ends of the pipes to its neighbours, if it has any
}

// New joins head to the runs of the later parts of d, which next plans. The last
// writes where all were planned to: to out, or to a file.
func New(d plan.Division, head *feed.Feed, out io.Writer, next func(plan.Part, io.Reader) (*feed.Feed, error)) (ch Chain, err error) {
	ch = Chain{{Feed: head, out: out}}
	for _, part := range d.Tail {
		last, l := ch[len(ch)-1], &link{out: out}
		ch = append(ch, l)
		if l.before, last.after, err = fdio.PipeToCommand(); err == nil {
			l.Feed, err = next(part, l.before)
		}
		if err != nil {
			ch.Close()
			return nil, err
		}
		last.out, last.Sink.Output = last.after, ""
	}
	for i, part := range append([]plan.Part{d.Head}, d.Tail...)[:len(d.Tail)] {
		switch l := ch[i]; part.Results {
		case plan.Sum:
			l.through(count.Sum(l.out))
		case plan.Count:
			shortcut := count.NewShortcut(head.Schedule.MaxMemory / countShare)
			l.through(shortcut.Before(l.out, l.Plan.Spec.Weigh))
			ch[i+1].through(shortcut.After(ch[i+1].out))
		}
	}
	return ch, nil
}

func (l *link) through(merge io.WriteCloser) { l.out, l.merge = merge, merge }

// Prepare readies every run. No file is emptied until all have been opened.
func (ch Chain) Prepare(ctx context.Context) error {
	for i, l := range ch {
		if err := l.Prepare(ctx, l.out); err != nil {
			ch[:i].abandon(ctx)
			return err
		}
	}
	for _, l := range ch {
		if err := l.Start(); err != nil {
			ch.abandon(ctx)
			return err
		}
	}
	return nil
}

func (ch Chain) abandon(ctx context.Context) {
	for _, l := range ch {
		l.Abandon(ctx)
	}
}

// Close releases the inputs and the pipes of a chain that does not run.
func (ch Chain) Close() {
	for _, l := range ch {
		l.close()
	}
}

func (l *link) close() {
	if l.Feed != nil {
		l.Input.Close()
	}
	_, _ = l.before.Close(), l.after.Close() // pipes, and nil is harmless
}

// Run runs all links at once. One that ends stops those before it, which nobody reads any more.
func (ch Chain) Run(ctx context.Context) error {
	errs := make([]error, len(ch))
	var running sync.WaitGroup
	for i, l := range slices.Backward(ch) {
		own := ctx
		earlier, stopEarlier := context.WithCancelCause(own)
		running.Go(func() {
			defer stopEarlier(failure.ErrReaderLeft)
			defer l.close()
			if errs[i] = l.Run(own); l.merge != nil && own.Err() == nil {
				_ = l.merge.Close() // it writes to a pipe, which fails only if the next run has ended
			}
		})
		ctx = earlier
	}
	running.Wait()

	// As under pipefail, the last part that really failed gives the status.
	var remark error
	for i, err := range slices.Backward(errs) {
		switch {
		case errors.Is(err, failure.ErrNoMatch):
			remark = err
		case err != nil && (i == len(ch)-1 || !errors.Is(err, failure.ErrReaderLeft)):
			return err
		}
	}
	return remark
}
