package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
)

const (
	// pipeSize is the bytes that can be on their way to a command, or from it.
	pipeSize = 64 << 10
	// turn is how long a worker goes on with the jobs of one batch.
	turn = 50 * time.Millisecond
)

var errFailed = errors.New("it failed")

// A worker is a model of one, and of its link.
type worker struct {
	*world
	slot   int
	ready  bool
	gone   bool
	paused bool // something that it waits for will wake it

	inputs  []*input // the first is that of its command
	unsent  int64    // the bytes of them that no pipe holds
	sending []int    // results that wait for Admit, or to be kept
	then    func()   // what follows them
}

// An input is what one command gets, and what becomes of it.
type input struct {
	unread []int
	closed bool
	watch  bool

	started, exited bool
	began, cpu      time.Duration
	toldRead        time.Duration // when the coordinator last heard of its input
	toldPrinted     time.Duration // and of its output
	read, done      int
	givenBack       int
	pending         []int // records that it has read and not worked on
	unprinted       []int
}

func startWorker(world *world, slot int) *worker {
	w := &worker{world: world, slot: slot}
	others := len(slices.DeleteFunc(slices.Clone(world.workers), func(w *worker) bool { return w == nil || w.gone }))
	if w.say("starts"); w.MostWorkers > 0 && others >= w.MostWorkers || slot < w.Refused {
		w.exit(event.NoResources)
	}
	w.wait(w.Spawn+w.RoundTrip, func() {
		w.ready = true
		w.tell(event.Event{Kind: event.Ready})
	})
	return w
}

func (w *worker) say(text string) { w.note(fmt.Sprintf("slot %d %s", w.slot+1, text)) }

func (w *worker) tell(e event.Event) {
	e.Slot = w.slot
	w.report(e)
}

// wait does nothing for d, and then goes on with then.
func (w *worker) wait(d time.Duration, then func()) {
	w.paused = true
	w.after(d, func() {
		if !w.gone {
			w.paused = false
			then()
			w.work()
		}
	})
}

// compute waits for d of CPU time, which commands share.
func (w *worker) compute(in *input, d time.Duration, then func()) {
	if w.Waits || w.Remotes > 0 {
		w.wait(d, then)
		return
	}
	in.cpu += d
	w.computing++
	d = max(d, d*time.Duration(w.computing)/time.Duration(w.cores()))
	w.after(d, func() { w.computing-- })
	w.wait(d, then)
}

func (w *worker) exit(loss event.Loss) {
	if !w.gone {
		w.gone = true
		w.setUnsent(0)
		w.tell(event.Event{Kind: event.Gone, Loss: loss, Err: errFailed})
		w.tell(event.Event{Kind: event.Vacated})
	}
}

func (w *worker) apply(e effect.Effect) {
	switch e.Kind {
	case effect.Hook:
		w.tell(event.Event{Kind: event.Hooked})
	case effect.Open:
		w.inputs = append(w.inputs, &input{watch: e.Flag})
	case effect.Feed, effect.Refeed:
		records, in := w.store.feed(e), w.inputs[len(w.inputs)-1]
		if e.N == 0 {
			w.say("gets " + ranges(records))
		} else if len(records) < in.givenBack {
			w.say("keeps only " + ranges(records))
		}
		w.after(w.RoundTrip, func() {
			in.unread = append(in.unread, records...)
			w.work()
		})
		if !w.gone {
			w.setUnsent(w.unsent + w.store.size(len(records)).Bytes)
		}
	case effect.Close:
		in := w.inputs[len(w.inputs)-1]
		if w.Way == config.Persistent {
			w.say("gets the end of its input")
		}
		w.after(w.RoundTrip, func() {
			in.closed = true
			w.work()
		})
	case effect.Reclaim:
		w.after(0, w.giveBack)
	case effect.Admit:
		w.printed()
	case effect.Keep:
		n := len(w.sending)
		if e.N > 0 {
			n = int(e.N)
		}
		w.store.keep(e, w.sending[:n])
		w.sending = w.sending[n:]
	case effect.Tried:
		if e.Failure != nil {
			w.say("fails on " + stretch(e.Batch, e.Batch))
		}
	case effect.Abandon, effect.Dismiss:
		if e.Kind == effect.Abandon && !w.gone {
			w.say("is ended")
		}
		w.exit(event.Dismissed)
	}
	w.after(0, w.work)
}

// giveBack drops what the command has not read.
func (w *worker) giveBack() {
	if w.gone || len(w.inputs) == 0 || w.inputs[0].exited || !w.inputs[0].closed {
		return
	}
	in := w.inputs[0]
	in.givenBack, in.unread, in.closed = len(in.unread), nil, false
	w.setUnsent(0)
	w.tell(event.Event{Kind: event.Reclaimed, N: w.store.size(in.read).Bytes})
}

// setUnsent accounts for the input that waits, which is memory unless a batch holds it too.
func (w *worker) setUnsent(bytes int64) {
	if !w.InputInFile && !w.KeepsInput() {
		w.store.memory += max(bytes, pipeSize) - max(w.unsent, pipeSize)
	}
	w.unsent = bytes
}

