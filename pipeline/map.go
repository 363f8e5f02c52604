package pipeline

import (
	"context"
	"iter"

	"github.com/gomap/gomap/pipeline/internal/sink"
)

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
		e, err := newFunctionEngine(ctx, f.name, o, func(*setup) {})
		if err != nil {
			yield(none, err)
			return
		}

		// The loop's goroutine decodes as it yields, so the collector waits for it.
		deliveries, taken := make(chan sink.Delivery), make(chan error)
		e.sink = sinkFunc(func(d sink.Delivery) error {
			select {
			case deliveries <- d:
				return <-taken
			case <-e.ended:
				return nil
			}
		})
		in := newStage(e)
		drawn, finished := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(drawn)
			draw(in, f, source)
		}()
		e.begin()
		go in.offerAll()
		go func() {
			defer close(finished)
			err = e.run(ctx)
		}()
		defer func() {
			cancel()
			<-finished
			awaitBriefly(drawn) // it may be waiting for its next value
		}()

		wanted := true
		take := func(d sink.Delivery) {
			var bad error
			defer func() { taken <- bad }() // even if the loop's body panics
			bad = f.eachResult(e, d, func(result Out) bool {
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
