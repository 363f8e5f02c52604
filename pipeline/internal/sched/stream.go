package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
)

// stream is the way to run in which one process reads many batches, and replies
// to each record. Counting the replies tells which batch they belong to.
type stream struct {
	*dealer
	search search

	// What is known of how the command answers.
	flushes bool          // each record, without waiting for others
	stalled bool          // it seemed to, but then fell silent
	answers bool          // at all
	longest time.Duration // wait for a batch's replies
	warned  bool          // that it may be buffering
}

// replies is the part of a batch that only a stream uses.
type replies struct {
	owed      int64  // that are still due
	end       int64  // bytes that the process must read to have read the batch
	lastReply uint32 // its digest, if that is known
	trial     int64  // unless 0, the batches of this trial get a process to themselves
	guess     bool   // it is the record that a crash seemed to be about
	doubt     *doubt
}

func newStream(d *dealer) *stream { return &stream{dealer: d, search: search{dealer: d}} }

func (s *stream) deal() bool {
	if s.widen(); !s.permitted() {
		return false
	}
	if s.dealRedo() || s.passMark(len(s.in.marks) > 0 && s.starved() != nil) {
		return true
	}
	if !s.hasFresh() {
		return false
	}
	candidates := s.inTurn()
	if !s.memory.roomToDeal() {
		if starved := s.starved(); starved == nil {
			return false
		} else if !s.RoundRobin {
			candidates = s.crew.slots[starved.slot:][:1]
		}
	}
	reserved := s.search.awaitsTrial() // which needs a worker with no process
	w := s.pick(candidates, func(w *worker) bool { return (w.command.open || !reserved) && s.hungry(w) })
	if w == nil || s.in.shortOfBatch() && !s.in.paused() {
		return false
	}
	q, chosen := s.chosen()
	if !chosen {
		q = s.sizer.ForMessage(s.outlook(w, 0, waitingRecords))
	}
	b := s.fresh()
	taken := s.take(b, s.limited(q, w))
	s.begin(b, w)
	s.feed(b, taken)
	s.end(b)
	return true
}

// dealRedo gives a trial a new process, and any other batch one that runs already if it can.
func (s *stream) dealRedo() bool {
	b := s.nextRedo()
	if b == nil {
		return false
	}
	trial := b.trial
	joins := trial == 0 && slices.ContainsFunc(s.crew.used(), func(w *worker) bool { return w.command.open && s.crew.available(w) })
	w := s.pick(s.inUse(), func(w *worker) bool { return w.command.open == joins && s.hungry(w) })
	if w == nil {
		if trial != 0 {
			s.search.makeWay()
		}
		return false
	}
	for b != nil {
		s.begin(b, w)
		s.refeed(b, w)
		s.end(b)
		b = s.search.nextOf(trial)
	}
	if trial != 0 {
		s.crew.closeInput(w)
	}
	return true
}

func (s *stream) begin(b *batch, w *worker) {
	if s.crew.assign(b, w); !w.command.open {
		s.crew.open(w, b.Number, true)
	}
}

func (s *stream) end(b *batch) {
	w := b.worker
	s.seal(b)
	if b.owed, b.end = b.Records, w.command.given.Bytes; b.trial == 0 && s.crew.recycleRoom(w) <= 0 {
		s.crew.closeInput(w)
	}
}

// hungry reports whether the command of w should be sent another batch. One that
// flushes gets more when it has answered, so that no record waits behind a slow
// one. Any other gets more when it has read what it has, since it may not answer
// before then.
func (s *stream) hungry(w *worker) bool {
	queue, last := s.queue(w), len(w.batches)-1
	if last < 0 || s.flushes && last < queue {
		return true
	}
	if s.flushes && w.starved() && s.due(w.heard+max(leastPatience, patienceRatio*s.longest)) {
		s.flushes, s.stalled = false, true
	}
	if !s.answers && last > 0 && last < longestQueue && !s.due(w.batches[last].Began+unansweredStep) {
		return false
	}
	return !s.flushes && (last < queue || w.batches[last-queue].end <= w.command.consumed)
}

// starved returns the worker that owes the oldest result, if its command needs
// more input to give it. That is dealt however full the memory is.
func (s *stream) starved() *worker {
	oldest := s.ledger.head
	if oldest == nil || s.collector.writing() {
		return nil
	}
	if w := oldest.worker; w != nil && w.starved() {
		return w
	}
	for _, share := range oldest.shares {
		if w := share.worker; w != nil && w.starved() {
			return w
		}
	}
	return nil
}

func (s *stream) readAhead() int64 { return s.in.usualAhead() }

func (s *stream) handle(w *worker, e *Event) {
	switch e.Kind {
	case Read:
		s.noteReading(w, e.N)
	case Printed:
		// A reply without its delimiter would run into the next, unless it is the last.
		if !e.Flag || !w.busy() || s.isLast(w.batches[len(w.batches)-1]) {
			s.replied(w, e)
		}
	case Ended:
		s.ended(w, &e.Exit)
	case Stopped:
		for _, w := range s.crew.used() {
			s.saveAnswered(w)
		}
	}
}

func (s *stream) isLast(b *batch) bool {
	if p := b.parent; p != nil {
		return b == p.shares[len(p.shares)-1] && s.isLast(p)
	}
	return s.in.eof && s.collector.isLast(b)
}

