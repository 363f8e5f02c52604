package serve

import (
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/workerproc/protocol"
)

// No event says that a pipe has been read. So a feeder that must report it looks, after
// an eighth of the time since it last had anything to feed, within these bounds.
const soonestLook, latestLook = 50 * time.Microsecond, 10 * time.Millisecond

// reportStep is how many bytes of the coordinator's memory a command is given before any
// feeder reports, so that they can be used again.
const reportStep = 2 << 20

// A feeder moves a batch from the link to a command's stdin, and never waits for either.
type feeder struct {
	*worker
	// Keeping the read end lets us count what the command left unread.
	stdin, pipe fdio.FD
	capacity    int
	w           *fdio.Writer
	earlier     int64          // bytes that the command read before w was made
	requests    fdio.FD        // to give back the rest
	part        *protocol.Part // that is on its way
	ranges      *nulFinder     // may be nil
	nap         fdio.Nap       // while the pipe drains
	full        int            // what it held when that began

	watch    bool // report what the command has read
	reported int64
	borrowed int // bytes that have come over the link since
	fed      time.Time

	ended bool  // the batch has
	nul   bool  // and held one in what came over the link
	fault error // what was wrong with feeding it
}

func newFeeder(w *worker, watch bool, ranges *nulFinder) (*feeder, error) {
	stdin, pipe, err := fdio.Pipe()
	if err != nil {
		return nil, err
	}
	_ = syscall.SetNonblock(int(pipe), true) // our end only; it cannot fail on a new pipe
	capacity := pipe.Grow(w.spec.InputPipe)
	f := &feeder{worker: w, stdin: stdin, pipe: pipe, capacity: capacity, w: fdio.NewWriter(pipe, capacity), watch: watch, ranges: ranges, requests: fdio.FD(syscall.Stdin)}
	f.takeRequests() // which were about the last batch
	return f, nil
}

// feed moves what it can, and returns what to wait for before it is called again, and for
// how long at most. A nil feeder waits for nothing.
func (f *feeder) feed() (fdio.Watch, time.Duration) {
	nothing := fdio.None.Bytes()
	if f == nil {
		return nothing, fdio.Forever
	}
	before := f.w.Written()
	if f.full > 0 {
		f.nap.End(f.full-f.stdin.Pending(), f.full)
	}
	isFull := f.fill()
	if f.w.Written() > before {
		f.fed = time.Now()
	}
	look := f.report()
	switch f.full = 0; {
	case f.pipe == fdio.None:
		return nothing, look
	case !isFull:
		return f.in.Arrival(), look
	case f.w.Written() == before:
		return f.pipe.Room(), fdio.Forever
	}
	f.full = f.stdin.Pending()
	return nothing, f.nap.Begin()
}

// fill moves parts until the link has no more, or the pipe is full or has been once over.
func (f *feeder) fill() (isFull bool) {
	for enough := f.w.Written() + int64(f.capacity); f.pipe != fdio.None; f.part = nil {
		if f.part == nil && (f.w.Written() > enough || !f.in.Readable(0) || !f.nextPart()) {
			break
		}
		switch err := f.movePart(); {
		case errors.Is(err, fdio.ErrFull):
			return true
		case errors.Is(err, protocol.ErrPending):
			return false
		case errors.Is(err, io.ErrUnexpectedEOF):
			endTree(syscall.SIGTERM) // or the command would take half a batch for a whole
		case err != nil:
			f.fault = err
			f.closePipe()
		}
	}
	return false
}

func (f *feeder) movePart() error {
	moved, at := f.part.Range, f.earlier+f.w.Written()
	err := f.part.TryMoveTo(f.w)
	if moved.Size -= f.part.Size; moved.File != fdio.None {
		f.ranges.add(moved, at)
	}
	return err
}

// nextPart starts one, and reports whether the batch had any left.
func (f *feeder) nextPart() bool {
	part, err := f.in.NextPart()
	nul := errors.Is(err, protocol.ErrNUL)
	switch f.nul = f.nul || nul; {
	case err == nil:
		f.part, f.borrowed = &part, f.borrowed+part.OnLink()
	case nul, errors.Is(err, io.EOF):
		f.ended = true
		f.closePipe()
	default:
		endTree(syscall.SIGTERM) // likewise
	}
	return err == nil
}

// report tells the coordinator what the command has read, and returns when to look again.
func (f *feeder) report() time.Duration {
	if !f.watch && f.borrowed < reportStep {
		return fdio.Forever
	}
	consumed := f.consumed()
	if consumed > f.reported {
		f.reported, f.borrowed = consumed, 0
		f.out.Consumed(consumed)
	}
	if !f.watch || consumed == f.earlier+f.w.Written() {
		return fdio.Forever
	}
	return min(max(time.Since(f.fed)/8, soonestLook), latestLook)
}

// consumed returns how many bytes the command has read.
func (f *feeder) consumed() int64 { return f.earlier + f.w.Written() - int64(f.stdin.Pending()) }

// skipRest drops what the command, which is done, did not get. An error is one of the link.
func (f *feeder) skipRest() error {
	if f.closePipe(); f.ended {
		return nil
	}
	return f.in.Discard()
}

func (f *feeder) closePipe() {
	f.pipe.Close()
	f.pipe = fdio.None
}

func (f *feeder) close() {
	f.closePipe()
	f.stdin.Close()
}
