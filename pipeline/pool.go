package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/function"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// DefaultMaxBatch is the most records that a Pool merges into one batch.
const DefaultMaxBatch = 1024

// The errors of a submission that a Pool is not there to take.
var (
	ErrNotStarted = errors.New("the pool has not been started")
	ErrStopped    = errors.New("the pool has been stopped")
)

// PoolOptions describe a Pool. Workers must be set. Batch, Unordered and the
// limits on failures do not apply. With KeepGoing a failed batch is narrowed
// down, so that only the callers whose records fail alone get an error.
type PoolOptions struct {
	Options
	// MaxBatch is the most records in a batch.
	MaxBatch int
	// NoSplit keeps each submission in one batch, even if it is over MaxBatch.
	NoSplit bool
}

// A Pool serves any number of goroutines from warm workers. An idle worker takes
// what is queued at once, so batches grow only as far as the load makes them.
// A worker that dies fails the callers in its batch, and is replaced. Workers that
// keep dying with nothing to do are replaced after ever longer pauses, and the sixth in a row ends the pool.
type Pool[In, Out any] struct {
	f       *function.Func[In, Out]
	options PoolOptions

	starting sync.Once
	startErr error

	mu      sync.Mutex
	run     *driver.Driver // nil until started
	stopped bool
	done    chan struct{} // closed when no worker is left
	err     error         // why, if not because of Stop
}

// NewPool returns a Pool that has not been started.
func NewPool[In, Out any](f *Func[In, Out], o PoolOptions) *Pool[In, Out] {
	return &Pool[In, Out]{f: f.inner, options: o, done: make(chan struct{})}
}

// Start starts the workers, and waits until all are ready, for as long as ctx and
// InitTimeout allow. Further calls return what the first did.
func (p *Pool[In, Out]) Start(ctx context.Context) error {
	p.starting.Do(func() { p.startErr = p.start(ctx) })
	return p.startErr
}

func (p *Pool[In, Out]) start(ctx context.Context) error {
	o := p.options
	if err := cmp.Or(failure.If(o.Workers == 0, "a pool needs at least one worker"), failure.If(o.MaxBatch < 0, "MaxBatch cannot be negative")); err != nil {
		return err
	}
	run, err := startFunction(ctx, p.f.Name, o.Options, func(c *config.Config) {
		c.UpFront, c.Unordered, c.SinkReadsInput = true, true, true
		c.Batch, c.MaxFailures, c.MaxFailurePercent = 0, 0, 0
		if c.Pool = quota.Records(int64(cmp.Or(o.MaxBatch, DefaultMaxBatch))); o.NoSplit {
			c.Pool.Fit = quota.Unsplit
		}
	})
	if err != nil {
		return err
	}
	results := function.Outlet(func(d sink.Delivery) error { return p.route(run.Pool, d) })
	p.mu.Lock()
	if p.run = run; p.stopped {
		run.Stop(nil)
	}
	p.mu.Unlock()
	go func() {
		defer close(p.done)
		p.err = run.Run(context.Background(), results)
	}()
	select {
	case <-run.Dealing():
		return nil
	case <-ctx.Done():
		run.Stop(context.Cause(ctx))
	case <-run.Ended():
	}
	<-p.done
	return cmp.Or(p.err, ErrStopped)
}

// Stop fails whatever is still waiting, and returns when no worker is left. It
// returns the error that ended the pool earlier, if one did.
func (p *Pool[In, Out]) Stop() error {
	p.mu.Lock()
	run := p.run
	p.stopped = true
	p.mu.Unlock()
	if run == nil {
		return nil
	}
	run.Stop(nil)
	<-p.done
	return p.err
}

// Submit queues records. It waits only while the queue is over MaxMemory.
func (p *Pool[In, Out]) Submit(records ...In) *Handle[Out] {
	h := &Handle[Out]{results: make([]Out, len(records)), missing: len(records), done: make(chan struct{}), pool: p.done, poolErr: &p.err}
	p.mu.Lock()
	run, stopped := p.run, p.stopped
	p.mu.Unlock()
	switch {
	case stopped:
		return h.complete(ErrStopped)
	case run == nil:
		return h.complete(ErrNotStarted)
	case len(records) == 0:
		return h.complete(nil)
	}
	var data []byte
	for i, v := range records {
		var err error
		if data, err = p.f.Encode(data, v, run.MaxRecord); err != nil {
			return h.complete(fmt.Errorf("record %d: %w", i+1, err))
		}
	}
	at := span.Position{Origin: &span.Origin{Unit: "record", Caller: caller[Out]{h}}, Line: 1}
	_ = run.Inlet.Offer(span.Span{Piece: run.Pool.Adopt(data), Records: len(records), Lines: len(records), At: at}, -1) // if the pool is over, Wait says why
	return h
}

// A caller is a Handle, as the origin of its records.
type caller[Out any] struct{ *Handle[Out] }

func (caller[Out]) IsCaller() {}

// route gives each caller in a batch its part of the result.
func (p *Pool[In, Out]) route(pool *buffer.Pool, d sink.Delivery) error {
	results, err := p.f.Results(pool, d)
	for _, s := range d.Input.Spans {
		h, first := s.At.Origin.Caller.(caller[Out]).Handle, s.At.Line-1
		switch {
		case h.missing == 0:
		case d.Failure != nil:
			failure := *d.Failure
			failure.Where, failure.Record, failure.Records = s.Place().String(), first, int64(s.Records)
			h.complete(&failure)
		case len(results) < s.Records:
			h.complete(err)
		case h.missing == s.Records:
			copy(h.results[first:], results[:s.Records])
			h.complete(nil)
		default:
			h.missing -= copy(h.results[first:], results[:s.Records])
		}
		results = results[min(s.Records, len(results)):]
	}
	return nil
}

// A Handle stands for the results of one submission.
type Handle[Out any] struct {
	results []Out
	missing int
	err     error
	done    chan struct{}

	pool    <-chan struct{} // closed when the pool is over
	poolErr *error
}

func (h *Handle[Out]) complete(err error) *Handle[Out] {
	if h.missing, h.err = 0, err; err != nil {
		h.results = nil
	}
	close(h.done)
	return h
}

// Wait returns one result for each record, in order, or an error if any failed.
// If ctx ends first, the work goes on and Wait may be called again.
func (h *Handle[Out]) Wait(ctx context.Context) ([]Out, error) {
	var err error
	select {
	case <-h.done:
	case <-h.pool:
		err = cmp.Or(*h.poolErr, ErrStopped)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	select {
	case <-h.done:
		return h.results, h.err
	default:
		return nil, err
	}
}
