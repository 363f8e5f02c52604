package resume

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

const (
	// A result is durable at most saveEvery + patience after it was finished.
	saveEvery = 200 * time.Millisecond
	// patience is how long a result waits for its turn before it is worth a copy.
	patience = 50 * time.Millisecond
	// allowance is how many bytes of results are copied at once, between two saves.
	allowance = 1 << 20
)

// A Journal is a [sink.Keeper] that keeps the checkpoint of an Output.
type Journal struct {
	Output *sink.Output

	options Options
	files   files
	file    *checkpoint.File
	keeper  keeper
	loaded  checkpoint.State

	saving sync.Mutex       // keeps saves in order; taken before mu
	saved  checkpoint.State // whose files have been synced
	timer  *time.Timer

	mu     sync.Mutex
	phase  phase
	state  checkpoint.State // as of the last delivery, but for the marks
	marked checkpoint.State // the latest that may be saved
	start  int64            // where in the output the current result starts, or -1 between results
	redo   *redo            // unless nil, Output writes drafts
}

// A phase says whether a Journal's state follows its output.
type phase int

const (
	idle      phase = iota // the files are untouched
	unmatched              // results are written, but some input has yet to match
	following
	frozen // the files hold more than the state accounts for
	closed
)

func newJournal(o Options, f files, out *sink.Output, file *checkpoint.File, s checkpoint.State) *Journal {
	return &Journal{Output: out, options: o, files: f, file: file, loaded: s, start: -1, keeper: keeper{file: file, waiting: map[int64]*finished{}}}
}

// Abandon closes the files of a run that does not start.
func (j *Journal) Abandon() {
	j.Output.Abandon()
	_ = j.file.Close() // it was only read
}

// begin drops whatever was written after s, and starts saving.
func (j *Journal) begin(s checkpoint.State) (err error) {
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.phase == closed {
		return failure.ErrOver
	}
	// The checkpoint comes first: an output that has none, or outgrows a finished one, is refused.
	j.state = s
	j.state.Done = false
	if err := j.file.Rewrite(j.state); err != nil {
		return j.explain(err)
	}
	j.marked, j.saved = j.state, j.state
	earlier := func() (io.ReadCloser, error) { return j.files.openOutput(s.Output) }
	if j.options.Redo && len(s.Failed) > 0 {
		j.state.Failures, j.state.Failed = 0, nil
		j.redo, err = startRedo(j.Output, s, earlier)
	} else {
		err = j.Output.Continue(s, earlier)
	}
	if err == nil {
		j.phase, j.timer = unmatched, time.AfterFunc(saveEvery, j.tick)
	}
	return err
}

// matched says that all the input which the output accounted for is as it was.
func (j *Journal) matched() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.phase == unmatched {
		j.phase = following
	}
}

// Finished implements sink.Keeper.
func (j *Journal) Finished(d sink.Delivery) error {
	if d.Input.Bytes > 0 {
		j.keeper.keep(finished{Delivery: d, redone: j.isOld(d)})
	}
	return nil
}

// isOld reports whether an earlier run accounted for the records of d.
func (j *Journal) isOld(d sink.Delivery) bool {
	return j.loaded.Overlaps(checkpoint.Stretch{Offset: d.Offset, Bytes: 1})
}

// Deliver implements sink.Sink.
func (j *Journal) Deliver(d sink.Delivery) error {
	if d.Skipped() {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	var err error
	if d.Fatal { // what it printed is shown, and dropped again on resuming
		err, j.phase = j.mark(), frozen
	}
	if err = cmp.Or(err, j.deliver(d)); err != nil {
		j.phase = frozen
	}
	return err
}

func (j *Journal) deliver(d sink.Delivery) error {
	if j.start < 0 {
		if err := j.redo.copyBefore(d.Offset); err != nil {
			return err
		}
		j.start = j.Output.Written()
	}
	if j.phase == following && j.redo == nil { // or else this output may yet be discarded
		j.keeper.written(d.Offset)
	}
	if err := j.Output.Deliver(d); err != nil || !d.Last {
		return err
	}
	stretch, err := stretchOf(d.Offset, d.Input)
	s := &j.state
	s.HeaderBytes = max(s.HeaderBytes, j.Output.HeaderBytes())
	if j.isOld(d) {
		j.redo.left -= stretch.Bytes
	} else if stretch.Bytes > 0 {
		s.Add(stretch)
	}
	if d.Failure != nil {
		at := min(max(j.start, s.HeaderBytes), j.Output.Written())
		s.Failures, s.Failed = s.Failures+stretch.Records, append(s.Failed, checkpoint.Failure{Stretch: stretch, At: at, Length: j.Output.Written() - at})
	} else {
		s.AddStatus(d.Status)
	}
	j.start = -1
	return err
}

// Flush implements sink.Sink.
func (j *Journal) Flush() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.Output.Flush()
}

