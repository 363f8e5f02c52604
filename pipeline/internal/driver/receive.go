package driver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"syscall"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/driver/beside"
	"github.com/gomap/gomap/pipeline/internal/driver/replies"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// errAbandoned ends the receiving from a worker whose results are not wanted.
var errAbandoned = errors.New("the worker was abandoned")

// A receiver is the direction of a link that comes from the worker. It implements
// protocol.Receiver, whose methods take the lock themselves.
type receiver struct {
	*worker
	hasRoom  sync.Cond
	admitted bool
	spill    effect.Spill
	printed  span.Span       // what the scheduler is being told of, and has not kept
	status   protocol.Status // likewise
	tap      *beside.Tap     // nil unless its command is the first of an Exam

	replies *replies.Cutter // nil if results are just bytes; belongs to the goroutine
}

// run is the receiving goroutine. It returns nil if the worker echoed the stop.
func (r *receiver) run(link *protocol.Link) error {
	to := protocol.Receiver(r)
	if r.d.spec.Arguments != nil {
		to = &r.jobs
	}
	err := link.Receive(to)
	r.replies.Reset()
	return err
}

func (r *receiver) admit(spill effect.Spill) {
	r.admitted, r.spill = true, spill
	r.hasRoom.Signal()
}

func (r *receiver) Data(from buffer.Splicer, size int) error { return r.take(from, size, false, nil) }

// take adds size bytes to the result, and writes them to copied too, unless that is
// nil. It has read none of a job's if it returns errAbandoned.
func (r *receiver) take(from buffer.Splicer, size int, stderr bool, copied io.Writer) (err error) {
	for taken := 0; size > 0 && err == nil; size -= taken {
		taken, err = r.takeSome(from, size, stderr, copied)
	}
	return err
}

