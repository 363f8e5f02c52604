package driver

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/driver/store"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Command is how records and results look to what the workers run.
type Command struct {
	Format      *record.Format
	ReplyFormat *record.Format // nil if results are just bytes
	Header      []byte         // comes before the input's first record
	Repays      bool           // what it has read is in no pipe any more; see buffer.Loans

	Key   string // for messages
	KeyOf func(rec []byte) []byte

	// Statuses says which batches succeed, and Note gets the status of each that does, in
	// the order of output. Note is called under the lock.
	Statuses script.Statuses
	Note     func(status int)
	// SkipsBlanks says that empty lines are no records to the command.
	SkipsBlanks bool
	// DropsMark says that it leaves out a byte-order mark at the start of its input.
	DropsMark bool

	// Split is how the input is shared among processes. If Examine is set, that
	// finds out instead, when a second process is first wanted.
	Split   Split
	Examine func(*Exam) error
}

// note passes on the status of b, unless that says nothing of the records before it.
func (c *Command) note(p *store.Payload, b effect.Batch) {
	if p.Leads {
		c.Note(script.NextInput)
	}
	if blank := b.Bytes == b.Records && b.Before.Bytes > 0; !blank || !c.SkipsBlanks {
		c.Note(p.Status)
	}
}

// opening returns what a process gets before the records of p, which are not the input's first.
// Without a Prefix, that keeps it from taking a byte-order mark there for the input's own.
func (c *Command) opening(p *store.Payload) (text []byte) {
	switch {
	case len(c.Split.Prefix) > 0:
		return c.Split.Prefix
	case c.SkipsBlanks:
		return c.Format.Delimiter()
	case c.DropsMark && len(p.Input.Spans) > 0:
		const mark = "\ufeff"
		first := &p.Input.Spans[0]
		start := first.Slice(0, min(first.Len(), len(mark)))
		defer start.Release()
		_ = start.Inspect(func(b []byte) { // feeding reports a file that cannot be read
			if string(b) == mark {
				text = []byte(mark)
			}
		})
	}
	return text
}

// A Split says how the input may be shared among processes.
type Split struct {
	Whole       bool   // not at all
	Prefix      []byte // what a process gets before its records, unless they are the first
	HeaderLines int    // that each prints before its results, to be kept once
	Stride      int    // each gets a multiple of so many records; 0 is any number
}

// An Inlet takes the input of a run. Its methods wait until more is wanted, and
// return failure.ErrOver if none ever will be.
type Inlet struct {
	d       *Driver
	room    sync.Cond
	full    bool
	more    bool // the answer to Settle
	refused bool
	ended   bool
	bytes   int64       // of the records so far
	counts  atomic.Bool // estimates of the records in a span will not do
	sated   atomic.Bool // since the latest Break
}

func newInlet(d *Driver) *Inlet { return &Inlet{d: d, room: sync.Cond{L: &d.mu}} }

func (in *Inlet) wake(more bool) {
	in.full, in.more = false, more
	in.room.Broadcast()
}

// Describe must come after Begin, and before any records.
func (in *Inlet) Describe(c Command) {
	d := in.d
	d.mu.Lock()
	d.command, d.store.Format, d.store.KeyOf = c, c.Format, c.KeyOf
	if c.Examine == nil {
		in.decide(c.Split)
	} else {
		d.exam = newExam(d)
		in.counts.Store(d.settings.Way == config.Filter)
	}
	d.mu.Unlock()
	if c.Examine != nil && d.settings.Way != config.Filter { // no reply can be counted before then
		d.exam.awaitAnswer()
	}
}

func (in *Inlet) decide(s Split) {
	in.d.command.Split = s
	in.counts.Store(s.Stride > 1)
	in.d.step(event.Event{Kind: event.Decided, Flag: !s.Whole, N: int64(s.Stride)})
}

