package sink

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/failure"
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

	saving     sync.Mutex // keeps checkpoints in order
	stopSaving func()
}

// openJournal loads the checkpoint of o, whose files are open and locked, and
// refuses one that does not vouch for them.
func openJournal(o *output) (*journal, error) {
	j := &journal{output: o, path: checkpoint.Path(o.Output)}
	if !o.out.regular || o.rejects != nil && !o.rejects.regular {
		return nil, errors.New("--resume needs --output and --rejects to be regular files")
	}
	var err error
	j.state, err = checkpoint.Load(j.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && o.out.size() > 0:
		return nil, j.Refuse("it has no checkpoint")
	case errors.Is(err, fs.ErrNotExist):
		j.state = checkpoint.State{Job: o.Job}
	case err != nil:
		return nil, j.Refuse(err.Error())
	case j.state.Job != o.Job:
		return nil, j.Refuse("it was begun with another command line")
	case o.out.size() < j.state.OutputBytes:
		return nil, j.Refuse("it is shorter than its checkpoint says")
	case o.rejects != nil && o.rejects.size() < j.state.RejectsBytes:
		return nil, j.Refuse(o.rejects.name + " is shorter than the checkpoint says")
	default:
		j.saved = j.state
	}
	return j, nil
}

// Refuse returns the error of an output that cannot be resumed.
func (j *journal) Refuse(why string) error {
	return fmt.Errorf("cannot resume %s: %s (to start again, remove it and %s)", j.out.name, why, failure.Name(j.path))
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
		return failure.ErrOver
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

func (j *journal) Deliver(d Delivery) error {
	if d.Fatal { // what it printed is shown, and dropped again on resuming
		if err := j.save(); err != nil {
			return err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	sum := checksum{value: j.state.InputCRC}
	err := j.output.Deliver(d)
	for _, s := range d.Input.Spans {
		err = cmp.Or(err, sum.addPiece(s.Piece))
	}
	if j.spoilt = j.spoilt || err != nil || d.Fatal; j.spoilt {
		return err
	}
	j.state.InputBytes += d.Input.Bytes
	j.state.Records += d.Input.Records
	j.state.InputCRC, j.state.Started, j.state.FirstLine, j.state.Done = sum.value, j.started, j.repeats.first, false
	if d.Failure != nil {
		j.state.Failures += d.Input.Records
	}
	return nil
}

func (j *journal) Flush() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.output.Flush()
}

// keepSaving starts the goroutine that writes checkpoints.
func (j *journal) keepSaving() {
	var saver sync.WaitGroup
	stop := make(chan struct{})
	j.stopSaving = func() {
		close(stop)
		saver.Wait()
	}
	saver.Go(func() {
		for ticks := time.Tick(saveEvery); ; {
			select {
			case <-stop:
				return
			case <-ticks:
				if err := j.save(); err != nil {
					j.Stop(err)
				}
			}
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
		return failure.Cannot("write", failure.Name(j.path), err)
	}
	j.saved = state
	return nil
}

func (j *journal) Close(why error) (err error) {
	j.stopSaving()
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
	if j.spoilt = true; errors.Is(why, failure.ErrUntrusted) { // so it must not be continued
		err = cmp.Or(err, os.Remove(j.path))
	}
	return cmp.Or(err, j.out.close(), j.rejects.close())
}
