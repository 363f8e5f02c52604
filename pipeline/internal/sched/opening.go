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
// no other command starts, unless the answer is promising.
type opening struct {
	batch *state.Batch // nil unless it is going on
	tried bool

	alone     bool          // its command started before the others could
	slow      bool          // its command takes long to start
	promising bool          // see event.Promising
	firstRead time.Duration // 0 until it has
	stepRead  time.Duration // when it had read all of the latest step
	through   int64         // records that it has surely finished with
	before    int64         // records before the latest step
	rehearsed int64         // records that it may have at once; see event.Rehearsed
}

func (f *filter) shouldOpen() bool {
	remaining, all := f.in.Remaining()
	worthwhile := f.Undecided || remaining > 2*int64(f.sizer.InUse) || !all && f.in.Backlog.Bytes >= tuning.LeastBacklog
	return worthwhile && !f.opening.tried && f.Automatic() && !f.endless() && f.Rate == 0 &&
		!slices.ContainsFunc(f.Nodes, func(n config.Node) bool { return n.RoundTrip > tuning.FarAway })
}

// prepareOthers starts commands on idle workers, for the batches that they will get.
func (f *filter) prepareOthers() {
	if f.Undecided && !f.opening.promising || f.BatchHooks || f.Numbered || f.onHold {
		return
	}
	remaining, _ := f.in.Remaining()
	for _, w := range f.crew.Slots[:min(int64(f.sizer.InUse), remaining/2)] {
		if w.Idle() && f.crew.Available(w) && f.crew.MayStart(w) {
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
	case f.Undecided && !f.asked && f.needsOthers(b):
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
		if o.before < b.Records {
			o.stepRead = f.Now
		}
		o.through, o.before = max(o.through, o.before), b.Records
		if f.want.Records = f.nextStep(b); f.want.Records <= 0 || f.in.Backlog.Records == 0 || b.Bytes >= tuning.EnoughMeasured {
			window = 0
		}
	}
	switch {
	case f.Undecided && w.Starved() && f.want.Records <= 0:
		f.ask()
	case !f.Undecided && f.Due(o.firstRead+window):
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

// needsOthers reports whether the first command seems not to get through the input in a moment.
func (f *filter) needsOthers(b *state.Batch) bool {
	remaining, _ := f.in.Remaining()
	switch o := &f.opening; {
	case f.in.Backlog.Records == 0:
		return f.stalled()
	case remaining*f.sizer.RecordSize > tuning.LongInput:
		return true
	case remaining <= tuning.FewRecords && o.firstRead == 0:
		return o.slow
	case remaining <= tuning.FewRecords: // a start would take as long again
		return f.Due(o.firstRead + tuning.Moment)
	}
	return b.Worker.Ready && f.Due(b.Began+tuning.Moment)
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
		}
		if f.Undecided || !f.Due(o.batch.Began+tuning.LongestOpening) {
			return false
		}
	}
	o.firstRead = f.Now
	return true
}

// nextStep returns how many more records the first command gets. It stops at half
// its fair share. While no other may start it gets all of that, and then more if it keeps up.
func (f *filter) nextStep(b *state.Batch) int64 {
	remaining, all := f.in.Remaining()
	step, total := tuning.StepGrowth*b.Records, remaining+b.Records
	fair := total / int64(f.sizer.Slots)
	if !f.Undecided {
		return min(step, fair/2-b.Records)
	}
	step = min(step, max(tuning.EnoughMeasured/f.sizer.RecordSize, 1))
	switch {
	case b.Records < f.opening.rehearsed:
		return f.opening.rehearsed - b.Records
	case !all && f.in.Backlog.Bytes >= tuning.LeastBacklog: // its share is out of sight
		return step
	case !all, total <= tuning.FewRecords: // one at a time shows whether they are slow
		return max(min(step, fair-b.Records), 1)
	case b.Records < fair:
		return min(step, fair-b.Records)
	}
	return min(step, f.beyondShare(b, fair))
}

// beyondShare returns the step for a first command that has had its fair share. It is
// small, since the next records may be slow. A command that has printed little may
// be only gathering its input, and would leave no work for the others, so it gets none.
func (f *filter) beyondShare(b *state.Batch, fair int64) int64 {
	o := &f.opening
	if tuning.LeastPrinting*b.Produced < b.Bytes || f.Now > o.stepRead+tuning.PromptOutput {
		return 0
	}
	brief := o.through * int64(tuning.ShortestBatch) / int64(f.Now-o.firstRead+1)
	return max(min(fair/2, brief), 1)
}