// noteReading times a command that buffers by how fast it reads.
func (s *stream) noteReading(w *worker, consumed int64) {
	cmd := &w.command
	var read sizing.Sample
	for _, b := range slices.Backward(w.batches) {
		if b.end <= cmd.consumed {
			break
		}
		if b.end <= consumed {
			read = sizing.Sample{Records: read.Records + b.Records, Took: s.now - max(b.Began, cmd.lastRead)}
		}
	}
	switch {
	case !cmd.reading && w.busy(): // until now, it was loading
		w.batches[0].Began, cmd.lastRead = s.now, s.now
	case read.Records > 0:
		if cmd.lastRead = s.now; !s.flushes {
			s.sizer.Observe(read)
		}
	}
}

// replied gives each of some replies to the batch that it answers.
func (s *stream) replied(w *worker, e *Event) {
	cmd, left := &w.command, e.Size
	if cmd.replies == 0 && cmd.open && left.Records <= flushedReplies && (cmd.given.Records <= flushedReplies+1 || left.Bytes < flushedBytes) {
		s.flushes = !s.stalled
	}
	cmd.replies, cmd.lastReply, cmd.unique, s.answers = cmd.replies+left.Records, e.Digest, e.Unique, true
	for s.crew.progressed(w); left.Records > 0; {
		if !w.busy() {
			s.abort(miscount(w))
			return
		}
		b := w.batches[0]
		part := quota.Size{Records: min(left.Records, b.owed)}
		part.Bytes = left.Bytes * part.Records / left.Records // near enough, for the budget
		if part.Records > 0 {
			s.ledger.keep(b, w, part)
		}
		left = quota.Size{Records: left.Records - part.Records, Bytes: left.Bytes - part.Bytes}
		if b.owed -= part.Records; left.Records == 0 {
			b.lastReply = e.Digest
		}
		if b.owed == 0 {
			s.answered(w)
		}
	}
}

// answered takes the oldest batch of w, which has all of its replies.
func (s *stream) answered(w *worker) {
	b := s.crew.retire(w)
	if took := s.now - b.Began - b.blocked; s.flushes && (w.command.reading || w.command.replies > b.Records) {
		s.sizer.Observe(sizing.Sample{Records: b.Records, Took: took})
		s.longest = max(s.longest, took)
	}
	s.search.misled = s.search.misled || b.guess
	s.recovery.succeed(b, w, 0)
}

// saveAnswered makes a batch of the records that w has answered, where results
// wait until they are whole. Otherwise one slow record would hold back all before it.
func (s *stream) saveAnswered(w *worker) {
	if s.WholeResults && w.busy() {
		s.search.splitAnswered(w)
	}
}

func miscount(w *worker) *Failure {
	return &Failure{Kind: Miscount, Slot: w.slot, Replies: w.command.replies, Records: w.command.given.Records}
}

// ended acts on the exit of the command.
func (s *stream) ended(w *worker, exit *Exit) {
	early := w.command.open
	s.crew.closeInput(w)
	w.command.consumed = exit.Consumed
	readAll := !early && exit.Consumed >= w.command.given.Bytes
	switch {
	case exit.Err != nil && w.busy():
		f := exit.failure(w)
		s.recovery.tried(w.batches[0], w, exit.Status, f)
		if s.search.splitAnswered(w); !exit.Signalled {
			suspectSkip(w, readAll)
		}
		s.lose(w, f, exit.cause())
	case exit.Err != nil:
		if f := exit.failure(w); !exit.Killed || !s.recovery.absorbIdleDeath(w) {
			if !s.Unanswered {
				f.Kind = AfterLastReply
			}
			s.recovery.haltAfterAll(f)
		}
	case w.busy() && w.batches[0].Records == 0:
		s.recovery.succeed(s.crew.retire(w), w, 0)
	case w.busy():
		s.abort(miscount(w))
	case s.Keyed && !readAll:
		s.recovery.haltAfterAll(&Failure{Kind: Unread, Slot: w.slot})
	}
	w.command, w.served = command{}, 0
}

func (s *stream) silent(w *worker, quiet time.Duration) bool {
	s.saveAnswered(w)
	switch cmd := &w.command; {
	case !cmd.reading && cmd.replies == 0: // it is loading
		if s.InitTimeout > 0 && quiet >= s.InitTimeout && cmd.given.Records > 0 {
			s.abort(&Failure{Kind: NotReading, Slot: w.slot, Limit: s.InitTimeout})
		}
		return false
	case !w.busy():
		return s.Timeout > 0 && quiet >= s.Timeout
	case w.starved() && !s.answers && s.in.backlog.Records == 0 && quiet >= bufferingNotice && !s.warned:
		s.warned = true
		s.emit(Effect{Kind: Notice, Failure: &Failure{Kind: Buffering, Slot: w.slot}})
	}
	if w.starved() && !s.flushes && s.Timeout > 0 && quiet >= s.timeLimit(w.batches[0]) {
		// It may be holding its replies. The end of its input will tell.
		if w.quiet = 0; !s.Keyed {
			s.crew.closeInput(w)
		}
		return false
	}
	return s.overdue(w, quiet)
}

func (s *stream) lose(w *worker, f *Failure, cause retry.Cause) {
	s.search.start(w, f, cause, s.flushes)
}
