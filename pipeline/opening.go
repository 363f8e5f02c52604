package pipeline

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// slowStart is how long the first command may take to read before memory is
	// spent on seeing how much input there is.
	slowStart = 250 * time.Millisecond
	// longestOpening is when a command that has not read is given its share anyway.
	longestOpening = 5 * time.Second
	// farAway is a round trip at which the steps would cost more than a start.
	farAway = 5 * time.Millisecond
	// gulp is how much a command may have read without having worked on it.
	gulp = 64 << 10
	// enoughMeasured is the bytes after which the cost is known well enough.
	enoughMeasured = 2 << 20
)

// An opening measures a filter without spending a start-up on it. The first
// batch is fed in growing steps, each once the last has been read, which shows
// the start-up and then the pace. Meanwhile the other commands start with no
// input. Then all of them get batches of the right size.
type opening struct {
	slow      bool
	firstRead time.Time
	through   int64 // records that the command has surely finished with
	before    int64 // records before the latest step
}

func (e *engine) shouldOpen() bool {
	return e.way == Filter && !e.opened && e.automatic() && !e.endless() && e.Rate == 0 &&
		e.backlog.Records > 2*int64(e.width) && !slices.ContainsFunc(e.nodes, func(n *node) bool { return n.roundTrip > farAway })
}

// open starts the opening with the batch that is being filled.
func (e *engine) open() {
	e.opening, e.opened = &opening{}, true
	e.want = span.Quota{1, span.Unlimited, span.Exactly}
}

// prime starts commands on idle workers, for the batches that they will get.
func (e *engine) prime() {
	if e.announces {
		return
	}
	for _, s := range e.slots[:min(int64(e.width), e.backlog.Records/2)] {
		if !s.node.lost && (s.worker == nil || s.worker.idle() && s.worker.available()) {
			w := e.workerIn(s)
			w.begin(protocol.Begin{Watch: e.Timeout > 0 || e.measure})
			w.process.primed = true
		}
	}
}

// steerOpening feeds the next step, or concludes.
func (e *engine) steerOpening(now time.Time) {
	o, b := e.opening, e.filling
	w := b.worker
	if o.firstRead.IsZero() {
		if !w.ready {
			return
		}
		if w.process.consumed == 0 {
			if !o.slow && e.due(b.began.Add(slowStart), now) {
				o.slow = true
				e.widen(now)
				e.prime()
			}
			if e.due(b.began.Add(longestOpening), now) {
				o.firstRead = now
				e.concludeOpening(now)
			}
			return
		}
		o.firstRead = now
	}
	o.through = max(o.through, (w.process.consumed-gulp)/e.meanSize)
	window := max(o.firstRead.Sub(b.began)/20, 2*time.Millisecond) + 3*w.slot.node.roundTrip
	if w.process.consumed == w.process.given {
		o.through, o.before = max(o.through, o.before), b.records
		remaining, _ := e.remaining()
		e.want.Records = min(7*b.records, (remaining+b.records)/int64(2*len(e.slots))-b.records)
		if e.want.Records <= 0 || e.backlog.Records == 0 || b.bytes >= enoughMeasured {
			window = 0
		}
	}
	if e.due(o.firstRead.Add(window), now) {
		e.concludeOpening(now)
	}
}

func (e *engine) concludeOpening(now time.Time) {
	o, b := e.opening, e.filling
	e.sizer.opened(o.firstRead.Sub(b.began), sample{o.through, now.Sub(o.firstRead)})
	e.sizer.sure = e.sizer.sure && (b.bytes > gulp || e.width == len(e.slots)) // less may be unread in a pipeline
	e.opening, e.widenAt = nil, time.Time{}
	e.want = e.quota(b.worker.slot, b.records, now).Less(span.Queue{Records: b.records, Bytes: b.bytes})
}
