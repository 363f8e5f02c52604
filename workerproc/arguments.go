package workerproc

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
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

// Template returns the template that turns records into commands.
func (a *Arguments) Template(command []string, way Way) (*template.Template, error) {
	options := template.Options{Shell: a.Shell, Many: way == Many, Sources: a.Sources, Columns: a.Columns}
	separator := string(a.Colsep)
	switch {
	case a.Format.Name == "csv":
		options.Split = func(text string) []string { return record.SplitFields(text, a.Format.Comma) }
	case a.Format.Name == "tsv" && separator == "":
		separator = "\t"
		fallthrough
	case separator != "":
		options.Split = func(text string) []string { return strings.Split(text, separator) }
	}
	return template.Parse(command, options)
}

// arguments runs commands that get records as arguments.
type arguments struct {
	*Arguments
	spec     Spec
	format   *record.Format
	template *template.Template
	program  Program // of the last command
	brief    bool    // it printed little, and exited within patience
	yielder  fdio.Yielder
	env      []string
	batch    []byte
	records  []string // point into batch
}

func newArguments(spec Spec) (runner, error) {
	a := &arguments{Arguments: spec.Arguments, spec: spec, env: os.Environ()}
	if spec.Way == Many {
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
		if a.program, err = Find(name); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *arguments) run(begin Begin, in *input, out *results) (err error) {
	if a.batch, err = in.readAll(a.batch[:0]); err != nil {
		return err
	}
	a.records = a.records[:0]
	for rec := range a.format.All(a.batch) {
		body := a.format.Body(rec)
		a.records = append(a.records, unsafe.String(unsafe.SliceData(body), len(body)))
	}
	env := overlay(a.env, begin.Env)
	room := argumentLimit() - headroom
	for _, pair := range env {
		room -= len(pair) + 1 + int(unsafe.Sizeof(&pair))
	}

	var total Status
	for start := time.Now(); ; {
		job := template.Job{Records: a.records[total.Done:], Number: begin.Number + total.Done, Slot: a.spec.Slot}
		status, used, err := a.runJob(job, env, room, out)
		if err != nil {
			return err
		}
		status.Starts += total.Starts
		status.Done = total.Done
		if status.Fault != "" || status.Exit != 0 && !slices.Contains(a.OK, int(status.Exit)) {
			status.Failed = int64(used)
			return out.end(status)
		}
		if total.Done > 0 && total.Exit == 0 {
			status.Exit = 0 // one match is a match for the batch
		}
		status.Done += int64(used)
		total = status
		if int(total.Done) == len(a.records) || a.spec.Way == Many || time.Since(start) > turn {
			return out.end(total)
		}
	}
}

// runJob runs the command for the first used records of job.
func (a *arguments) runJob(job template.Job, env []string, room int, out *results) (status Status, used int, linkErr error) {
	if a.DryRun {
		line, used, err := a.template.Show(job, room)
		if err != nil {
			return failed(err), 1, nil
		}
		_, err = out.Write([]byte(line + "\n"))
		return Status{}, used, err
	}
	argv, used, err := a.template.Expand(job, room)
	if err != nil {
		return failed(err), 1, nil
	}
	if argv[0] != a.program.name || a.program.path == "" {
		if a.program, err = Find(strings.Clone(argv[0])); err != nil {
			a.program = Program{}
			return failed(err), used, nil
		}
	}
	stdout, stderr := outlet(out), fdio.FD(syscall.Stderr)
	if a.Tag {
		tags, err := newTags(job.Records[0], out)
		if err != nil {
			return failed(err), used, nil
		}
		defer tags.finish()
		stdout, stderr = tags, fdio.FD(tags.stderr.Fd())
	}
	c, err := startCommand(a.program, argv, env, fdio.FD(syscall.Stdin), stderr) // our stdin is /dev/null
	if err != nil {
		return failed(err), used, nil
	}
	// A command that is as brief as the last needs only one wake-up: at its exit.
	began := time.Now()
	if a.brief && c.exit >= 0 {
		c.exit.Readable(patience)
	}
	outcome, err := c.collect(stdout, a.spec.PipeSize)
	a.brief = c.printed < bulk && time.Since(began) < patience
	a.yielder.Yield()
	return Status{Outcome: outcome}, used, err
}
