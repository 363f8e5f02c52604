package serve

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

// filter runs one command for each batch, with the batch as its stdin.
type filter struct {
	*worker
	program program.Program
	env     []string

	// They take the notes from the pipe for those, and from the command's stderr.
	noted, complained script.NoteTaker
	ranges            *nulFinder // may be nil

	numbered *template.Template // nil if the command is the same for every batch
}

func newFilter(w *worker) (_ runner, err error) {
	f := &filter{worker: w, env: process.Overlay(os.Environ(), w.spec.Scripts)}
	if f.program, err = program.Find(w.spec.Command[0]); err != nil {
		return nil, err
	}
	if w.spec.Numbered {
		if f.numbered, err = template.Parse(w.spec.Command, template.Options{Filter: true}); err != nil {
			return nil, err
		}
	}
	return f, f.program.Explain(f.listen())
}

// listen readies for what must be heard of each command, besides its output.
func (f *filter) listen() (err error) {
	f.noted.Complaint, f.complained.Complaint = f.spec.Complaint, f.spec.Complaint
	if f.spec.NULFault != "" {
		f.ranges = &nulFinder{Results: f.out, witnessed: f.spec.Selects}
	}
	switch {
	case f.spec.Complaint != "":
		f.stderr, err = newTextPipe(io.MultiWriter(&f.complained, os.Stderr))
	case f.ranges != nil && f.ranges.witnessed:
		f.stderr, err = newTextPipe(io.MultiWriter(f.ranges, os.Stderr))
	}
	if f.spec.Watched && err == nil {
		var variable string
		f.notes = &textPipe{to: &f.noted}
		f.notes.r, f.notes.w, variable, err = process.NotesPipe()
		f.env = process.Overlay(f.env, []string{variable})
	}
	return err
}

func (f *filter) run(begin protocol.Begin) error {
	argv := []string(f.spec.Command)
	if f.numbered != nil {
		argv = f.numbered.Numbered(begin.Number, f.spec.Slot)
	}
	if begin.Trial {
		return f.try(argv, process.Overlay(f.env, begin.Env))
	}
	feeder, err := newFeeder(f.worker, begin.Watch, f.ranges)
	if err != nil {
		return errors.Join(f.end(failed(f.program.Explain(err))), f.in.Discard())
	}
	defer feeder.close()
	began := time.Now()
	c := &command{
		program: f.program, argv: argv, env: process.Overlay(f.env, begin.Env), feeder: feeder,
		stdin: f.shared(f.spec.Stdin, feeder.stdin), stdout: f.shared(f.spec.Stdout, fdio.None),
	}
	if err := f.start(c); err != nil {
		return errors.Join(f.end(failed(err)), f.in.Discard())
	}
	var outcome protocol.Outcome
	switch {
	case f.spec.Weigh:
		outcome, err = c.collectWeighed(f.out)
	case f.ranges != nil:
		outcome, err = c.collect(f.ranges)
	default:
		outcome, err = c.collect(f.out)
	}
	if err != nil {
		return err
	}
	status := protocol.Status{Outcome: outcome, Notes: f.noted.Take() + f.complained.Take()}
	status.Took = time.Since(began)
	if status.Consumed, status.NUL = feeder.consumed(), f.ranges.take() || feeder.nul; feeder.fault != nil {
		status = failed(feeder.fault)
	}
	return errors.Join(f.end(status), feeder.skipRest())
}

// shared returns the shared file with the given number, or else otherwise.
func (f *filter) shared(number int, otherwise fdio.FD) fdio.FD {
	if number < 1 || number > len(f.files) {
		return otherwise
	}
	return f.files[number-1]
}
