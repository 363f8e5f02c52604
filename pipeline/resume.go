package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
)

// saveEvery is how often a checkpoint is written, if there is progress.
const saveEvery = 250 * time.Millisecond

// A journal is an output that keeps a checkpoint. It gets whole results only, so
// whenever its lock is free the files end at the end of a batch.
type journal struct {
	*output
	path string

	mu     sync.Mutex
	state  checkpoint.State // as of the last delivery, but for the files' sizes
	saved  checkpoint.State
	active bool // the input matches, and the files have been cut to the checkpoint
	spoilt bool // the files hold more than state accounts for

	saving sync.Mutex // keeps checkpoints in order
}

// jobDigest identifies all of a command line that shapes its output. Stored
// checkpoints hold it, so its recipe is part of their format.
func jobDigest(c *Config) string {
	text := fmt.Appendf(nil, "command %q shell %t way %d inputs %q", c.Command, c.Shell, c.Way, c.Inputs)
	for _, s := range c.Sources {
		text = fmt.Appendf(text, " source %q %t", s.File, s.Paired)
	}
	text = fmt.Appendf(text, " records %q %q %d %q %q %q part %d/%d batch %d %d ok %d tag %t keep-going %t rejects %q",
		c.Format, c.Delimiter, c.RecordLines, c.RecordStart, c.HeaderPrefix, c.Colsep,
		c.Part, c.Parts, c.Batch, c.Block, c.OKExit, c.Tag, c.KeepGoing, c.Rejects)
	if c.Sentinel != nil {
		text = fmt.Appendf(text, " sentinel %q", *c.Sentinel)
	}
	if c.Header != nil {
		text = fmt.Appendf(text, " header %d", *c.Header)
	}
	if c.OutputHeader != nil {
		text = fmt.Appendf(text, " output-header %d", *c.OutputHeader)
	}
	return checkpoint.Digest(text)
}

// openJournal loads the checkpoint of o, whose files are open and locked, and
// refuses one that does not vouch for them.
func openJournal(c *Config, o *output) (*journal, error) {
	j := &journal{output: o, path: checkpoint.Path(c.Output)}
	if !o.out.regular || o.rejects != nil && !o.rejects.regular {
		return nil, errors.New("--resume needs --output and --rejects to be regular files")
	}
	var err error
	j.state, err = checkpoint.Load(j.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && o.out.size() > 0:
		return nil, j.refuse("it has no checkpoint")
	case errors.Is(err, fs.ErrNotExist):
		j.state = checkpoint.State{Job: jobDigest(c)}
	case err != nil:
		return nil, j.refuse(err.Error())
	case j.state.Job != jobDigest(c):
		return nil, j.refuse("it was begun with another command line")
	case o.out.size() < j.state.OutputBytes:
		return nil, j.refuse("it is shorter than its checkpoint says")
	case o.rejects != nil && o.rejects.size() < j.state.RejectsBytes:
		return nil, j.refuse(o.rejects.name + " is shorter than the checkpoint says")
	default:
		j.saved = j.state
	}
	return j, nil
}

func (j *journal) refuse(why string) error {
	return fmt.Errorf("cannot resume %s: %s (to start again, remove it and %s)", j.out.name, why, displayName(j.path))
}

func (o *outFile) size() int64 {
	info, err := o.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// A replay checks that the input starts as it did before, and skips that part.
type replay struct {
	*journal
	left  int64
	sum   checksum
	ready func() error // called when the input is known to match
}

func (j *journal) newReplay(ready func() error) *replay {
	return &replay{journal: j, left: j.state.InputBytes, ready: ready}
}

// start takes the input's header.
func (r *replay) start(header []byte) error {
	r.sum.add(header)
	if r.left == 0 { // nothing counts yet, not even what was printed for empty input
		r.state = checkpoint.State{Job: r.state.Job, InputCRC: r.sum.value}
		return r.check()
	}
	return nil
}

// skipping emits what comes after the part that is done.
func (r *replay) skipping(emit func(span) error) func(span) error {
	return func(s span) error {
		if r.left == 0 {
			return emit(s)
		}
		var rest span
		if int64(s.Len()) > r.left {
			if err := s.load(r.pool, r.format); err != nil {
				s.Release()
				return err
			}
			s, rest = s.split(r.format.Prefix(s.Bytes(), math.MaxInt, int(r.left)))
		}
		r.left -= int64(s.Len())
		err := r.sum.addPiece(s.Piece)
		s.Release()
		if err == nil && (r.left <= 0 || rest.Len() > 0) {
			err = r.check()
		}
		if err != nil {
			rest.Release()
			return err
		}
		return passOn(rest, emit)
	}
}

func (r *replay) check() error {
	if r.left != 0 || r.sum.value != r.state.InputCRC {
		return r.refuse("the input that it was made from has changed")
	}
	if err := r.activate(); err != nil {
		return err
	}
	return r.ready()
}

// end takes the end of the input.
func (r *replay) end() error {
	if r.left > 0 {
		return r.refuse("the input is shorter than the one that it was made from")
	}
	return nil
}

// activate drops whatever was written after the checkpoint.
func (j *journal) activate() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.spoilt {
		return errOver
	}
	// The checkpoint comes first: an output without one would be refused.
	if j.saved != j.state {
		if err := j.write(j.state); err != nil {
			return err
		}
	}
	j.started, j.rejectsHas, j.repeats.first = j.state.Started, j.state.RejectsBytes > 0, j.state.FirstLine
	err := cmp.Or(j.out.truncate(j.state.OutputBytes), j.rejects.truncate(j.state.RejectsBytes))
	j.active = err == nil
	return err
}