// mark notes how far the files have got, if the state accounts for all of that.
// During a redo that is only once its drafts are complete.
func (j *Journal) mark() (err error) {
	if j.phase != following || j.start >= 0 || j.redo != nil && j.redo.left > 0 {
		return nil
	}
	s := j.state
	if err = j.redo.copyRest(); err == nil {
		s.Output, err = j.Output.Results.Mark()
	}
	if err == nil {
		s.Rejects, err = j.Output.Rejects.Mark()
	}
	if err != nil {
		j.phase = frozen
		return err
	}
	s.Plain, s.Replacing = j.Output.Written(), j.redo != nil
	j.marked = s
	return nil
}

func (j *Journal) tick() {
	j.saving.Lock()
	began := time.Now()
	var err error
	if j.timer != nil {
		if err = j.save(patience); err == nil {
			j.timer.Reset(max(saveEvery-time.Since(began), patience))
		}
	}
	j.saving.Unlock()
	if err != nil {
		j.options.Stop(err)
	}
}

// save keeps the results that have waited so long, makes the output durable, and
// then writes the checkpoint that says so. Results go on being written meanwhile.
func (j *Journal) save(age time.Duration) error {
	err := j.explain(j.keeper.addWaiting(age))
	j.mu.Lock()
	err = cmp.Or(j.mark(), err)
	s := j.marked
	j.mu.Unlock()
	var syncErr error
	switch {
	case s.Replacing && j.redo != nil:
		s, syncErr = j.replace(s)
	case s.Output != j.saved.Output || s.Rejects != j.saved.Rejects:
		syncErr = cmp.Or(j.Output.Results.Sync(), j.Output.Rejects.Sync())
	}
	if syncErr != nil { // the kernel reports a failed write only once
		j.mu.Lock()
		j.phase, j.marked = frozen, j.saved
		j.mu.Unlock()
		return syncErr
	}
	j.saved = s
	return cmp.Or(err, j.explain(j.file.Save(s)))
}

// replace ends a redo. Once the checkpoint is that of the drafts, a later run
// installs them if this one does not.
func (j *Journal) replace(s checkpoint.State) (checkpoint.State, error) {
	err := cmp.Or(j.Output.Results.Stage(), j.Output.Rejects.Stage())
	if err == nil {
		err = j.explain(j.file.Rewrite(s))
	}
	if err != nil {
		return s, err
	}
	j.saved, s.Replacing = s, false
	j.mu.Lock()
	defer j.mu.Unlock()
	j.redo.close()
	j.redo, j.marked.Replacing = nil, false
	return s, j.files.install()
}

// Close implements sink.Sink.
func (j *Journal) Close(why error) (err error) {
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	began := j.timer != nil
	if !began {
		j.phase = closed
	} else if j.phase == following {
		if err = j.end(why == nil); err != nil {
			j.phase = frozen
		}
	}
	j.mu.Unlock()
	if !began {
		j.Abandon()
		return nil
	}
	j.timer.Stop()
	j.timer = nil
	err = cmp.Or(err, j.save(0), j.Output.Close(why), j.explain(j.file.Close()))
	if j.redo.close(); errors.Is(why, failure.ErrUntrusted) { // so it must not be continued
		err = cmp.Or(err, os.Remove(checkpoint.Path(j.files.output)))
	}
	return err
}

// end writes the last bytes of the files.
func (j *Journal) end(done bool) error {
	if j.redo != nil && j.redo.left > 0 {
		return nil
	}
	j.state.Done = done
	return cmp.Or(j.redo.copyRest(), j.Output.Results.End(), j.Output.Rejects.End())
}

func (j *Journal) explain(err error) error {
	if _, unreadable := errors.AsType[*buffer.ReadError](err); err == nil || unreadable {
		return err
	}
	return failure.Cannot("write", failure.Name(checkpoint.Path(j.files.output)), err)
}
