package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
)

// An opening measures a filter without spending a start-up on it. The first
// batch is fed in growing steps, each once the last has been read, which shows
// the start-up and then the pace. Meanwhile the other commands start with no
// input. Then all of them get batches of the right size.
//
// While it is undecided whether the input may be split, the opening goes on, and
// no other command starts.
type opening struct {
	batch *state.Batch // nil unless it is going on
	tried bool

	alone     bool          // its command started before the others could
	slow      bool          // its command takes long to start
	firstRead time.Duration // 0 until it has
	through   int64         // records that it has surely finished with
	before    int64         // records before the latest step
}

func (f *filter) shouldOpen() bool {
	remaining, all := f.in.Remaining()
	worthwhile := f.Undecided || remaining > 2*int64(f.sizer.InUse) || !all && f.in.Backlog.Bytes >= tuning.LeastBacklog
	return worthwhile && !f.opening.tried && f.Automatic() && !f.endless() && f.Rate == 0 &&
		!slices.ContainsFunc(f.Nodes, func(n config.Node) bool { return n.RoundTrip > tuning.FarAway })
}

// prepareOthers starts commands on idle workers, for the batches that they will
// get, or first asks whether they may.
func (f *filter) prepareOthers() {
	if f.Undecided {
		if f.in.Backlog.Records > tuning.FewRecords || f.opening.slow && f.in.Backlog.Records > 0 {
			f.ask()
		}
		return
	}
	if f.BatchHooks || f.Numbered || f.onHold {
		return
	}
	remaining, _ := f.in.Remaining()
	for _, w := range f.crew.Slots[:min(int64(f.sizer.InUse), remaining/2)] {
		if w.Idle() && f.crew.Available(w) {
			f.crew.Open(w, 0, f.Timeout > 0 || f.Watch)
			w.Command.Primed = true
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
	case b != f.ledger.Filling || b.Worker == nil:
		o.batch, f.want = nil, quota.Quota{}
		return
	case f.Undecided && f.in.AtEnd(): // one process was enough
		o.batch = nil
		f.end(b)
		return
	case f.Undecided && f.in.Backlog.Records == 0 && f.stalled():
		f.ask()
	}
	w := b.Worker
	if o.firstRead == 0 && !f.hasRead(w) {
		return
	}
	o.through = max(o.through, (w.Command.Consumed-tuning.CommandReadAhead)/f.sizer.RecordSize)
	window := max((o.firstRead-b.Began)/tuning.OpeningShare, tuning.ShortestOpening) + 3*w.Node.RoundTrip
	if remaining, _ := f.in.Remaining(); b.Bytes <= tuning.CommandReadAhead && remaining*f.sizer.RecordSize > int64(f.sizer.Slots)*tuning.EnoughMeasured {
		window = max(window, tuning.PatientOpening)
	}
	if w.Starved() {
		o.through, o.before = max(o.through, o.before), b.Records
		if f.want.Records = f.nextStep(b); f.want.Records <= 0 || f.in.Backlog.Records == 0 || b.Bytes >= tuning.EnoughMeasured {
			window = 0
		}
	}
	switch {
	case f.Undecided && f.in.Backlog.Records == 0, f.Undecided && f.want.Records > 0, !f.Due(o.firstRead + window):
	case f.Undecided:
		f.ask()
	default:
		startup := o.firstRead - b.Began
		if o.alone && f.Local() { // they will share the CPUs
			startup *= time.Duration(max(f.sizer.InUse/f.CPUs, 1))
		}
		f.sizer.Opened(startup, sizing.Sample{Records: o.through, Took: f.Now - o.firstRead})
		f.sizer.Printing = float64(b.Produced) / float64(max(b.Bytes, 1))
		// Less may be unread in a pipeline, and pass for quick.
		f.sizer.Sure = f.sizer.Sure && (b.Bytes > tuning.CommandReadAhead || f.sizer.InUse == f.sizer.Slots)
		o.batch = nil
		f.widen()
		f.want = f.quota(w, b.Records).Less(b.Size)
	}
}

// hasRead reports whether the first command has begun to read, or had its time to.
func (f *filter) hasRead(w *state.Worker) bool {
	o := &f.opening
	if !w.Ready {
		return false
	}
	if w.Command.Consumed == 0 {
		if !o.slow && f.Due(o.batch.Began+tuning.SlowStart) {
			o.slow = true
			f.sizer.SlowStart()
			f.prepareOthers()
		}
		if f.Undecided || !f.Due(o.batch.Began+tuning.LongestOpening) {
			return false
		}
	}
	o.firstRead = f.Now
	return true
}

// nextStep returns how many more records the first command gets. It stops at half
// its fair share, or while no other may start, at all of it.
func (f *filter) nextStep(b *state.Batch) int64 {
	remaining, all := f.in.Remaining()
	step, total := tuning.StepGrowth*b.Records, remaining+b.Records
	fair := total / int64(f.sizer.Slots)
	if !f.Undecided {
		return min(step, fair/2-b.Records)
	}
	step = min(step, max(tuning.EnoughMeasured/f.sizer.RecordSize, 1))
	switch {
	case !all && f.in.Backlog.Bytes >= tuning.LeastBacklog: // its share is out of sight
		return step
	case !all, total <= tuning.FewRecords: // one at a time shows whether they are slow
		return max(min(step, fair-b.Records), 1)
	}
	return min(step, fair-b.Records)
}
