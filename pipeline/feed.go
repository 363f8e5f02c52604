package pipeline

import (
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A feed is the producer of a command's run: it offers the input to the engine.
type feed struct {
	e           *engine
	input       *source.Input
	provisional bool
	output      *sink.Output
	replay      *sink.Replay // nil without Resume
	emit        func(span.Span) error
	unread      int64
}

// run is the producer's goroutine. Nobody waits for it, since it may be stuck in
// a read.
func (f *feed) run() {
	e := f.e
	defer e.pool.Close()
	e.do(func() { e.statuses = e.plan.Statuses })
	f.emit = func(s span.Span) error {
		if e.whole && e.resumed {
			s.Release()
			return f.replay.Refuse("the input has grown, and the command needs all of it at once")
		}
		return e.offer(s, f.unread)
	}
	if f.replay = f.output.Replay(f.resume); f.replay != nil {
		f.emit = f.replay.Skipping(f.emit)
	} else if (!e.takesArguments() || !f.provisional) && !e.plan.Provisional() { // else the workers need the columns
		e.begin()
	}
	err := f.input.Read(e.pool, f)
	if err == nil && f.replay != nil {
		err = f.replay.End()
	}
	e.endInput(err)
}

func (f *feed) Offer(s span.Span, unread int64) error {
	f.unread = unread
	return f.emit(s)
}

func (f *feed) Settle() bool { return f.e.settle() }

// Opened completes the plan with what the start of the input shows.
func (f *feed) Opened(head source.Head) error {
	e := f.e
	p, err := e.plan.With(planHead(head))
	if err != nil {
		return err
	}
	f.output.Describe(sinkLayout(p))
	e.do(func() {
		if e.adopt(p); e.phase == planning {
			e.spec = p.Spec
		}
		e.header.rule = headerRule{lines: max(p.OutputHeader, 0), delimiter: p.Format.Delimiter()}
		e.header.needsProbe = p.OutputHeader == plan.Uncounted
	})
	if f.replay != nil {
		return f.replay.Start(head.Header)
	}
	e.begin()
	return nil
}

// resume starts the engine where the checkpoint says.
func (f *feed) resume(state checkpoint.State) {
	e := f.e
	e.do(func() {
		e.resumed, e.skipped = state.InputBytes > 0, state.InputBytes
		e.dealt.records, e.delivered, e.tally.Records, e.tally.Failures = state.Records, state.Records, state.Records, state.Failures
		e.dealt.batches = ceilDiv(state.Records, int64(max(e.Batch, 1))) // so that {#} is not given out twice
		if e.proven = state.Records > state.Failures; state.Started {
			e.statuses = e.statuses.Add(0)
		} else if state.Records > 0 {
			e.statuses = e.statuses.Add(append(e.okExit, 0)[0])
		}
		e.upFront = e.upFront && !state.Done // a finished job starts nothing
	})
	e.begin()
}
