package sched

import (
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// intake is the scheduler's view of the input that has not been dealt.
type intake struct {
	*step
	sizer *sizing.Sizer

	backlog quota.Size
	marks   []mark // in the backlog, or at its ends
	offered int64  // bytes, in all
	known   int64  // bytes that came with their results
	unread  int64  // bytes after the backlog, or -1 if that is not known

	since, latest time.Duration // when the oldest and the newest of the backlog came
	bulk          bool          // the newest came in a large write

	eof          bool  // no more will come, unless the input grows
	finished     bool  // not even then
	unterminated bool  // the last record has no delimiter
	marked       bool  // there has been a mark
	err          error // to report once all before it is written

	awaited EffectKind // by the producer, if waits
	waits   bool
}

// A mark is a point in the input that no batch spans.
type mark struct {
	at     int64      // bytes offered before it
	empty  bool       // the command runs here on no records
	known  quota.Size // records that stand here, and need not run
	result int64      // the bytes of their result
	err    error      // or why they failed
	repeat bool       // or that neither is known yet
}

func (in *intake) handle(e *Event) {
	if in.finished {
		return
	}
	in.awaited, in.waits = ReadMore, true
	switch e.Kind {
	case Offered:
		if in.latest = in.now; in.backlog.Records == 0 {
			in.since = in.now
		}
		in.backlog, in.offered = in.backlog.Plus(e.Size), in.offered+e.Bytes
		in.eof, in.unread, in.bulk, in.unterminated = false, e.N, e.Bytes >= bulkWrite, e.Flag
		in.sizer.RecordSize = max(in.backlog.Bytes/in.backlog.Records, 1)
	case Known, Repeated:
		in.eof, in.known = false, in.known+e.Bytes
		in.mark(mark{known: e.Size, result: e.N, err: e.Err, repeat: e.Kind == Repeated})
	case Break:
		in.mark(mark{empty: e.Flag})
	case Drained:
		in.eof, in.awaited = true, Settled
	case InputEnded:
		in.eof, in.finished, in.err, in.waits = true, true, e.Err, false
		nothing := in.offered == 0 && !in.marked
		if e.Err != nil && (in.Whole || nothing) {
			in.check(e.Err) // or a command would take a part of the input for the whole
		} else if nothing && in.Earlier.Bytes == 0 && in.streams() {
			in.mark(mark{empty: true}) // as the command would run alone
		}
	}
}

func (in *intake) mark(m mark) {
	m.at, in.marked = in.offered, true
	in.marks = append(in.marks, m)
}

// beforeMark returns the bytes of backlog that one batch may take.
func (in *intake) beforeMark() int64 {
	if len(in.marks) == 0 {
		return quota.Unlimited
	}
	return in.marks[0].at - (in.offered - in.backlog.Bytes)
}

// cutOff reports whether what is in the backlog can wait for no more to join it.
func (in *intake) cutOff() bool { return in.eof || len(in.marks) > 0 }

// exhausted reports whether all input so far has been dealt, and no more is expected.
func (in *intake) exhausted() bool { return in.eof && in.backlog.Records == 0 && len(in.marks) == 0 }

// refuse takes no more input, and drops what waits.
func (in *intake) refuse() {
	in.eof, in.finished, in.waits, in.backlog, in.marks = true, true, false, quota.Size{}, nil
	in.emit(Effect{Kind: DropBacklog})
}

// paused reports whether the input has gone quiet, or trickles so slowly that
// what has come should not wait for more.
func (in *intake) paused() bool {
	silence := linePause
	if in.bulk || in.Way == Many {
		silence = bulkPause
	}
	return in.due(in.latest+silence) || in.due(in.since+max(in.sizer.Goal(), longestTrickle))
}

// remaining returns how many records have not been dealt, and whether those are all.
func (in *intake) remaining() (records int64, all bool) {
	if in.eof || in.unread < 0 {
		return in.backlog.Records, in.eof
	}
	return in.backlog.Records + in.unread/in.sizer.RecordSize, true
}

// inputMemory is the part of the budget that reading ahead may use.
func (in *intake) inputMemory() int64 { return in.MaxMemory / 4 * 3 }

// shortOfBatch reports whether the backlog is less than an exact Batch that must
// be sent in one go.
func (in *intake) shortOfBatch() bool {
	return in.Way != Filter && !in.cutOff() && in.backlog.Records < in.Batch && in.backlog.Bytes < min(mostGathered, in.inputMemory())
}

// wants reports whether the producer should go on, if ahead bytes of backlog are useful.
func (in *intake) wants(ahead int64) bool {
	if in.backlog.Records == 0 && len(in.marks) == 0 || in.shortOfBatch() {
		return true
	}
	return in.backlog.Bytes < ahead && len(in.marks) < mostMarks && in.store.InUse() < in.inputMemory()
}

// usualAhead is enough backlog to share the end of the input out evenly, once it
// comes in sight.
func (in *intake) usualAhead() int64 { return max(int64(in.sizer.InUse)*in.sizer.Usual, leastBacklog) }

// atEnd reports whether the last record before a mark, or the last of all, has been dealt.
func (in *intake) atEnd() bool { return in.beforeMark() == 0 || in.eof && in.backlog.Records == 0 }
