package sim

import (
	"container/heap"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gomap/gomap/pipeline/internal/sched"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
)

// forever is when a run that has not ended counts as hung.
const forever = 24 * time.Hour

// A Result is what a run did.
type Result struct {
	Ended   bool
	Failure *effect.Failure
	Took    time.Duration

	Written, SetAside []int // records, in the order of output
	Calls             int   // of records, repeats included
	Starts, Events    int
	Working           time.Duration // the time of all calls, each as if it had a CPU to itself
	PeakMemory        int64
	Progress          sched.Progress // at the end
	Transcript        string         // if it was asked for
}

// A world is one run: the driver, the input and the sink. Its workers are in worker.go.
type world struct {
	Scenario
	Result
	sched   *sched.Scheduler
	store   store
	workers []*worker
	log     *strings.Builder // nil unless there is a transcript
	noted   int              // results in it
	wroteAt time.Duration

	now, idleAt time.Duration // the coordinator is
	agenda      agenda
	alarms      int
	offered     int          // records
	computing   int          // commands
	spent       map[int]bool // the faults that happen once, and have
}

// Run simulates s.
func Run(s Scenario, transcript bool) Result {
	w := &world{Scenario: s, spent: map[int]bool{}}
	if w.Config = s.config(); transcript {
		w.log = new(strings.Builder)
	}
	w.store = newStore(&w.Scenario)
	w.sched, w.workers = sched.New(w.Config, &w.store), make([]*worker, w.Slots())
	w.report(event.Event{Kind: event.Tick})
	for w.after(0, w.produce); len(w.agenda.items) > 0 && !w.Ended && w.now < forever; {
		next := heap.Pop(&w.agenda).(item)
		w.now = next.at
		next.do()
		w.PeakMemory = max(w.PeakMemory, w.store.memory)
	}
	if w.Took, w.Progress = w.now, w.sched.Progress(w.now); transcript {
		w.Transcript = w.log.String()
	}
	return w.Result
}

func (w *world) after(d time.Duration, do func()) {
	w.agenda.added++
	heap.Push(&w.agenda, item{w.now + d, w.agenda.added, do})
}

// report gives the scheduler an event, as soon as the coordinator has time.
func (w *world) report(e event.Event) { w.reportWith(e, nil) }

// reportWith also calls first just before that.
func (w *world) reportWith(e event.Event, first func()) {
	w.idleAt = max(w.idleAt, w.now) + w.EventCost
	w.after(w.idleAt-w.now, func() {
		if w.Events++; first != nil {
			first()
		}
		for _, next := range w.sched.Step(w.now, &e) {
			w.apply(next)
		}
	})
}

func (w *world) note(text string) {
	if w.log == nil {
		return
	}
	if w.noted < len(w.Written) { // writes with nothing between them make one line
		fmt.Fprintf(w.log, "%9.1fms  write %s\n", w.wroteAt.Seconds()*1000, ranges(w.Written[w.noted:]))
		w.noted = len(w.Written)
	}
	fmt.Fprintf(w.log, "%9.1fms  %s\n", w.now.Seconds()*1000, text)
}

func (w *world) apply(e effect.Effect) {
	switch e.Kind {
	case effect.Start:
		w.workers[e.Slot] = startWorker(w, e.Slot)
	case effect.Hook, effect.Open, effect.Feed, effect.Refeed, effect.Close, effect.Reclaim, effect.Admit, effect.Dismiss, effect.Abandon, effect.Keep, effect.Tried:
		w.workers[e.Slot].apply(e)
	case effect.Deliver:
		w.deliver(e)
	case effect.ReadMore:
		w.after(w.Gap, w.produce)
	case effect.Settled:
		w.report(event.Event{Kind: event.InputEnded})
	case effect.Ask:
		w.note("ask whether the input may be split")
		if w.Promise > 0 {
			w.after(w.Promise, func() { w.report(event.Event{Kind: event.Promising}) })
		}
		w.after(w.Verdict, func() {
			w.note("the answer is " + fmt.Sprint(w.Split))
			w.report(event.Event{Kind: event.Decided, Flag: w.Split, N: w.Stride})
		})
	case effect.Notice:
		w.note("notice: " + w.describe(e.Failure))
	case effect.Alarm:
		w.alarms++
		latest := w.alarms
		w.after(max(time.Duration(e.N)-w.now, 0), func() {
			if latest == w.alarms {
				w.report(event.Event{Kind: event.Tick})
			}
		})
	case effect.End:
		w.Ended, w.Failure = true, e.Failure
		w.note("end: " + w.describe(e.Failure))
	default:
		w.store.apply(e)
	}
}