func (j *journal) deliver(d delivery) error {
	if d.fatal { // what it printed is shown, and dropped again on resuming
		if err := j.save(); err != nil {
			return err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	sum := checksum{value: j.state.InputCRC}
	err := j.output.deliver(d)
	for _, s := range d.input.spans {
		err = cmp.Or(err, sum.addPiece(s.Piece))
	}
	if j.spoilt = j.spoilt || err != nil || d.fatal; j.spoilt {
		return err
	}
	j.state.InputBytes += d.input.bytes
	j.state.Records += d.input.records
	j.state.InputCRC, j.state.Started, j.state.FirstLine, j.state.Done = sum.value, j.started, j.repeats.first, false
	if d.failure != nil {
		j.state.Failures += d.input.records
	}
	return nil
}

func (j *journal) flush() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.output.flush()
}

// keepSaving is the goroutine that writes checkpoints, until the run ends.
func (j *journal) keepSaving(e *engine) {
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for {
		select {
		case <-e.ended:
			return
		case <-ticker.C:
			if err := j.save(); err != nil {
				e.do(func() { e.stop(err) })
			}
		}
	}
}

// save makes the output durable, and then writes the checkpoint that says so.
// Results go on being written meanwhile.
func (j *journal) save() error {
	j.saving.Lock()
	defer j.saving.Unlock()
	state, changed, err := j.mark()
	if err == nil && changed {
		if err = cmp.Or(j.out.sync(), j.rejects.sync()); err == nil {
			return j.write(state)
		}
		j.mu.Lock()
		j.spoilt = true // the kernel reports a failed write only once
		j.mu.Unlock()
	}
	return err
}

func (j *journal) mark() (state checkpoint.State, changed bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.active || j.spoilt {
		return state, false, nil
	}
	if j.state.OutputBytes, err = j.out.mark(); err == nil {
		j.state.RejectsBytes, err = j.rejects.mark()
	}
	j.spoilt = err != nil
	return j.state, j.state != j.saved, err
}

func (j *journal) write(state checkpoint.State) error {
	if err := checkpoint.Save(j.path, state); err != nil {
		return fmt.Errorf("cannot write %s: %w", displayName(j.path), withoutPath(err))
	}
	j.saved = state
	return nil
}

func (j *journal) close(complete bool) (err error) {
	j.mu.Lock()
	if j.active {
		err = cmp.Or(j.out.end(j.state.OutputBytes > 0), j.rejects.end(j.state.RejectsBytes > 0))
		j.state.Done = j.state.Done || complete
	}
	j.spoilt = j.spoilt || err != nil || !j.active
	j.mu.Unlock()
	err = cmp.Or(err, j.save())
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.spoilt = true
	return cmp.Or(err, j.out.close(), j.rejects.close())
}

// A checksum is the IEEE CRC-32 of the input so far.
type checksum struct{ value uint32 }

func (c *checksum) add(p []byte) { c.value = crc32.Update(c.value, crc32.IEEETable, p) }

// Write implements io.Writer.
func (c *checksum) Write(p []byte) (int, error) {
	c.add(p)
	return len(p), nil
}

func (c *checksum) addPiece(piece buffer.Piece) error {
	_, err := piece.WriteTo(c)
	return err
}
