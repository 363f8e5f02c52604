package pipeline

import (
	"context"
	"iter"
	"time"

	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// sourceGrace is how long Map waits for a source that may be waiting for its next value.
const sourceGrace = 250 * time.Millisecond

// Map yields f's result for each value of source, in order. It starts workers
// when it is ranged over, reads only a bounded way ahead, and stops them when the
// loop ends or is left. source runs on a goroutine of its own.
//
// An error is yielded after the results before it, and ends the sequence; that
// of the function or of a worker is an [*Error] with the record's position. With
// KeepGoing, a record that fails yields its error, and the sequence goes on.
func Map[In, Out any](ctx context.Context, f *Func[In, Out], source iter.Seq2[In, error], o Options) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		var none Out
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		run, err := startFunction(ctx, f.name, o, func(*config.Config) {})
		if err != nil {
			yield(none, err)
			return
		}

		// The loop's goroutine decodes as it yields, so the collector waits for it.
		deliveries, taken := make(chan sink.Delivery), make(chan error)
		results := sinkFunc(func(d sink.Delivery) error {
			select {
			case deliveries <- d:
				return <-taken
			case <-run.Ended():
				return nil
			}
		})
		in := newStage(run)
		drawn, finished := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(drawn)
			draw(in, f, source)
		}()
		go in.offerAll()
		go func() {
			defer close(finished)
			err = run.Run(ctx, driver.Outlet{Sink: results, Prompt: true})
		}()
		defer func() {
			cancel()
			<-finished
			select {
			case <-drawn:
			case <-time.After(sourceGrace):
			}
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
}

// Values adapts an iterator that cannot fail, for [Map].
func Values[T any](values iter.Seq[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		values(func(v T) bool { return yield(v, nil) })
	}
}