// produce offers what comes next in the input.
func (w *world) produce() {
	first := w.offered + 1
	switch {
	case slices.Contains(w.Breaks, w.offered) && !w.spent[-w.offered]:
		w.spent[-w.offered] = true
		w.report(event.Event{Kind: event.Break})
		return
	case w.offered == w.Records:
		w.report(event.Event{Kind: event.Drained})
		return
	case slices.Contains(w.Known, first):
		w.offered, w.store.known = first, append(w.store.known, first)
		w.report(event.Event{Kind: event.Known, Size: w.store.size(1), N: int64(w.ResultSize)})
		return
	case slices.Contains(w.Repeats, first):
		w.offered, w.store.repeats = first, append(w.store.repeats, first)
		w.report(event.Event{Kind: event.Repeated, Size: w.store.size(1)})
		return
	}
	last := min(w.offered+max(int(min(w.BlockSize, 1<<20))/w.RecordSize, 1), w.Records)
	if w.Gap > 0 {
		last = first
	}
	for _, known := range slices.Concat(w.Known, w.Repeats) {
		if known > first {
			last = min(last, known-1)
		}
	}
	for _, at := range w.Breaks {
		if at >= first {
			last = min(last, at)
		}
	}
	e := event.Event{Kind: event.Offered, Size: w.store.size(last - w.offered), N: int64((w.Records - last) * w.RecordSize)}
	if w.offered = last; w.Piped || w.Gap > 0 {
		e.N = -1
	}
	w.reportWith(e, func() { w.store.offer(first, last) })
}

func (w *world) deliver(e effect.Effect) {
	b := w.store.batch(e.Batch.ID)
	results, memory := b.takeOutput()
	if w.Written = append(w.Written, results...); len(results) > 0 {
		w.wroteAt = w.now
	}
	if e.Flag && e.Failure != nil && e.N == effect.Counted {
		w.SetAside = append(w.SetAside, b.records...)
		w.note("set aside " + ranges(b.records))
	}
	w.after(w.Reader*time.Duration(len(results)), func() {
		w.reportWith(event.Event{Kind: event.Delivered}, func() { w.store.memory -= memory })
	})
}

func (w *world) describe(f *effect.Failure) string {
	if f == nil {
		return "success"
	}
	text := []string{
		"failed", "failed after its last reply", "timed out", "not ready", "not reading", "not exiting", "input unread", "miscounted",
		"the command is at fault", "too many failures", "it is buffering", "going on with fewer workers",
	}[f.Kind]
	if f.Batch.Records > 0 {
		text += " on " + stretch(f.Batch, f.Through)
	}
	return text
}

// stretch names the records from the first of one batch to the last of another.
func stretch(from, through effect.Batch) string {
	var records []int
	for record := from.Before.Records; record < through.Before.Records+through.Records; record++ {
		records = append(records, int(record)+1)
	}
	return ranges(records)
}

// The agenda is what will happen, soonest first, and otherwise in the order of adding.
type agenda struct {
	items []item
	added int
}

type item struct {
	at     time.Duration
	serial int
	do     func()
}

func (a *agenda) Len() int      { return len(a.items) }
func (a *agenda) Swap(i, j int) { a.items[i], a.items[j] = a.items[j], a.items[i] }
func (a *agenda) Push(x any)    { a.items = append(a.items, x.(item)) }

func (a *agenda) Less(i, j int) bool {
	p, q := &a.items[i], &a.items[j]
	return p.at < q.at || p.at == q.at && p.serial < q.serial
}

func (a *agenda) Pop() any {
	last := a.items[len(a.items)-1]
	a.items = a.items[:len(a.items)-1]
	return last
}
