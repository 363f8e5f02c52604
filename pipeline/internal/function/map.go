package function

import (
	"context"
	"iter"
	"time"

	"github.com/gomap/gomap/internal/wait"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// sourceGrace is how long Map waits for a source that may be waiting for its next value.
const sourceGrace = 250 * time.Millisecond

// Map runs the values of source through run, which has begun, and yields the results.
// When it returns, no worker is left.
func Map[In, Out any](ctx context.Context, run *driver.Driver, f *Func[In, Out], source iter.Seq2[In, error], yield func(Out, error) bool) {
	var (
		none Out
		err  error
	)
	ctx, cancel := context.WithCancel(ctx)

	// The loop's goroutine decodes as it yields, so the collector waits for it.
	deliveries, taken := make(chan sink.Delivery), make(chan error)
	results := Outlet(func(d sink.Delivery) error {
		select {
		case deliveries <- d:
			return <-taken
		case <-run.Ended():
			return nil
		}
	})
	in := newQueue(run)
	drawn, finished := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(drawn)
		draw(in, f, source)
	}()
	go in.offerAll()
	go func() {
		defer close(finished)
		err = run.Run(ctx, results)
	}()
	defer func() {
		cancel()
		<-finished
		wait.Within(drawn, sourceGrace)
	}()

	wanted := true
	take := func(d sink.Delivery) {
		var bad error
		defer func() { taken <- bad }() // even if the loop's body panics
		bad = f.eachResult(run.Pool, d, func(result Out) bool {
			wanted = wanted && yield(result, nil)
			return wanted
		})
		wanted = wanted && (d.Failure == nil || d.Fatal || yield(none, d.Failure))
	}
	for wanted {
		select {
		case d := <-deliveries:
			take(d)
		case <-finished:
			if err != nil {
				yield(none, err)
			}
			return
		}
	}
}
