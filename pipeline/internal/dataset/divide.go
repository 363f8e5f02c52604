package dataset

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fingerprint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Run is what the records of the shards go to.
type Run interface {
	// Settle waits until all so far is delivered.
	Settle() bool
	// Break comes before the records of a shard, or in their place if it is empty.
	// continued says that an earlier run has done its first.
	Break(header []byte, continued, empty bool) error
	// Known takes records that need not run, as that of a [resume.Run] does.
	Known(sink.Delivery) error
	// Whole reports whether the command needs all of a shard at once.
	Whole() bool
	// Sated reports whether it needs no more of the one since the latest Break.
	Sated() bool
}

// errSated ends the reading of a file.
var errSated = errors.New("the command needs no more of its input")

// A divider is the source.Consumer that divides the input into shards.
type divider struct {
	*Set
	run   Run
	to    source.Consumer // leads to run
	out   *Output
	names *namer

	file   source.File // with PerFile
	head   source.Head // of that, or of the input
	header []byte      // that the running commands have had
	number int64       // of the latest shard
	offset int64       // bytes that the run has been told of
	unread int64

	shard  *shard // nil between two
	size   quota.Size
	sum    checkpoint.Checksum
	behind int64      // bytes that an earlier run has done
	old    *stamp     // unless nil, the shard may be finished: its records will tell
	held   span.Queue // meanwhile, or until they are enough for the first of stored

	stored  []checkpoint.Result // that an earlier run has left for the shard
	refused bool                // the run has given an error, so the file is not to blame
}

// Read passes on the records that have no output yet. They reach run by way of to.
// read reads an input that is not divided by file.
func (o *Output) Read(run Run, to source.Consumer, read func(source.Consumer) error) error {
	d := &divider{Set: o.set, run: run, to: to, out: o}
	defer d.held.Clear()
	if !d.PerFile {
		return d.readOne(func() error { return read(d) })
	}
	head := d.input.Preview(o.pool)
	if err := d.open(head); err != nil {
		return err
	}
	return d.input.ReadEach(o.pool, d, func(f source.File, read func() error) error {
		d.file, d.number = f, 0
		return d.readOne(read)
	})
}

// readOne reads a file, or an input that is not divided by file.
func (d *divider) readOne(read func() error) error {
	readErr := read()
	if errors.Is(readErr, errSated) {
		readErr = nil
		d.out.shards.update(func() { d.shard.cut = true })
	}
	err := readErr
	if err == nil && d.number == 0 && d.Way.Streams() { // as the command would run alone
		err = d.begin(d.file.Path)
	}
	switch {
	case readErr != nil && d.PerFile && d.KeepGoing && !d.refused && !errors.Is(err, failure.ErrOver):
		d.setAside(err)
		return nil
	case err == nil && d.shard == nil:
		return d.checkNoMore()
	case err == nil:
		return cmp.Or(d.end(), d.checkNoMore())
	case d.shard == nil:
	case !errors.Is(err, failure.ErrOver):
		d.out.shards.update(func() { d.shard.broken = true })
	}
	return err
}

// checkNoMore says if an earlier run has left a numbered output behind the last, and fails if this
// run goes on from that one. The output is not removed, since a pipe may only have been cut short.
func (d *divider) checkNoMore() error {
	if !d.Pattern.Numbered || d.Pattern.OfRecord && !d.PerFile {
		return nil
	}
	next := d.names.peek(d.file.Path, d.number+1)
	if _, err := readStamp(next); err != nil {
		return nil //nolint:nilerr // it is no output of gomap
	}
	left := fmt.Errorf("%s is left from a run with more outputs (remove it, and any after it)", failure.Name(next))
	if d.Resume {
		return left
	}
	d.notice(left.Error())
	return nil
}

// setAside gives up the file. What the run has had of its shard is discarded in its turn.
func (d *divider) setAside(why error) {
	if s := d.shard; s != nil {
		d.out.shards.update(func() { s.extent = extent{ended: true, broken: true, bytes: d.offset - s.at, runs: d.offset > s.at} })
	}
	d.shard = nil
	d.held.Clear()
	d.out.setAside(why)
}

func (d *divider) open(head source.Head) (err error) {
	if d.names, err = newNamer(&d.Options, head); err != nil {
		return err
	}
	if err := d.to.Opened(head); err != nil {
		return err
	}
	d.header = head.Header
	return d.run.Break(nil, false, false) // so that nothing runs if all is done
}

func (d *divider) Opened(head source.Head) error {
	if d.head = head; d.PerFile {
		return nil
	}
	return d.open(head)
}

// Settle leaves a file that has grown to a later run.
func (*divider) Settle() bool { return false }

func (d *divider) Offer(s span.Span, unread int64) error {
	var records span.Queue
	records.Push(s)
	defer records.Clear()
	for d.unread = unread; len(records.Spans) > 0; {
		if err := d.takeFrom(&records); err != nil {
			d.refused = true
			return err
		}
	}
	if d.mayCut() && d.run.Sated() {
		return errSated
	}
	return nil
}

// mayCut reports whether the rest of the file matters only to a command that has had its start.
// Only the end of a compressed one shows whether that start was sound.
func (d *divider) mayCut() bool {
	return !d.sized() && !d.file.Compressed && d.shard != nil && d.offset > d.shard.at
}

