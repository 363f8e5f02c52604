package serve

import (
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// turn is how long a worker goes on starting the commands of one batch. It
	// then hands the rest back, so that slow jobs never queue behind each other.
	turn = 50 * time.Millisecond
	// patience is how long the output of a brief command may wait for its exit.
	patience = 5 * time.Millisecond
	// headroom is kept free on a command line, for a command that adds to its
	// arguments or environment and execs another.
	headroom = 16 << 10
)

// arguments runs commands that get records as arguments.
type arguments struct {
	*worker
	*protocol.Arguments
	stderr   *stderrPipe
	format   *record.Format
	template *template.Template
	program  program.Program // of the last command
	brief    bool            // it printed little, and exited within patience
	yielder  fdio.Yielder
	env      []string
	batch    []byte
	records  []string // point into batch
}

func newArguments(w *worker) (runner, error) {
	spec := w.spec
	a := &arguments{worker: w, Arguments: spec.Arguments, env: os.Environ()}
	if spec.Way == protocol.Many {
		debug.SetGCPercent(400) // each command line is megabytes of garbage
	}
	var err error
	if a.format, err = record.New(a.Format); err != nil {
		return nil, err
	}
	if a.template, err = a.Template(spec.Command, spec.Way); err != nil {
		return nil, err
	}
	if name, fixed := a.template.Program(); fixed && !a.DryRun {
		if a.program, err = program.Find(name); err != nil {
			return nil, err
		}
	}
	if a.Tag {
		a.stderr, err = newStderrPipe(os.Stderr)
	}
	return a, err
}

func (a *arguments) run(begin protocol.Begin) (err error) {
	if a.batch, err = a.in.ReadAll(a.batch[:0]); err != nil {
		return err
	}
	a.records = a.records[:0]
	for rec := range a.format.All(a.batch) {
		body := a.format.Body(rec)
		a.records = append(a.records, unsafe.String(unsafe.SliceData(body), len(body)))
	}
	env := process.Overlay(a.env, begin.Env)
	room := argumentLimit() - headroom
	for _, pair := range env {
		room -= len(pair) + 1 + int(unsafe.Sizeof(&pair))
	}

	var total protocol.Status
	for start := time.Now(); ; {
		job := template.Job{Records: a.records[total.Done:], Number: begin.Number + total.Done, Slot: a.spec.Slot}
		status, used, err := a.runJob(job, env, room)
		if err != nil {
			return err
		}
		status.Starts += total.Starts
		status.Done = total.Done
		if status.Fault != "" || !a.accepts(status.Outcome) {
			status.Failed = int64(used)
			return a.end(status)
		}
		if total.Done > 0 && total.Exit == 0 {
			status.Exit = 0 // one match is a match for the batch
		}
		status.Done += int64(used)
		total = status
		if int(total.Done) == len(a.records) || a.spec.Way == protocol.Many || time.Since(start) > turn {
			return a.end(total)
		}
	}
}

// runJob runs the command for the first used records of job.
func (a *arguments) runJob(job template.Job, env []string, room int) (status protocol.Status, used int, linkErr error) {
	if a.DryRun {
		line, used, err := a.template.Show(job, room)
		if err != nil {
			return failed(err), 1, nil
		}
		_, err = a.out.Write([]byte(line + "\n"))
		return protocol.Status{}, used, err
	}
	argv, used, err := a.template.Expand(job, room)
	if err != nil {
		return failed(err), 1, nil
	}
	if !a.program.Is(argv[0]) {
		if a.program, err = program.Find(strings.Clone(argv[0])); err != nil {
			a.program = program.Program{}
			return failed(err), used, nil
		}
	}
	stdout := outlet(a.out)
	if a.Tag {
		tags := newTags(job.Records[0], a.out)
		defer tags.finish()
		stdout, a.stderr.to = tags, &tags.err
	}
	c := &command{program: a.program, argv: argv, env: env, stdin: fdio.FD(syscall.Stdin), stdout: fdio.None, stderr: a.stderr} // our stdin is /dev/null
	if err := a.start(c); err != nil {
		return failed(err), used, nil
	}
	// A command that is as brief as the last needs only one wake-up: at its exit.
	began := time.Now()
	if a.brief && c.exit != fdio.None {
		c.exit.Readable(patience)
	}
	outcome, err := c.collect(stdout)
	a.brief = c.printed < bulk && time.Since(began) < patience
	a.yielder.Yield()
	return protocol.Status{Outcome: outcome}, used, err
}