// work takes the worker's next step, if it can.
func (w *worker) work() {
	if w.paused || w.gone || !w.ready || len(w.inputs) == 0 {
		return
	}
	switch in := w.inputs[0]; {
	case in.exited:
		if w.read(in, len(in.unread)); in.closed {
			w.inputs = w.inputs[1:]
			w.work()
		}
	case !in.started:
		if w.Way > config.Persistent && !in.closed { // jobs come as a whole
			return
		}
		in.started, in.began = true, w.now
		if w.Way == config.Each || w.Way == config.Function {
			w.work()
			return
		}
		w.Starts++
		w.compute(in, w.Startup, func() {})
	case len(in.pending) > 0:
		w.call(in)
	case len(in.unread) > 0:
		if in.pending = w.read(in, w.ReadAhead); in.watch && (len(in.unread) == 0 || w.now >= in.toldRead+w.Gather) {
			in.toldRead = w.now
			w.tell(event.Event{Kind: event.Read, N: w.store.size(in.read).Bytes})
		}
		w.call(in)
	case in.closed:
		w.finish(in, w.Broken)
	}
}

// read takes up to n records off the link.
func (w *worker) read(in *input, n int) []int {
	records := in.unread[:min(n, len(in.unread))]
	in.unread, in.read = in.unread[len(records):], in.read+len(records)
	if before := w.unsent; len(records) > 0 {
		// The sender hears of it now and then, as the pipe makes room.
		if w.setUnsent(before - w.store.size(len(records)).Bytes); w.unsent == 0 || w.unsent/w.BlockSize != before/w.BlockSize {
			w.tell(event.Event{Kind: event.Sent, N: max(w.unsent-pipeSize, 0)})
		}
	}
	return records
}

// call works on the records that the command has read, up to one that is special.
func (w *worker) call(in *input) {
	var took time.Duration
	for i, record := range in.pending {
		w.Calls++
		cost := w.cost(record)
		if w.Way == config.Each {
			w.Starts++
			cost += w.Startup
		}
		took, w.Working = took+cost, w.Working+cost
		if fault := w.fault(in, record); fault != nil {
			w.compute(in, took, fault)
			return
		}
		if in.done++; !slices.Contains(w.Skipped, record) {
			in.unprinted = append(in.unprinted, record)
		}
		if full := len(in.unprinted) > w.Buffer || len(in.unprinted)*w.ResultSize >= pipeSize; full || i == len(in.pending)-1 {
			in.pending = in.pending[i+1:]
			w.compute(in, took, func() {
				if w.Way == config.Each && w.now-in.began > turn {
					w.finish(in, false)
				} else if full && !w.gathers(in, took) {
					w.print(in, func() {})
				}
			})
			return
		}
	}
}

// gathers reports whether the worker holds back what a command has printed, which took so long.
func (w *worker) gathers(in *input, took time.Duration) bool {
	switch {
	case w.Way == config.Function:
		return true
	case len(in.unprinted)*w.ResultSize >= pipeSize:
		return false
	case w.Way == config.Each: // brief jobs leave together
		return took < w.Gather
	}
	return len(in.pending)+len(in.unread) > 0 && w.now < in.toldPrinted+w.Gather
}

// fault returns what the command does in place of answering record, if anything.
func (w *worker) fault(in *input, record int) func() {
	once := func(l List) bool {
		hit := slices.Contains(l, record) && !w.spent[record]
		if hit {
			w.spent[record] = true
		}
		return hit
	}
	switch {
	case slices.Contains(w.Stuck, record):
		return func() { w.paused = true }
	case once(w.Kills):
		return func() {
			w.say("dies")
			w.exit(event.Died)
		}
	case w.Broken, w.now < w.Outage, slices.Contains(w.Bad, record), once(w.Flaky):
		return func() {
			if w.Buffer > 0 && w.Way <= config.Persistent || w.Way == config.Many {
				in.unprinted = nil
			}
			w.finish(in, true)
		}
	}
	return nil
}

// print sends what the command has not yet printed, and then calls then.
func (w *worker) print(in *input, then func()) {
	if len(in.unprinted) == 0 {
		then()
		return
	}
	w.sending, in.unprinted, in.toldPrinted, w.then, w.paused = in.unprinted, nil, w.now, then, true
	w.tell(event.Event{Kind: event.Arriving, Size: quota.Size{Bytes: int64(len(w.sending) * w.ResultSize)}})
}

func (w *worker) printed() {
	n := len(w.sending)
	e := event.Event{Kind: event.Printed, Slot: w.slot, Size: quota.Size{Records: int64(n), Bytes: int64(n * w.ResultSize)}}
	e.Digest, e.Unique = uint32(w.sending[n-1]), true
	w.reportWith(e, func() { w.wait(0, w.then) })
}

// finish ends the command.
func (w *worker) finish(in *input, failed bool) {
	w.print(in, func() {
		exit := event.Exit{Starts: 1, Consumed: w.store.size(in.read).Bytes, Took: w.now - in.began, CPU: in.cpu, Done: int64(in.done)}
		exit.Crowding = w.computing / (2 * w.cores())
		if in.exited = true; failed {
			exit.Err, exit.Status, exit.Failed = errFailed, 1, 1
			if w.Way == config.Many {
				exit.Done, exit.Failed = 0, int64(in.read+len(in.unread))
			}
		}
		w.tell(event.Event{Kind: event.Ended, Exit: exit})
	})
}
