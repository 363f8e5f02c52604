package resume

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Run is what a Replay passes the input on to.
type Run interface {
	source.Consumer
	// Resume is called once, after Opened. No command may start before that.
	Resume(Past)
	// Known is Offer for records whose result there is already, and owns the spans
	// of d. If the result is in the output, d.Input has only a size. That may be
	// zero, which says only that no batch may span this point.
	Known(d sink.Delivery) error
	// Whole reports whether the command needs all of its input at once.
	Whole() bool
	// Gathers reports whether its output for a record may depend on those in the same command.
	Gathers() bool
}

// Past is what earlier runs did.
type Past struct {
	Bytes, Records int64 // at the start of the input, which are not passed on
	Failures       int64 // in all that is in the output, and is not run again
	Statuses       []int // that batches succeeded with, the latest last
	Printed        bool  // they have begun the output
	Done           bool  // there is nothing to run, unless the input has grown
}

// A Replay is a source.Consumer that checks the input against the checkpoint, and
// offers only the records that have no result yet.
type Replay struct {
	journal *Journal
	run     Run
	format  *record.Format
	state   checkpoint.State

	done, failed matcher
	started      bool
	lookout      lookout

	offset  int64
	records int64 // before offset
	unread  int64
	ahead   []segment
	current span.Queue // of the first of ahead, so far
	known   bool       // some records were not offered
}

// A segment is a stretch of input that is not to be run. Its result is in the
// output, unless it is given here.
type segment struct {
	checkpoint.Stretch
	result *checkpoint.Result
}

// Replay returns the consumer of the job's input. Call End on it after the last span.
func (j *Journal) Replay(run Run) *Replay { return &Replay{journal: j, run: run, state: j.loaded} }

// Opened implements source.Consumer.
func (r *Replay) Opened(head source.Head) error {
	if err := r.run.Opened(head); err != nil {
		return err
	}
	r.lookout = newLookout(r.journal, head)
	s, header := &r.state, crc32.ChecksumIEEE(head.Header)
	if s.Prefix.Bytes == 0 && len(s.Written) == 0 { // nothing counts yet, not even what was printed for empty input
		if s.Prefix.CRC != header {
			r.journal.file.Clear()
		}
		*s = checkpoint.State{Job: s.Job, Program: s.Program, Prefix: checkpoint.Stretch{CRC: header}}
	}
	var redone []checkpoint.Stretch
	if r.journal.options.Redo {
		for _, failed := range inInputOrder(s.Failed) {
			redone = append(redone, failed.Stretch)
		}
	}
	r.format, r.ahead = head.Format, segments(s.Stretches(), redone, r.journal.file.Results(), r.journal.options.Redo)
	r.done, r.failed = matcher{ahead: s.Stretches(), sum: checkpoint.Checksum(header)}, matcher{ahead: redone}
	_, _ = r.done.Write(nil) // an empty prefix is only the header
	if len(r.ahead) > 0 && r.ahead[0].Offset == 0 && r.ahead[0].result == nil && r.ahead[0].Bytes > 0 {
		return nil
	}
	return r.start(span.Queue{})
}

// segments returns, in order, what is done without what is redone, and the results that wait.
func segments(done, redone []checkpoint.Stretch, results []checkpoint.Result, redo bool) (all []segment) {
	for _, s := range done {
		at := s.Offset
		for ; len(redone) > 0 && redone[0].Offset < s.End(); redone = redone[1:] {
			if redone[0].Offset > at || at == s.Offset && at > 0 {
				all = append(all, segment{Stretch: checkpoint.Stretch{Offset: at, Bytes: redone[0].Offset - at}})
			}
			at = redone[0].End()
		}
		if s.Bytes > 0 {
			all = append(all, segment{Stretch: checkpoint.Stretch{Offset: at, Bytes: s.End() - at}})
		}
	}
	for _, result := range slices.Backward(results) { // of two for the same records, the later counts
		if redo && result.Error == nil || !redo && !result.Redone {
			all = append(all, segment{result.Stretch, &result})
		}
	}
	slices.SortStableFunc(all, func(a, b segment) int { return cmp.Compare(a.Offset, b.Offset) })
	return all
}

// start lets the run begin, behind the records that it need not see.
func (r *Replay) start(skipped span.Queue) error {
	if err := r.checkMatch(); err != nil {
		return err
	}
	if err := r.journal.begin(r.state); err != nil {
		return err
	}
	r.started = true
	past := Past{Bytes: skipped.Bytes, Records: skipped.Records, Failures: r.state.Failures, Statuses: r.state.Statuses, Printed: r.state.Plain > 0, Done: r.state.Done}
	if r.journal.options.Redo && past.Failures > 0 {
		past.Failures, past.Done = 0, false
	}
	r.run.Resume(past)
	return r.checkMatch()
}