// takeSome takes all of them, unless it parks the first.
func (r *receiver) takeSome(from buffer.Splicer, size int, stderr bool, copied io.Writer) (int, error) {
	d := r.d
	d.mu.Lock()
	r.admitted = false
	for r.step(event.Event{Kind: event.Arriving, Size: quota.Size{Bytes: int64(size)}}); !r.admitted && !r.abandoned; {
		r.hasRoom.Wait()
	}
	if r.replies == nil && d.command.ReplyFormat != nil {
		c := &d.settings
		r.replies = replies.New(d.Pool, d.command.ReplyFormat, d.MaxRecord, d.command.Split.HeaderLines, min(d.MaxRecord, int(c.MaxMemory)), c.Way == config.Persistent && c.KeepsInput())
	}
	abandoned, spill, copied := r.abandoned, r.spill, cmp.Or(copied, r.tap.Writer())
	d.mu.Unlock()
	if abandoned {
		return 0, errAbandoned
	}

	var (
		s           span.Span
		err, broken error
		source      io.Reader = from
	)
	if copied != nil {
		source = io.TeeReader(from, copied)
	}
	switch {
	case r.replies != nil:
		if err = r.replies.Read(source, size); err == nil {
			s, broken = r.replies.Cut(false)
		}
	case spill == effect.InMemory && copied == nil && !stderr:
		s.Piece, err = d.Pool.Park(from, size)
		size = s.Len()
	default:
		if s.Piece, err = d.Pool.Read(source, size); err == nil && spill != effect.InMemory {
			s.Piece, _ = d.Pool.Spill(s.Piece) // to spare the lock; keep tries again, and reports
		}
	}
	if err != nil {
		s.Release()
		return 0, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s.Stderr = stderr
	r.print(s, false)
	r.checkReplies(broken)
	return size, nil
}

// print tells the scheduler of s, and drops what it does not keep.
func (r *receiver) print(s span.Span, unterminated bool) {
	e := event.Event{Kind: event.Printed, Size: quota.Size{Records: int64(s.Records), Bytes: int64(s.Len())}, Flag: unterminated}
	if r.replies != nil {
		e.Digest, e.Unique = r.replies.Digest()
		r.d.collector.offerHeader(r.replies.Header())
	}
	if r.printed = s; s.Len() > 0 {
		r.step(e)
	}
	r.d.collector.drop(r.printed)
	r.printed = span.Span{}
}

// keep adds what was printed, or its first replies, to the result of a batch.
func (r *receiver) keep(e *effect.Effect) error {
	d, kept := r.d, r.printed
	if r.printed = (span.Span{}); e.N > 0 && int64(kept.Records) > e.N {
		kept, r.printed = kept.Split(d.command.ReplyFormat.Prefix(kept.Bytes(), int(e.N), math.MaxInt))
	}
	err := d.store.Spill(&kept, e.Spill)
	if b := d.store.Batch(e.Batch.ID); b.Routed != nil {
		b.Routed.Replies[e.Slot] = append(b.Routed.Replies[e.Slot], kept)
	} else {
		b.Output = append(b.Output, kept)
	}
	return err
}

func (r *receiver) checkReplies(broken error) {
	if broken != nil && !r.abandoned {
		r.d.stop(r.slot.blame(fmt.Errorf("a reply of %s is broken, so %w: %w", r.d.Name, failure.ErrUntrusted, broken)))
	}
}

func (r *receiver) Consumed(n int64) {
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	r.tap.Consumed(n)
	r.out.repay(n)
	r.step(event.Event{Kind: event.Read, N: max(n-r.out.headers[0], 0)})
}

func (r *receiver) Unread(consumed int64) {
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	r.out.resume(consumed)
	r.step(event.Event{Kind: event.Reclaimed, N: max(consumed-r.out.headers[0], 0)})
}

func (r *receiver) Notice(n protocol.Notice) { r.d.notice(n.Text(r.d.Name)) }

func (r *receiver) End(status protocol.Status) error {
	d := r.d
	d.Log.AwaitRoom(d.ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.abandoned {
		return errAbandoned
	}
	if b, _ := d.sched.Working(r.slot.index); status.NUL && !d.Inlet.endsWith(b) {
		status.Exit, status.Fault, status.Blameless = failure.StatusError, d.spec.NULFault, true
	}
	fault := r.judge(&status)
	signal := syscall.Signal(status.Signal)
	exit := event.Exit{
		Err: fault, Status: int(status.Exit), Blameless: status.Blameless, Signalled: signal != 0, Killed: signal == syscall.SIGKILL || signal == syscall.SIGTERM,
		Starts: int64(status.Starts), Consumed: max(status.Consumed-r.out.headers[0], 0), Took: status.Took, CPU: status.CPU,
		Done: status.Done, Failed: status.Failed,
	}
	if d.settings.Way == config.Filter && !r.slot.node.Remote && (status.Took > tuning.ShortestBatch || len(d.slots) > tuning.Narrowest) {
		exit.Crowding = machine.Crowding()
	}
	var broken error
	if fault == nil && d.settings.Way == config.Persistent {
		broken = r.printLast()
		d.command.Note(exit.Status)
	}
	r.replies.Reset()
	r.out.repay(status.Consumed)
	r.out.loans.WriteOff()
	if exit.Err == nil { // what a failure left out shows nothing
		r.tap.End()
	}
	r.out.headers, r.tap, r.status = r.out.headers[:copy(r.out.headers, r.out.headers[1:])], nil, status
	r.step(event.Event{Kind: event.Ended, Exit: exit})
	r.status = protocol.Status{}
	r.checkReplies(broken)
	return nil
}

// judge returns why a batch has failed, if it has, and puts its status in place of the exit
// status. A failure that the script hides is none if the script had all the input, as it would alone.
func (r *receiver) judge(status *protocol.Status) error {
	d := r.d
	if status.Fault != "" {
		return d.commandFailure(r.slot, *status)
	}
	b, _ := d.sched.Working(r.slot.index)
	drained := status.Consumed-r.out.headers[0] >= b.Bytes
	own, ending := d.command.Statuses.Judge(int(status.Exit), status.Notes, drained)
	hadAll := d.command.Split.Whole || drained && b.Before.Bytes == 0 && d.Inlet.endsWith(b) && !d.settings.KeepGoing
	if ending == script.Hid && !hadAll {
		status.Exit = 1
		return &failure.Error{Status: 1, What: "a stage of " + d.Name + " failed", Node: r.slot.node.Name, Err: failure.Hidden(own)}
	}
	if status.Exit = int32(own); ending == script.Failed {
		return d.commandFailure(r.slot, *status)
	}
	return nil
}

// printLast passes on what only the end of a command's output has made whole.
func (r *receiver) printLast() (broken error) {
	if r.replies == nil {
		return nil
	}
	// Without replies no line is the last of all, so each needs its end.
	last, terminated, broken := r.replies.Finish(r.d.settings.Unanswered && len(r.d.slots) > 1)
	r.print(last, !terminated)
	return broken
}
