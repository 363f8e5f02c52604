package pipeline

import (
	"context"
	"iter"

	"github.com/gomap/gomap/pipeline/internal/function"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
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
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		run, err := startFunction(ctx, f.inner.Name, o, func(*config.Config) {})
		if err != nil {
			var none Out
			yield(none, err)
			return
		}
		function.Map(ctx, run, f.inner, source, yield)
	}
}

// Values adapts an iterator that cannot fail, for [Map].
func Values[T any](values iter.Seq[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		values(func(v T) bool { return yield(v, nil) })
	}
}
