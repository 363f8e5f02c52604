package pipeline

import (
	"github.com/gomap/gomap/internal/checkpoint"
)

// A feed is the producer of a command's run: it reads the inputs, selects their
// records and offers them to the engine.
type feed struct {
	reader
	e       *engine
	c       *Config
	inputs  []*input
	output  *output
	journal *journal // nil without Resume
	replay  *replay
	emitted int64 // bytes of records, skipped ones included
}

// run is the producer's goroutine. Nobody waits for it, since it may be stuck in
// a read.
func (f *feed) run() {
	e := f.e
	defer e.pool.Close()
	f.pool, f.maxRecord, f.opened = e.pool, int(e.MaxRecord), f.learn
	f.counts = e.way != Filter || e.Batch > 0 || e.measure || e.Rate > 0
	f.settle = e.settle
	emit := func(s span) error {
		if e.whole && e.resumed {
			s.Release()
			return f.journal.refuse("the input has grown, and the command needs all of it at once")
		}
		return e.offer(s, f.unread())
	}
	if f.journal != nil {
		f.replay = f.journal.newReplay(f.resume)
		emit = f.replay.skipping(emit)
	} else if !e.takesArguments() || !f.hasHeader() && !f.isCSV() { // else the workers need the columns
		e.begin()
	}
	err := f.produce(f.c, f.inputs, func(s span) error {
		f.emitted += int64(s.Len())
		return emit(s)
	})
	if err == nil && f.replay != nil {
		err = f.replay.end()
	}
	e.endInput(err)
}

// produce emits the records that c selects.
func (r *reader) produce(c *Config, inputs []*input, emit func(span) error) error {
	if r.emit = emit; c.Parts > 1 {
		r.emit = r.takingPart(c.Part, c.Parts, r.emit)
	}
	if combines(c.Sources) {
		return r.readSources(c.Sources, inputs)
	}
	if r.text {
		r.emit = r.tidying(r.emit)
	}
	return r.readAll(inputs)
}

// unread estimates the bytes of records still to come, or returns -1.
func (f *feed) unread() int64 {
	if f.size < 0 || f.raw == 0 || f.raw > f.size {
		return -1
	}
	return int64(min(float64(f.size-f.raw)*float64(f.emitted)/float64(f.raw), unlimited))
}

// learn completes the plan with what the start of the input shows.
func (f *feed) learn(header, head []byte) (err error) {
	e, columns := f.e, f.columns(header)
	if len(header) > 0 {
		head = header
	}
	if e.way == Filter {
		e.do(func() { err = e.planWhole(f.uncuttable(head)) })
	}
	e.do(func() {
		if e.replyFormat == e.format {
			e.replyFormat = f.format
		}
		e.format, e.inputHeader = f.format, header
		if a := e.spec.Arguments; a != nil && e.phase == planning {
			a.Format, a.Columns = f.format.Options(), columns
			err = e.findCommand() // names of columns are placeholders now
		}
		if e.key != "" && len(head) > 0 {
			e.keyOf, err = f.format.NewKey(e.key, f.colsep, columns)
		}
		switch lines := f.c.OutputHeader; {
		case !e.streams() || e.whole:
		case lines != nil:
			e.header.rule = headerRule{lines: *lines, delimiter: f.format.Delimiter()}
		case len(header) > 0:
			e.header.needsProbe = true
			f.output.repeats.watch, f.output.repeats.columns = true, columns
		}
	})
	switch {
	case err != nil:
		return err
	case f.replay != nil:
		return f.replay.start(header)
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
		e.proven, e.matched = state.Records > state.Failures, state.Started
		e.upFront = e.upFront && !state.Done // a finished job starts nothing
	})
	e.begin()
}