// takeFrom moves records to the current shard, or to a new one.
func (d *divider) takeFrom(records *span.Queue) error {
	if d.shard == nil {
		subject := d.file.Path
		if d.Way == plan.Each {
			text := records.Spans[0].Bytes()
			subject = string(d.head.Format.Body(text[:d.head.Format.Prefix(text, 1, 0).Bytes]))
		}
		if err := d.begin(subject); err != nil {
			return err
		}
	}
	room := quota.Records(quota.Unlimited)
	if d.sized() {
		room = d.Size.Less(d.size)
	} else if d.behind > 0 {
		room.Bytes = d.behind
	}
	part, err := records.Take(room, d.out.pool, d.head.Format)
	defer part.Clear()
	switch {
	case err != nil:
		return err
	case d.behind > 0:
		d.behind -= part.Bytes
		return failure.If(d.behind < 0, "cannot resume %s: its input is not cut as it was (remove %s)", failure.Name(d.shard.name), failure.Name(partial(d.shard.name)))
	case part.Bytes > room.Bytes && d.size.Bytes > 0: // one record, which starts the next
		if err := d.end(); err != nil {
			return err
		}
		return d.Offer(part.Pop(), d.unread)
	}
	if err := d.add(part.Pop()); err != nil || !d.sized() || !d.Size.Less(d.size).Met() {
		return err
	}
	return d.end()
}

// begin starts a shard, which is named after subject.
func (d *divider) begin(subject string) error {
	d.number++
	name, err := d.names.fill(subject, d.number)
	if err != nil {
		return err
	}
	s := &shard{name: name, at: d.offset, from: stamp{Job: d.Job, Program: d.program}, header: d.head.Header}
	var given fingerprint.Given
	if d.Way == plan.Each {
		words := slices.DeleteFunc(d.names.given.For(subject, d.number), func(word string) bool { return d.names.holds(word, name) })
		given = d.watch.Give(words, d.number)
	}
	d.size, d.sum, d.old = quota.Size{}, 0, nil
	_, _ = d.sum.Write(d.head.Header) // it never fails
	if part, ok := d.begun[name]; ok && !d.run.Whole() {
		s.from = part
	} else if !d.sized() {
		s.from = stampOf(d.file, d.Job)
		s.from.Program = d.program
	} else if d.Resume {
		d.old, err = finished(name, d.Job)
	}
	s.origin = newOrigin(s.from.Source, given)
	s.id = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", name, s.from.Input, d.head.Header)))[:32]
	d.stored = slices.DeleteFunc(slices.Clone(d.store.Earlier(s.id)), func(r checkpoint.Result) bool { return !given.IsAs(r.Files) })
	if d.old == nil && len(d.stored) > 0 && d.oneBatch() {
		d.old = &stamp{} // only its end shows whether a result is for all of it
	}
	if d.shard, d.behind = s, s.from.Bytes; d.old == nil && err == nil {
		d.out.shards.add(s)
	}
	return err
}

// oneBatch reports whether a command must get all of a shard at once.
func (d *divider) oneBatch() bool { return d.sized() && d.Way != plan.Persistent }

// add takes records of the shard.
func (d *divider) add(s span.Span) (err error) {
	d.size = d.size.Plus(quota.Size{Records: int64(s.Records), Bytes: int64(s.Len())})
	if d.sized() {
		_, err = s.WriteTo(&d.sum)
	}
	if err == nil && d.held.Bytes > span.Size {
		s.Piece, err = d.out.pool.Spill(s.Piece)
	}
	if d.held.Push(s); err != nil || d.old != nil {
		return err
	}
	return d.release(false)
}

func (d *divider) offer(s span.Span) error {
	if err := d.advance(int64(s.Len()), false); err != nil {
		s.Release()
		return err
	}
	return d.to.Offer(s, d.unread)
}

// advance comes before the run is given so many bytes of the shard, with or without their result.
func (d *divider) advance(bytes int64, known bool) (err error) {
	if d.offset == d.shard.at {
		err = d.announce(known || d.shard.from.Bytes > 0, false)
	}
	d.offset += bytes
	return err
}

// announce tells the run that the shard starts.
func (d *divider) announce(continued, empty bool) error {
	if d.Way == plan.Persistent && !bytes.Equal(d.header, d.head.Header) {
		d.run.Settle() // which ends the commands; those that follow get the new header
	}
	if d.header = d.head.Header; d.Way == plan.Each {
		return nil
	}
	return d.run.Break(d.header, continued, empty)
}

// end says that the shard has all of its records.
func (d *divider) end() error {
	s, input := d.shard, d.shard.from.Input
	if d.sized() {
		input = fmt.Sprintf("%d %08x", d.size.Bytes, uint32(d.sum))
	}
	defer func() { d.shard = nil }()
	if d.old.isOf(stamp{Input: input}) && d.old.Failures == 0 && s.origin.given.IsAs(d.old.Files) {
		d.skip(s.name, d.old)
		d.held.Clear()
		d.offset += d.size.Bytes
		return d.run.Known(sink.Delivery{Input: span.Queue{Records: d.size.Records, Bytes: d.size.Bytes}, Status: d.old.Status, Last: true})
	}
	if d.old != nil {
		d.out.shards.add(s)
	}
	empty := d.size.Bytes == 0 && s.from.Bytes == 0 && (!d.Quiet || len(d.head.Header) > 0)
	d.out.shards.update(func() { s.ended, s.bytes, s.runs, s.input = true, d.size.Bytes, empty || d.size.Bytes > 0, input })
	if empty {
		return d.announce(false, true)
	}
	if d.oneBatch() {
		d.stored = slices.DeleteFunc(d.stored, func(r checkpoint.Result) bool { return r.Bytes != d.size.Bytes })
	}
	return d.release(true)
}
