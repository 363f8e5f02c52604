package serve

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

const (
	// briefJob is how long the output of a brief command may wait for its exit.
	briefJob = 5 * time.Millisecond
	// headroom is kept free on a command line, for a command that adds to its
	// arguments or environment and execs another.
	headroom = 16 << 10
	// longestReport is how much of a job's record and command a report has.
	longestReport = 16 << 10
)

// jobs runs commands that have records as their arguments, one at a time.
type jobs struct {
	*worker
	*protocol.Arguments
	template *template.Template
	program  program.Program // of the last command
	brief    bool            // it printed little, and exited within briefJob

	baseEnv, env []string // the worker's, and the batch's
	room         int      // for arguments, beside env
}

func newJobs(w *worker) (j *jobs, err error) {
	j = &jobs{worker: w, Arguments: w.spec.Arguments, baseEnv: process.Overlay(os.Environ(), w.spec.Env)}
	if j.template, err = j.Template(w.spec.Command, w.spec.Way); err != nil {
		return nil, err
	}
	if name, fixed := j.template.Program(); fixed && !j.DryRun {
		if j.program, err = program.Find(name); err != nil {
			return nil, err
		}
	}
	if j.Stderr != protocol.StderrMerged {
		w.stderr, err = newTextPipe(os.Stderr)
	}
	return j, err
}

// begin readies for the jobs of a batch.
func (j *jobs) begin(begin protocol.Begin) {
	j.env, j.room = process.Overlay(j.baseEnv, begin.Env), argumentLimit()-headroom
	for _, pair := range j.env {
		j.room -= len(pair) + 1 + int(unsafe.Sizeof(&pair))
	}
}

// runJob runs the command for the first used records of job.
func (j *jobs) runJob(job template.Job) (status protocol.Status, used int, linkErr error) {
	if j.DryRun {
		line, used, err := j.template.Show(job, j.room)
		if err != nil {
			return failed(err), 1, nil
		}
		_, err = j.out.Write([]byte(line + "\n"))
		return protocol.Status{}, used, err
	}
	argv, used, fault := j.template.Expand(job, j.room)
	if used = max(used, 1); fault == nil && j.Overflow != "" && used < len(job.Records) {
		used, fault = len(job.Records), errors.New(j.Overflow)
	}
	if j.Report {
		_ = j.out.JobStarted(j.describe(job, used)) // a broken link shows below
	}
	if fault != nil {
		status = failed(fault)
	} else if status, linkErr = j.execute(argv, job.Records[0]); linkErr != nil {
		return status, used, linkErr
	}
	if j.Report {
		haltIfEnding()
		linkErr = j.out.JobEnded(status)
	}
	return status, used, linkErr
}

func (j *jobs) describe(job template.Job, used int) protocol.Job {
	shorten := func(text string) string {
		if len(text) > longestReport {
			return text[:longestReport] + "..."
		}
		return text
	}
	job.Records = job.Records[:min(used, longestReport)]
	line, _, _ := j.template.Show(job, j.room) // there may be no command
	record := shorten(job.Records[0])
	if j.Sources > 1 {
		record = strings.ReplaceAll(record, "\x00", "\t")
	}
	return protocol.Job{Number: job.Number, Record: record, Records: used, Command: shorten(line), Start: time.Now()}
}

func (j *jobs) execute(argv []string, record string) (_ protocol.Status, linkErr error) {
	if !j.program.Is(argv[0]) {
		found, err := program.Find(strings.Clone(argv[0]))
		if err != nil {
			return failed(err), nil
		}
		j.program = found
	}
	c := &command{
		program: j.program, argv: argv, env: j.env, merged: j.Stderr == protocol.StderrMerged,
		stdin: fdio.FD(syscall.Stdin), stdout: fdio.None, // our stdin is /dev/null
	}
	began := time.Now()
	if err := j.start(c); err != nil {
		return failed(err), nil
	}
	collecting.RLock()
	defer collecting.RUnlock()
	// A command that is as brief as the last needs only one wake-up: at its exit.
	if j.brief && c.exit != fdio.None {
		j.out.Waiter().Wait(briefJob, c.exit.Bytes())
	}
	outcome, err := j.collect(c, record)
	outcome.Took = time.Since(began)
	j.brief = c.printed < bulk && outcome.Took < briefJob
	return protocol.Status{Outcome: outcome}, err
}

// collect sends each of a job's two streams to its place, tagged if need be.
func (j *jobs) collect(c *command, record string) (protocol.Outcome, error) {
	lines := &process.Lines{To: os.Stderr}
	defer lines.Flush()
	stdout, stderr := io.Writer(j.out), io.Writer(lines)
	switch j.Stderr {
	case protocol.StderrKept:
		lines.To = untilEnding{j.out.Stderr()}
	case protocol.StderrMerged:
		stdout = untilEnding{stdout}
	}
	if j.Tag {
		taggedOut, taggedErr := newTagger(stdout, record), newTagger(stderr, record)
		defer taggedErr.finish()
		defer taggedOut.finish()
		stdout, stderr = taggedOut, taggedErr
	}
	j.stderr.redirect(stderr)
	if !j.Tag && !c.merged {
		return c.collect(j.out)
	}
	return c.collect(copier{j.out, stdout})
}

// A copier is an outlet whose bytes reach the result through a writer.
type copier struct {
	*protocol.Results
	w io.Writer
}

func (c copier) Move(pipe fdio.FD, size int) error {
	_, err := io.CopyN(c.w, pipe, int64(size))
	return err
}

// untilEnding writes to a result until the tree is being ended. Nobody waits for
// the result then, so what a command says as it dies goes to the worker's stderr.
type untilEnding struct{ result io.Writer }

func (u untilEnding) Write(p []byte) (int, error) {
	if !ending.TryRLock() {
		return os.Stderr.Write(p)
	}
	ending.RUnlock()
	return u.result.Write(p)
}
