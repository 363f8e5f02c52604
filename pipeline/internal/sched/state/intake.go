package state

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// Intake is the scheduler's view of the input that has not been dealt.
type Intake struct {
	*Shared
	Sizer *sizing.Sizer

	Backlog quota.Size
	Marks   []mark // in the backlog, or at its ends
	Offered int64  // bytes, in all
	Known   int64  // bytes that came with their results
	Unread  int64  // bytes after the backlog, or -1 if that is not known

	since, Latest time.Duration // when the oldest and the newest of the backlog came
	bulk          bool          // the newest came in a large write

	EOF          bool  // no more will come, unless the input grows
	finished     bool  // not even then
	unterminated bool  // the last record has no delimiter
	marked       bool  // there has been a mark
	err          error // to report once all before it is written

	Awaited effect.Kind // by the producer, if waits
	Waits   bool
}

// A mark is a point in the input that no batch spans.
type mark struct {
	at     int64      // bytes offered before it
	Empty  bool       // the command runs here on no records
	Known  quota.Size // records that stand here, and need not run
	Result int64      // the bytes of their result
	Err    error      // or why they failed
	Repeat bool       // or that neither is known yet
}

// Handle takes an event from the producer.
func (in *Intake) Handle(e *event.Event) {
	if in.finished {
		return
	}
	in.Awaited, in.Waits = effect.ReadMore, true
	switch e.Kind {
	case event.Offered:
		if in.Latest = in.Now; in.Backlog.Records == 0 {
			in.since = in.Now
		}
		in.Backlog, in.Offered = in.Backlog.Plus(e.Size), in.Offered+e.Bytes
		in.EOF, in.Unread, in.bulk, in.unterminated = false, e.N, e.Bytes >= tuning.BulkWrite, e.Flag
		in.Sizer.RecordSize = max(in.Backlog.Bytes/in.Backlog.Records, 1)
	case event.Known, event.Repeated:
		in.EOF, in.Known, in.unterminated = false, in.Known+e.Bytes, e.Flag
		in.mark(mark{Known: e.Size, Result: e.N, Err: e.Err, Repeat: e.Kind == event.Repeated})
	case event.Break:
		in.mark(mark{Empty: e.Flag})
	case event.Drained:
		in.EOF, in.Awaited = true, effect.Settled
	case event.InputEnded:
		in.EOF, in.finished, in.err, in.Waits = true, true, e.Err, false
		nothing := in.Offered == 0 && !in.marked
		if e.Err != nil && (in.Whole || nothing) {
			in.Check(e.Err) // or a command would take a part of the input for the whole
		} else if nothing && in.Earlier.Bytes == 0 && in.Streams() {
			in.mark(mark{Empty: true}) // as the command would run alone
		}
	}
}

func (in *Intake) mark(m mark) {
	m.at, in.marked = in.Offered, true
	in.Marks = append(in.Marks, m)
}

// BeforeMark returns the bytes of backlog that one batch may take.
func (in *Intake) BeforeMark() int64 {
	if len(in.Marks) == 0 {
		return quota.Unlimited
	}
	return in.Marks[0].at - (in.Offered - in.Backlog.Bytes)
}

// CutOff reports whether what is in the backlog can wait for no more to join it.
func (in *Intake) CutOff() bool { return in.EOF || len(in.Marks) > 0 }

// Exhausted reports whether all input so far has been dealt, and no more is expected.
func (in *Intake) Exhausted() bool { return in.EOF && in.Backlog.Records == 0 && len(in.Marks) == 0 }

// Refuse takes no more input, and drops what waits.
func (in *Intake) Refuse() {
	in.EOF, in.finished, in.Waits, in.Backlog, in.Marks = true, true, false, quota.Size{}, nil
	in.Emit(effect.Effect{Kind: effect.DropBacklog})
}

// SkipToBreak lets the producer leave out what comes before the next Break, unless it has got there.
func (in *Intake) SkipToBreak() {
	if len(in.Marks) == 0 {
		in.Emit(effect.Effect{Kind: effect.Sated})
	}
}

// Paused reports whether the input has gone quiet, or trickles so slowly that
// what has come should not wait for more.
func (in *Intake) Paused() bool {
	silence := tuning.LinePause
	if in.bulk || in.Way == config.Many {
		silence = tuning.BulkPause
	}
	return in.Due(in.Latest+silence) || in.Due(in.since+max(in.Sizer.Goal(), tuning.LongestTrickle))
}

// Remaining returns how many records have not been dealt, and whether those are all.
func (in *Intake) Remaining() (records int64, all bool) {
	if in.EOF || in.Unread < 0 {
		return in.Backlog.Records, in.EOF
	}
	return in.Backlog.Records + in.Unread/in.Sizer.RecordSize, true
}

// InputMemory is the part of the budget that reading ahead may use.
func (in *Intake) InputMemory() int64 { return in.MaxMemory / 4 * 3 }

// ShortOfBatch reports whether the backlog is less than an exact Batch that must
// be sent in one go.
func (in *Intake) ShortOfBatch() bool {
	return in.Way != config.Filter && !in.CutOff() && in.Backlog.Records < in.Batch && in.Backlog.Bytes < min(tuning.MostGathered, in.InputMemory())
}

// Wants reports whether the producer should go on, if ahead bytes of backlog are useful.
func (in *Intake) Wants(ahead int64) bool {
	if in.Backlog.Records == 0 && len(in.Marks) == 0 || in.ShortOfBatch() {
		return true
	}
	return in.Backlog.Bytes < ahead && len(in.Marks) < tuning.MostMarks && in.Store.InUse() < in.InputMemory()
}

// UsualAhead is enough backlog to share the end of the input out evenly, once it
// comes in sight.
func (in *Intake) UsualAhead() int64 {
	return max(int64(in.Sizer.InUse)*in.Sizer.Usual, tuning.LeastBacklog)
}

// AtEnd reports whether the last record before a mark, or the last of all, has been dealt.
func (in *Intake) AtEnd() bool { return in.BeforeMark() == 0 || in.EOF && in.Backlog.Records == 0 }
