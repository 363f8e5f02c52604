package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// saveAfter is how long a result waits before an unfinished output is made durable.
// Most small outputs are whole by then, and are spared it.
const saveAfter = 250 * time.Millisecond

// An Output is the sink.Keeper of a Set. Results come in order, so it has one file
// open, and a few that are being closed.
type Output struct {
	// Failures takes the records that fail, for all shards. Its results go nowhere.
	// Describe the records to it.
	Failures *sink.Output

	set     *Set
	pool    *buffer.Pool
	stdout  io.Writer // for what a job without an output has printed
	stop    func(error)
	shards  queue
	prover  *prover
	commits errgroup.Group // beside the writing of the next, since they compress and sync

	mu      sync.Mutex // against the timer
	draft   *draft     // of the first of shards, or nil
	timer   *time.Timer
	closed  bool
	written []string // the outputs of this run
}

// Open opens the rejects. stop gets an error that happens between calls. Start the
// Output, or abandon its Failures.
func (s *Set) Open(ctx context.Context, pool *buffer.Pool, stdout io.Writer, stop func(error)) (o *Output, err error) {
	o = &Output{set: s, pool: pool, stdout: stdout, stop: stop, prover: newProver(ctx, &s.Options)}
	o.commits.SetLimit(2 * machine.CPUs())
	options := s.Sink
	options.Pool, options.Resume = pool, true // a later run may need the marks
	o.Failures, err = sink.Open(options, nil)
	return o, err
}

// Start readies the rejects and the store.
func (o *Output) Start() error {
	if err := o.startRejects(); err != nil || !o.set.Resume {
		return err
	}
	folder := filepath.Clean(o.set.Pattern.folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return failure.Cannot("write", failure.Name(folder), err)
	}
	if unix.Access(folder, unix.W_OK) != nil { // the outputs may still lie in folders that allow it
		o.set.store = nil
		return nil
	}
	return o.set.store.Start(o.stop)
}

// startRejects cuts them back to those of the shards that are not run again.
func (o *Output) startRejects() error {
	past := o.set.Past
	if past.Failures == 0 || o.set.Sink.Rejects == "" {
		return o.Failures.Start()
	}
	if past.rejects.Bytes == 0 || !startsWith(o.set.Sink.Rejects, past.rejects) {
		return fmt.Errorf("cannot resume: %s lacks records that failed earlier (%v runs their files again)", failure.Name(o.set.Sink.Rejects), option.RedoFailed)
	}
	return o.Failures.Continue(checkpoint.State{Rejects: past.rejects, Failures: past.Failures}, nil)
}

// Finished implements sink.Keeper. It stores no result of a shard that was cut, as a later
// run would take that for the first of several.
func (o *Output) Finished(d sink.Delivery) error {
	if s, ok := o.shards.around(d.Offset); ok && !s.cut && d.Failure == nil && d.Input.Bytes > 0 {
		o.set.store.Keep(d, s.id, s.base(), s.origin.files())
	}
	return nil
}

// Deliver implements sink.Sink.
func (o *Output) Deliver(d sink.Delivery) error {
	jobs := o.set.Way.TakesArguments()
	if d.Skipped() || d.Fatal && !jobs {
		return nil
	}
	o.set.store.Written(d.Offset)
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.advance(); err != nil {
		return err
	}
	s, ok := o.shards.first()
	for ; ok && jobs && s.ended && s.at+s.bytes <= d.Offset; s, ok = o.shards.first() { // a failure kept it from running
		o.discard()
	}
	if !ok {
		return nil
	}
	if err := o.write(s, d); err != nil {
		o.discard()
		return err
	}
	if o.losesJob(d) {
		o.discard()
	} else if o.set.Resume && !o.set.sized() && o.timer == nil {
		o.timer = time.AfterFunc(saveAfter, o.tick)
	}
	return o.advance()
}

// losesJob reports whether d ends a job that gets no output.
func (o *Output) losesJob(d sink.Delivery) bool {
	return o.set.Way.TakesArguments() && (d.Failure != nil || d.CutShort)
}

