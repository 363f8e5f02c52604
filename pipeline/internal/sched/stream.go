package sched

import (
	"slices"
	"time"

	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/sched/event"
	"github.com/gomap/gomap/pipeline/internal/sched/retry"
	"github.com/gomap/gomap/pipeline/internal/sched/sizing"
	"github.com/gomap/gomap/pipeline/internal/sched/state"
	"github.com/gomap/gomap/pipeline/internal/sched/tuning"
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

func newStream(d *dealer) *stream { return &stream{dealer: d, search: search{dealer: d}} }

func (s *stream) deal() bool {
	if s.widen(); !s.permitted() {
		return false
	}
	if s.dealRedo() || s.passMark(len(s.in.Marks) > 0 && s.starved() != nil) {
		return true
	}
	if !s.hasFresh() {
		return false
	}
	candidates := s.inTurn()
	if !s.memory.RoomToDeal() {
		if starved := s.starved(); starved == nil {
			return false
		} else if !s.RoundRobin {
			candidates = s.crew.Slots[starved.Slot:][:1]
		}
	}
	reserved := s.search.awaitsTrial() // which needs a worker with no process
	w := s.pickFresh(candidates, func(w *state.Worker) bool { return (w.Command.Open || !reserved) && s.hungry(w) })
	if w == nil || s.in.ShortOfBatch() && !s.in.Paused() {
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
	trial := b.Trial
	joins := trial == 0 && slices.ContainsFunc(s.crew.Used(), func(w *state.Worker) bool { return w.Command.Open && s.crew.Available(w) })
	w := s.pick(s.inUse(), func(w *state.Worker) bool { return w.Command.Open == joins && s.hungry(w) })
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
		s.crew.CloseInput(w)
	}
	return true
}

func (s *stream) begin(b *state.Batch, w *state.Worker) {
	if s.crew.Assign(b, w); !w.Command.Open {
		s.crew.Open(w, b.Number, true)
	}
}

func (s *stream) end(b *state.Batch) {
	w := b.Worker
	s.seal(b)
	if b.Owed, b.End = b.Records, w.Command.Given.Bytes; b.Trial == 0 && s.crew.RecycleRoom(w) <= 0 {
		s.crew.CloseInput(w)
	}
}

// hungry reports whether the command of w should be sent another batch. One that
// flushes gets more when it has answered, so that no record waits behind a slow
// one. Any other gets more when it has read what it has, since it may not answer
// before then.
func (s *stream) hungry(w *state.Worker) bool {
	queue, last := s.queue(w), len(w.Batches)-1
	if last < 0 || s.flushes && last < queue && w.Command.Replies > 0 { // the pace of the others says nothing of its start
		return true
	}
	if s.flushes && w.Starved() && s.Due(w.Heard+max(tuning.LeastPatience, tuning.PatienceRatio*s.longest)) {
		s.flushes, s.stalled = false, true
	}
	if !s.answers && last > 0 && last < tuning.LongestQueue && !s.Due(w.Batches[last].Began+tuning.UnansweredStep) {
		return false
	}
	return !s.flushes && (last < queue || w.Batches[last-queue].End <= w.Command.Consumed)
}

// starved returns the worker that owes the oldest result, if its command needs
// more input to give it. That is dealt however full the memory is.
func (s *stream) starved() *state.Worker {
	oldest := s.ledger.Head
	if oldest == nil || s.collector.Writing() {
		return nil
	}
	if w := oldest.Worker; w != nil && w.Starved() {
		return w
	}
	for _, share := range oldest.Shares {
		if w := share.Worker; w != nil && w.Starved() {
			return w
		}
	}
	return nil
}

func (s *stream) readAhead() int64 { return s.in.UsualAhead() }

func (s *stream) handle(w *state.Worker, e *event.Event) {
	switch e.Kind {
	case event.Read:
		s.noteReading(w, e.N)
	case event.Printed:
		// A reply without its delimiter would run into the next, unless it is the last.
		if !e.Flag || !w.Busy() || s.isLast(w.Batches[len(w.Batches)-1]) {
			s.replied(w, e)
		}
	case event.Ended:
		s.ended(w, &e.Exit)
	case event.Stopped:
		for _, w := range s.crew.Used() {
			s.saveAnswered(w)
		}
	}
}

func (s *stream) isLast(b *state.Batch) bool {
	if p := b.Parent; p != nil {
		return b == p.Shares[len(p.Shares)-1] && s.isLast(p)
	}
	return s.in.EOF && s.collector.IsLast(b)
}

// noteReading times a command that buffers by how fast it reads.
func (s *stream) noteReading(w *state.Worker, consumed int64) {
	cmd := &w.Command
	var read sizing.Sample
	for _, b := range slices.Backward(w.Batches) {
		if b.End <= cmd.Consumed {
			break
		}
		if b.End <= consumed {
			read = sizing.Sample{Records: read.Records + b.Records, Took: s.Now - max(b.Began, cmd.LastRead)}
		}
	}
	switch {
	case !cmd.Reading && w.Busy(): // until now, it was loading
		w.Batches[0].Began, cmd.LastRead = s.Now, s.Now
	case read.Records > 0:
		if cmd.LastRead = s.Now; !s.flushes {
			s.sizer.Observe(read)
		}
	}
}

// replied gives each of some replies to the batch that it answers.
func (s *stream) replied(w *state.Worker, e *event.Event) {
	cmd, left := &w.Command, e.Size
	if cmd.Replies == 0 && cmd.Open && left.Records <= tuning.FlushedReplies && (cmd.Given.Records <= tuning.FlushedReplies+1 || left.Bytes < tuning.FlushedBytes) {
		s.flushes = !s.stalled
	}
	cmd.Replies, cmd.LastReply, cmd.Unique, s.answers = cmd.Replies+left.Records, e.Digest, e.Unique, true
	for s.crew.Progressed(w); left.Records > 0; {
		if !w.Busy() {
			s.Abort(state.Miscount(w))
			return
		}
		b := w.Batches[0]
		part := quota.Size{Records: min(left.Records, b.Owed)}
		part.Bytes = left.Bytes * part.Records / left.Records // near enough, for the budget
		if part.Records > 0 {
			s.ledger.Keep(b, w, part)
		}
		left = quota.Size{Records: left.Records - part.Records, Bytes: left.Bytes - part.Bytes}
		if b.Owed -= part.Records; left.Records == 0 {
			b.LastReply = e.Digest
		}
		if b.Owed == 0 {
			s.answered(w)
		}
	}
}

// answered takes the oldest batch of w, which has all of its replies.
func (s *stream) answered(w *state.Worker) {
	b := s.crew.Retire(w)
	if took := s.Now - b.Began - b.Blocked; s.flushes && (w.Command.Reading || w.Command.Replies > b.Records) {
		s.sizer.Observe(sizing.Sample{Records: b.Records, Took: took})
		s.longest = max(s.longest, took)
	}
	s.search.misled = s.search.misled || b.Guess
	s.recovery.Succeed(b, w, 0)
}

// saveAnswered makes a batch of the records that w has answered, where results
// wait until they are whole. Otherwise one slow record would hold back all before it.
func (s *stream) saveAnswered(w *state.Worker) {
	if s.WholeResults && w.Busy() {
		s.search.splitAnswered(w)
	}
}

// ended acts on the exit of the command.
func (s *stream) ended(w *state.Worker, exit *event.Exit) {
	early := w.Command.Open
	s.crew.CloseInput(w)
	w.Command.Consumed = exit.Consumed
	readAll := !early && exit.Consumed >= w.Command.Given.Bytes
	switch {
	case exit.Err != nil && w.Busy():
		f := failureOf(w, exit)
		s.recovery.Tried(w.Batches[0], w, exit.Status, f)
		if s.search.splitAnswered(w); !exit.Signalled {
			state.SuspectSkip(w, readAll)
		}
		s.lose(w, f, causeOf(exit))
	case exit.Err != nil:
		if f := failureOf(w, exit); !exit.Killed || !s.recovery.AbsorbIdleDeath(w) {
			if !s.Unanswered {
				f.Kind = effect.AfterLastReply
			}
			s.recovery.HaltAfterAll(f)
		}
	case w.Busy() && w.Batches[0].Records == 0:
		s.recovery.Succeed(s.crew.Retire(w), w, 0)
	case w.Busy():
		s.Abort(state.Miscount(w))
	case s.Keyed && !readAll:
		s.recovery.HaltAfterAll(&effect.Failure{Kind: effect.Unread, Slot: w.Slot})
	}
	w.Command, w.Served = state.Command{}, 0
}

func (s *stream) silent(w *state.Worker, quiet time.Duration) bool {
	s.saveAnswered(w)
	switch cmd := &w.Command; {
	case !cmd.Reading && cmd.Replies == 0: // it is loading
		if s.InitTimeout > 0 && quiet >= s.InitTimeout && cmd.Given.Records > 0 {
			s.Abort(&effect.Failure{Kind: effect.NotReading, Slot: w.Slot, Limit: s.InitTimeout})
		}
		return false
	case !w.Busy():
		return s.Timeout > 0 && quiet >= s.Timeout
	case w.Starved() && !s.answers && s.in.Backlog.Records == 0 && quiet >= tuning.BufferingNotice && !s.warned:
		s.warned = true
		s.Emit(effect.Effect{Kind: effect.Notice, Failure: &effect.Failure{Kind: effect.Buffering, Slot: w.Slot}})
	}
	if w.Starved() && !s.flushes && s.Timeout > 0 && quiet >= s.timeLimit(w.Batches[0]) {
		// It may be holding its replies. The end of its input will tell.
		if w.Quiet = 0; !s.Keyed {
			s.crew.CloseInput(w)
		}
		return false
	}
	return s.overdue(w, quiet)
}

func (s *stream) lose(w *state.Worker, f *effect.Failure, cause retry.Cause) {
	s.search.start(w, f, cause, s.flushes)
}