// Offer takes s. unread is how many bytes are yet to come, or -1.
func (in *Inlet) Offer(s span.Span, unread int64) error {
	d := in.d
	if in.counts.Load() {
		if err := s.Count(d.store.Format); err != nil {
			s.Release()
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.over || in.refused {
		s.Release()
		return failure.ErrOver
	}
	d.store.Backlog.Push(s)
	return in.report(event.Event{Kind: event.Offered, Size: quota.Size{Records: int64(s.Records), Bytes: int64(s.Len())}, N: unread, Flag: in.unterminated(s)})
}

// unterminated reports whether the last record of s lacks its delimiter.
func (in *Inlet) unterminated(s span.Span) bool {
	return in.d.settings.Way != config.Function && s.Bytes() != nil && !bytes.HasSuffix(s.Bytes(), in.d.store.Format.Delimiter())
}

// Known takes the next records with their result, so that they need not run. It is
// delivered in its turn. Of known, it uses the Input, which may have only a size,
// and all that describes the output. It owns the spans.
func (in *Inlet) Known(known sink.Delivery) error {
	d := in.d
	d.mu.Lock()
	defer d.mu.Unlock()
	b := store.Payload{Input: known.Input, Output: known.Output, Status: known.Status, HeaderLines: known.HeaderLines, Known: true}
	if d.over || in.refused {
		b.Release()
		return failure.ErrOver
	}
	if b.Input.Records == 0 {
		return in.report(event.Event{Kind: event.Break})
	}
	e := event.Event{Kind: event.Known, Size: b.Input.Size()}
	if n := len(b.Input.Spans); n > 0 {
		b.Place, e.Flag = b.Input.Place(), in.unterminated(b.Input.Spans[n-1])
	}
	for _, s := range b.Output {
		e.N += int64(s.Len())
	}
	if known.Failure != nil {
		e.Err = known.Failure
	}
	d.collector.offerHeader(known.Header)
	d.store.Known = append(d.store.Known, b)
	return in.report(e)
}

// Repeat takes a record that is like an earlier one. Once all before it have been
// delivered, recall is called under the lock, and gives its result unless it must run.
func (in *Inlet) Repeat(rec span.Span, recall func() (result span.Span, status int, known bool)) error {
	d := in.d
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.over || in.refused {
		rec.Release()
		return failure.ErrOver
	}
	d.store.Repeats = append(d.store.Repeats, store.Repeat{Record: rec, Recall: recall})
	return in.report(event.Event{Kind: event.Repeated, Size: quota.Size{Records: int64(rec.Records), Bytes: int64(rec.Len())}, Flag: in.unterminated(rec)})
}

// Break starts a section of the input. With empty, it has no records, and the
// command runs once on none.
func (in *Inlet) Break(s store.Section, empty bool) error {
	in.d.mu.Lock()
	defer in.d.mu.Unlock()
	in.sated.Store(false)
	in.d.store.Sections.Add(s, in.d.store.Backlog.Bytes, empty)
	return in.report(event.Event{Kind: event.Break, Flag: empty})
}

// Sated reports whether the command has ended well, and needs no more of the latest section.
func (in *Inlet) Sated() bool { return in.sated.Load() }

// Settle waits until all input so far has been delivered, and reports whether the
// run could take more.
func (in *Inlet) Settle() bool {
	in.d.mu.Lock()
	defer in.d.mu.Unlock()
	more := in.d.sched != nil && in.report(event.Event{Kind: event.Drained}) == nil && in.more
	if in.d.settings.Breaks {
		in.d.collector.header = nil // the next section's may differ
	}
	return more
}

func (in *Inlet) report(e event.Event) error {
	in.full, in.bytes = true, in.bytes+e.Bytes
	for in.d.step(e); !in.d.over && !in.refused; in.room.Wait() {
		if !in.full {
			return nil
		}
	}
	return failure.ErrOver
}

// End says that no more will come. err, if any, is reported once all before it is written.
func (in *Inlet) End(err error) {
	d := in.d
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.over, in.refused:
	case d.sched == nil:
		d.stop(err)
	default:
		in.ended = true
		d.step(event.Event{Kind: event.InputEnded, Err: err})
	}
}

// endsWith reports whether it is known that no input follows b.
func (in *Inlet) endsWith(b effect.Batch) bool {
	return in.ended && b.Before.Bytes+b.Bytes == in.d.settings.Earlier.Bytes+in.bytes
}