func (o *Output) write(s shard, d sink.Delivery) error {
	if err := o.open(s); err != nil {
		return err
	}
	err := o.draft.deliver(d)
	if err == nil && o.losesJob(d) {
		err = o.draft.show(o.stdout)
	}
	if err != nil || d.Failure == nil {
		return err
	}
	if err := o.Failures.RejectUnder(s.header, d.Place); err != nil {
		return err
	}
	d.Header, d.Output, d.Opens = nil, nil, false
	if n := len(d.Input.Spans); n > 0 && o.set.PerFile { // the records of another file may follow
		last, end := d.Input.Spans[n-1].Bytes(), o.Failures.Layout().Format.Delimiter()
		if last != nil && !bytes.HasSuffix(last, end) {
			d.Input.Spans = append(d.Input.Spans[:n:n], span.Span{Piece: buffer.Static(end)})
		}
	}
	return o.Failures.Deliver(d)
}

func (o *Output) open(s shard) (err error) {
	if o.draft == nil {
		if o.draft, err = openDraft(s, sink.Options{Resume: true, Pool: o.pool}); err == nil { // a later run may need the checksum
			o.draft.Describe(o.Failures.Layout())
			o.prover.begin(s.origin)
		}
	}
	return err
}

// discard gives up the first shard.
func (o *Output) discard() {
	if o.draft != nil {
		o.draft.discard()
	}
	o.draft = nil
	o.shards.drop()
}

// advance commits the shards that are whole.
func (o *Output) advance() error {
	for {
		s, ok := o.shards.first()
		if !ok || !s.ended || s.runs && (o.draft == nil || !o.draft.ran || o.draft.stamp.Bytes < s.from.Bytes+s.bytes) {
			return nil
		}
		if err := o.open(s); err != nil {
			return err
		}
		if s.broken {
			o.discard()
			continue
		}
		if err := o.markRejects(); err != nil {
			return err
		}
		whole := o.draft
		whole.stamp.Input, o.draft, o.written = s.input, nil, append(o.written, s.name)
		o.shards.drop()
		o.commits.Go(func() error {
			o.prover.complete(&whole.stamp, whole.origin)
			err := whole.commit(o.set.Resume)
			if err != nil {
				removePartial(whole.name) // what it holds is not known
				o.stop(err)
			} else {
				o.set.done.Add(1)
				o.set.store.Spent(whole.id, math.MaxInt64)
			}
			return err
		})
	}
}

// markRejects notes in the draft how far the rejects have got, if it has added to them.
func (o *Output) markRejects() (err error) {
	if o.draft.stamp.Failures > 0 {
		if o.draft.stamp.Rejects, err = o.Failures.Rejects.Mark(); err == nil && o.set.Resume {
			err = o.Failures.Rejects.Sync()
		}
	}
	return err
}

func (o *Output) tick() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer = nil; o.closed {
		return
	}
	if err := cmp.Or(o.advance(), o.save()); err != nil {
		o.stop(err)
	}
}

// save lets a later run continue the draft. Results are whole under Resume, so it
// ends where a batch does.
func (o *Output) save() error {
	if o.draft == nil || o.draft.saved == o.draft.stamp.Bytes || !o.set.Resume || o.set.sized() {
		return nil
	}
	if err := o.markRejects(); err != nil {
		return err
	}
	if err := o.draft.save(); err != nil {
		return err
	}
	o.set.store.Spent(o.draft.id, o.draft.saved)
	return nil
}

// setAside reports a file that cannot be read, in a run that goes on.
func (o *Output) setAside(why error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.set.unread.Add(1); o.set.Sink.Failed != nil && !o.closed {
		o.set.Sink.Failed(failure.From(why))
	}
}

// Flush implements sink.Sink.
func (o *Output) Flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.Failures.Flush()
}

// Close implements sink.Sink. It keeps an unfinished output only if that can be continued.
func (o *Output) Close(why error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.prover.stop()
	if why != nil {
		o.prover.hurry()
	}
	err := o.advance()
	o.prover.ahead.Wait()
	untrusted := errors.Is(why, failure.ErrUntrusted)
	if s, _ := o.shards.first(); o.draft != nil {
		if err = cmp.Or(err, o.save()); o.draft.saved > 0 && !s.broken && !untrusted {
			o.draft.Abandon()
		} else {
			o.draft.discard()
		}
	}
	o.draft, o.closed = nil, true
	err = cmp.Or(err, o.commits.Wait(), o.set.store.Close(why != nil && !untrusted), o.Failures.Close(why))
	if untrusted { // replies may have gone to the wrong files
		for _, name := range o.written {
			err = cmp.Or(err, os.Remove(name))
		}
	}
	return err
}
