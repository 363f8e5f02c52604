package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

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
	e.every(saveEvery, func() {
		if err := j.save(); err != nil {
			e.do(func() { e.stop(err) })
		}
	})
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
		return cannot("write", displayName(j.path), err)
	}
	j.saved = state
	return nil
}

func (j *journal) close(why error) (err error) {
	j.mu.Lock()
	if j.active {
		err = cmp.Or(j.out.end(j.state.OutputBytes > 0), j.rejects.end(j.state.RejectsBytes > 0))
		j.state.Done = j.state.Done || why == nil
	}
	j.spoilt = j.spoilt || err != nil || !j.active
	j.mu.Unlock()
	err = cmp.Or(err, j.save())
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.spoilt = true; errors.Is(why, errUntrusted) { // so it must not be continued
		err = cmp.Or(err, os.Remove(j.path))
	}
	return cmp.Or(err, j.out.close(), j.rejects.close())
}