// checkMatch refuses input that has differed so far.
func (r *Replay) checkMatch() error {
	if r.done.differs || r.failed.differs {
		return r.changed()
	}
	if len(r.done.ahead) == 0 {
		r.journal.matched()
	}
	return nil
}

func (r *Replay) changed() error {
	return r.journal.files.refuse("the input that it was made from has changed")
}

// Offer implements source.Consumer.
func (r *Replay) Offer(s span.Span, unread int64) error {
	r.unread = unread
	var err error
	if len(r.done.ahead) > 0 {
		err = cmp.Or(r.done.add(s.Piece), r.failed.add(s.Piece), r.checkMatch())
	}
	for err == nil && s.Len() > 0 {
		if len(r.ahead) == 0 {
			return r.offer(s)
		}
		var front span.Span
		next := r.ahead[0]
		if r.offset < next.Offset {
			if front, s, err = r.cut(s, next.Offset); err == nil {
				err = r.offer(front)
			}
		} else if r.offset < next.End() {
			if front, s, err = r.cut(s, next.End()); err == nil {
				err = r.gather(front, next)
			}
		}
		if err == nil {
			err = r.pass()
		}
	}
	s.Release()
	return err
}

// cut divides s behind the records that end by the given offset, or the first if none does.
func (r *Replay) cut(s span.Span, end int64) (front, rest span.Span, err error) {
	if front = s; r.offset+int64(s.Len()) > end {
		if err := s.Load(r.journal.options.Sink.Pool, r.format); err != nil {
			return span.Span{}, s, err
		}
		front, rest = s.Split(r.format.Prefix(s.Bytes(), math.MaxInt, int(end-r.offset)))
	}
	r.offset, r.records = r.offset+int64(front.Len()), r.records+int64(front.Records)
	return front, rest, nil
}

func (r *Replay) offer(s span.Span) error {
	if r.known && (r.run.Whole() || r.state.Done && !r.journal.options.Redo && r.run.Gathers()) {
		s.Release()
		return r.journal.files.refuse("the command needs all its input at once, but the input has grown, or the job was begun in batches")
	}
	return r.run.Offer(s, r.unread)
}

// gather takes more of a segment. The records of a result are held, since they
// must be run if they turn out to have changed.
func (r *Replay) gather(s span.Span, of segment) (err error) {
	if err := r.lookout.check(&s, r.records-int64(s.Records), r.journal.options.Sink.Pool); err != nil {
		s.Release()
		return err
	}
	if of.result == nil {
		r.current.Records, r.current.Bytes = r.current.Records+int64(s.Records), r.current.Bytes+int64(s.Len())
		s.Release()
		return nil
	}
	if r.current.Bytes > span.Size {
		s.Piece, err = r.journal.options.Sink.Pool.Spill(s.Piece)
	}
	r.current.Push(s)
	return err
}

// pass deals with the segments that the input has left behind, or has not entered
// at their start.
func (r *Replay) pass() (err error) {
	for err == nil && len(r.ahead) > 0 {
		next := r.ahead[0]
		entered := r.offset-r.current.Bytes == next.Offset
		if r.offset < next.Offset || entered && r.offset < next.End() {
			return nil
		}
		err = r.finish(entered && r.offset == next.End())
	}
	return err
}

// finish passes on the first segment, whose records may or may not fit it exactly.
func (r *Replay) finish(fits bool) (err error) {
	next, records := r.ahead[0], r.current
	r.ahead, r.current = r.ahead[1:], span.Queue{}
	if next.result != nil && fits {
		var got checkpoint.Stretch
		got, err = stretchOf(next.Offset, records)
		fits = err == nil && got.CRC == next.CRC
	}
	switch r.known = r.known || fits; {
	case next.result != nil && fits:
		return r.run.Known(deliveryOf(*next.result, records))
	case next.result != nil:
		for err == nil && len(records.Spans) > 0 {
			err = r.offer(records.Pop())
		}
		records.Clear()
		return err
	case !fits:
		return r.changed()
	case !r.started:
		return r.start(records)
	}
	return r.run.Known(sink.Delivery{Input: records})
}

// Settle implements source.Consumer.
func (r *Replay) Settle() bool { return len(r.ahead) == 0 && r.run.Settle() }

// End takes the end of the input, and the error if there was one.
func (r *Replay) End(err error) error {
	if err == nil && len(r.done.ahead) > 0 {
		err = r.journal.files.refuse("the input is shorter than the one that it was made from")
	}
	if err == nil && r.current.Bytes > 0 {
		err = r.finish(false)
	}
	r.current.Clear()
	return err
}
