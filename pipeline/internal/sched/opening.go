package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// An opening measures a filter without spending a start-up on it. The first
// batch is fed in growing steps, each once the last has been read, which shows
// the start-up and then the pace. Meanwhile the other commands start with no
// input. Then all of them get batches of the right size.
//
// While it is undecided whether the input may be split, the opening goes on, and
// no other command starts.
type opening struct {
	batch *batch // nil unless it is going on
	tried bool

	slow      bool          // its command takes long to start
	firstRead time.Duration // 0 until it has
	through   int64         // records that it has surely finished with
	before    int64         // records before the latest step
}

func (f *filter) shouldOpen() bool {
	remaining, all := f.in.remaining()
	worthwhile := f.Undecided || remaining > 2*int64(f.sizer.InUse) || !all && f.in.backlog.Bytes >= leastBacklog
	return worthwhile && !f.opening.tried && f.automatic() && !f.endless() && f.Rate == 0 &&
		!slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.RoundTrip > farAway })
}

// prepareOthers starts commands on idle workers, for the batches that they will
// get, or first asks whether they may.
func (f *filter) prepareOthers() {
	if f.Undecided {
		if f.in.backlog.Records > fewRecords || f.opening.slow && f.in.backlog.Records > 0 {
			f.ask()
		}
		return
	}
	if f.BatchHooks || f.Numbered || f.onHold {
		return
	}
	remaining, _ := f.in.remaining()
	for _, w := range f.crew.slots[:min(int64(f.sizer.InUse), remaining/2)] {
		if w.idle() && f.crew.available(w) {
			f.crew.open(w, 0, f.Timeout > 0 || f.Watch)
			w.command.primed = true
		}
	}
}

// steer feeds the next step of the opening, or concludes it.
func (f *filter) steer() {
	o, b := &f.opening, f.opening.batch
	switch {
	case b == nil:
		f.widen()
		return
	case b != f.ledger.filling || b.worker == nil:
		o.batch, f.want = nil, quota.Quota{}
		return
	case f.Undecided && f.in.atEnd(): // one process was enough
		o.batch = nil
		f.end(b)
		return
	case f.Undecided && f.in.backlog.Records == 0 && f.stalled():
		f.ask()
	}
	w := b.worker
	if o.firstRead == 0 && !f.hasRead(w) {
		return
	}
	o.through = max(o.through, (w.command.consumed-commandReadAhead)/f.sizer.RecordSize)
	window := max((o.firstRead-b.Began)/openingShare, shortestOpening) + 3*w.node.RoundTrip
	if w.starved() {
		o.through, o.before = max(o.through, o.before), b.Records
		if f.want.Records = f.nextStep(b); f.want.Records <= 0 || f.in.backlog.Records == 0 || b.Bytes >= enoughMeasured {
			window = 0
		}
	}
	switch {
	case f.Undecided && f.in.backlog.Records == 0, f.Undecided && f.want.Records > 0, !f.due(o.firstRead + window):
	case f.Undecided:
		f.ask()
	default:
		f.sizer.Opened(o.firstRead-b.Began, sizing.Sample{Records: o.through, Took: f.now - o.firstRead})
		// Less may be unread in a pipeline, and pass for quick.
		f.sizer.Sure = f.sizer.Sure && (b.Bytes > commandReadAhead || f.sizer.InUse == f.sizer.Slots)
		o.batch = nil
		f.widen()
		f.want = f.quota(w, b.Records).Less(b.Size)
	}
}

// hasRead reports whether the first command has begun to read, or had its time to.
func (f *filter) hasRead(w *worker) bool {
	o := &f.opening
	if !w.ready {
		return false
	}
	if w.command.consumed == 0 {
		if !o.slow && f.due(o.batch.Began+slowStart) {
			o.slow = true
			f.sizer.SlowStart()
			f.prepareOthers()
		}
		if f.Undecided || !f.due(o.batch.Began+longestOpening) {
			return false
		}
	}
	o.firstRead = f.now
	return true
}

// nextStep returns how many more records the first command gets. It stops at half
// its fair share, or while no other may start, at all of it.
func (f *filter) nextStep(b *batch) int64 {
	remaining, all := f.in.remaining()
	step, total := stepGrowth*b.Records, remaining+b.Records
	fair := total / int64(f.sizer.Slots)
	if !f.Undecided {
		return min(step, fair/2-b.Records)
	}
	step = min(step, max(enoughMeasured/f.sizer.RecordSize, 1))
	switch {
	case !all && f.in.backlog.Bytes >= leastBacklog: // its share is out of sight
		return step
	case !all, total <= fewRecords: // one at a time shows whether they are slow
		return max(min(step, fair-b.Records), 1)
	}
	return min(step, fair-b.Records)
}
