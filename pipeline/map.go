package pipeline

import (
	"context"
	"fmt"
	"iter"
	"sync"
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
		e, err := newFunctionEngine(ctx, f.name, o, func(*plan) {})
		if err != nil {
			yield(none, err)
			return
		}

		// The loop's goroutine decodes, so the collector waits for it.
		deliveries, taken := make(chan delivery), make(chan error)
		e.sink = sinkFunc(func(d delivery) error {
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
			in.close(draw(in, f, source))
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

		var results []Out
		for {
			select {
			case d := <-deliveries:
				var bad error
				results, bad = f.decodeResults(results[:0], e, d)
				taken <- bad
				for _, result := range results {
					if !yield(result, nil) {
						return
					}
				}
				if d.failure != nil && !d.fatal && !yield(none, d.failure) {
					return
				}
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

// A stage is where encoded values gather. Whatever is there can be taken at any
// moment, so a source that stops to wait leaves none behind.
type stage struct {
	e       *engine
	mu      sync.Mutex
	changed sync.Cond
	data    []byte
	records int
	closed  bool
	err     error
}

func newStage(e *engine) *stage {
	s := &stage{e: e}
	s.changed.L = &s.mu
	return s
}

// draw puts the values of source on the stage, until either ends.
func draw[In, Out any](s *stage, f *Func[In, Out], source iter.Seq2[In, error]) (err error) {
	var drawn int64
	defer func() {
		if err != nil {
			err = fmt.Errorf("record %d: %w", drawn+1, err)
		}
	}()
	defer explain("the source", &err)
	for v, err := range source {
		if err == nil {
			err = put(s, f, v)
		}
		if err != nil {
			return err
		}
		drawn++
	}
	return nil
}

func put[In, Out any](s *stage, f *Func[In, Out], v In) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.data) >= firstBlock && !s.closed {
		s.changed.Wait()
	}
	if s.closed {
		return errOver
	}
	if s.data, err = f.encode(s.data, v, s.e.MaxRecord); err != nil {
		return err
	}
	if s.records++; s.records == 1 {
		s.changed.Broadcast()
	}
	return nil
}

func (s *stage) close(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed, s.err = true, err
	s.changed.Broadcast()
}

// offerAll is the producer's goroutine.
func (s *stage) offerAll() {
	defer context.AfterFunc(s.e.ctx, func() { s.close(errOver) })()
	at := position{origin: &origin{unit: "record"}, line: 1}
	for {
		s.mu.Lock()
		for s.records == 0 && !s.closed {
			s.changed.Wait()
		}
		data, records, err := s.data, s.records, s.err
		s.data, s.records = make([]byte, 0, min(2*len(data), firstBlock+256)), 0
		s.changed.Broadcast()
		s.mu.Unlock()
		if records == 0 {
			s.e.endInput(err)
			return
		}
		if s.e.offer(span{Piece: s.e.pool.Adopt(data), records: records, lines: records, at: at}, -1) != nil {
			s.close(errOver)
			return
		}
		at = at.after(len(data), records)
	}
}
