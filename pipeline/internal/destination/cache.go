package destination

import (
	"context"
	"io"

	"github.com/gomap/gomap/pipeline/internal/cached"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Cached returns next behind the cache in dir. command says what results depend on.
func Cached(next Destination, dir string, command func(plan.Plan) cached.Command) Destination {
	return &withCache{Destination: next, dir: dir, command: command}
}

type withCache struct {
	Destination
	dir     string
	command func(plan.Plan) cached.Command
	cache   *cached.Cache
}

func (w *withCache) Open(ctx context.Context, o sink.Options, stdout io.Writer, stop func(error)) (opened Opened, err error) {
	if w.cache, err = cached.Open(w.dir, o.Pool); err != nil {
		return Opened{}, err
	}
	if opened, err = w.Destination.Open(ctx, o, stdout, stop); err != nil {
		return Opened{}, err
	}
	opened.Sink = w.cache.Before(opened.Sink)
	return opened, nil
}

func (w *withCache) Read(run Run) error {
	return w.Destination.Read(cachedRun{run, w.cache, w.cache.Behind(run), w.command})
}

// A cachedRun is a Run whose records are looked up first.
type cachedRun struct {
	Run
	cache   *cached.Cache
	lookup  *cached.Lookup
	command func(plan.Plan) cached.Command
}

func (r cachedRun) Opened(head source.Head) error {
	if err := r.Run.Opened(head); err != nil {
		return err
	}
	r.cache.Describe(r.command(r.Planned()))
	return nil
}

func (r cachedRun) Break(header []byte, continued, empty bool) error {
	if r.Planned().Way.Streams() {
		r.cache.Under(header)
	}
	return r.Run.Break(header, continued, empty)
}

func (r cachedRun) Resume(past resume.Past)               { r.lookup.Resume(past) }
func (r cachedRun) Offer(s span.Span, unread int64) error { return r.lookup.Offer(s, unread) }
func (r cachedRun) Known(d sink.Delivery) error           { return r.lookup.Known(d) }
