package driver

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// longestLineInMemory is how much of an unfinished line waits in memory.
const longestLineInMemory = 1 << 20

// Jobs say what a run does beyond delivering the results of its jobs.
type Jobs struct {
	Report     *jobs.Report // may be nil
	LineBuffer bool         // lines go to the sink as they come, and results stay empty
}

// A jobReceiver is the receiver of a worker that runs jobs. It implements
// protocol.JobReceiver, and its methods take the lock themselves.
type jobReceiver struct {
	*receiver
	running  *jobs.Try // nil between jobs, or if the worker does not report them
	since    time.Time // by our clock, which may not be a node's
	lineSize int

	// Under the lock:
	line     []span.Span // what there is of the current one, for LineBuffer
	timedOut bool
}

func (r *jobReceiver) JobStarted(job protocol.Job) {
	r.running, r.since = &jobs.Try{Job: job}, time.Now()
}

func (r *jobReceiver) Data(from buffer.Splicer, size int) error {
	if r.d.Jobs.LineBuffer {
		return r.takeLines(from, size)
	}
	return r.takeOutput(from, size, false)
}

func (r *jobReceiver) Stderr(from buffer.Splicer, size int) error {
	return r.takeOutput(from, size, true)
}

// takeOutput adds to the result. If that is no longer wanted, stderr still is.
func (r *jobReceiver) takeOutput(from buffer.Splicer, size int, stderr bool) error {
	err := r.take(from, size, stderr, r.tail())
	if !errors.Is(err, errAbandoned) {
		return err
	}
	if stderr || r.d.spec.Arguments.Stderr == protocol.StderrMerged {
		_, err = io.CopyN(r.d.Stderr, from, int64(size))
		return err
	}
	return nil
}

// tail returns where a copy of the output goes, or nil.
func (r *jobReceiver) tail() io.Writer {
	if r.running == nil || r.d.Jobs.Report == nil {
		return nil
	}
	return &r.running.Output
}

// takeLines passes on the lines that are whole, and keeps the rest.
func (r *jobReceiver) takeLines(from io.Reader, size int) error {
	piece, err := r.d.Pool.Read(from, size)
	defer piece.Release()
	if err != nil {
		return err
	}
	if tail := r.tail(); tail != nil {
		_, _ = tail.Write(piece.Bytes())
	}
	whole := bytes.LastIndexByte(piece.Bytes(), '\n') + 1
	if whole > 0 {
		r.gather(piece.Slice(0, whole))
		r.passLines()
	}
	if whole == size {
		return nil
	}
	rest := piece.Slice(whole, size)
	if r.lineSize += rest.Len(); r.lineSize > longestLineInMemory {
		rest, err = r.d.Pool.Spill(rest)
	}
	if r.gather(rest); err != nil {
		r.d.Stop(err)
	}
	return nil
}

func (r *jobReceiver) gather(text buffer.Piece) {
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	r.line = append(r.line, span.Span{Piece: text})
}

// passLines gives the sink what has gathered, and waits until it is written.
func (r *jobReceiver) passLines() {
	r.d.mu.Lock()
	written := r.handOver()
	r.d.mu.Unlock()
	if r.lineSize = 0; written != nil {
		select {
		case <-written:
		case <-r.d.ended:
		}
	}
}

// handOver needs the lock. It returns nil if nothing has gathered.
func (r *jobReceiver) handOver() (written chan struct{}) {
	if len(r.line) > 0 {
		written = make(chan struct{})
		r.d.collector.add(task{Delivery: sink.Delivery{Output: r.line}, aside: true, done: written})
		r.line = nil
	}
	return written
}

func (r *jobReceiver) JobEnded(status protocol.Status) error {
	r.passLines()
	if try := r.running; try != nil {
		try.Status, r.running = status, nil
		r.logJob(try)
		if report := r.d.Jobs.Report; report != nil {
			report.Add(try)
		}
	}
	return nil
}

// cutShort accounts for any job that was running when the worker ended with the
// given status.
func (r *jobReceiver) cutShort(status int) {
	if r.running == nil {
		return
	}
	r.d.mu.Lock()
	switch r.running.Cut = "its worker was lost"; {
	case r.timedOut:
		r.running.Cut, status = "timed out", failure.StatusTimeout
	case r.abandoned:
		r.running.Cut = "the run was stopped"
	}
	r.d.mu.Unlock()
	_ = r.JobEnded(protocol.Status{Outcome: protocol.Outcome{Exit: int32(status), Took: time.Since(r.since)}})
}

// deliverApart delivers d, but writes what is a job's stderr there, in its turn.
// After an error of the sink, only that goes on.
func deliverApart(d sink.Delivery, to sink.Sink, stderr io.Writer) (err error) {
	for {
		i := slices.IndexFunc(d.Output, span.Span.IsStderr)
		if i < 0 {
			break
		}
		if before := d; i > 0 && err == nil {
			before.Output, before.Last, before.Failure = d.Output[:i], false, nil
			err, d.Opens = to.Deliver(before), false
		}
		err = cmp.Or(err, to.Flush())
		_, _ = d.Output[i].WriteTo(stderr) // stderr is never a failure
		d.Output = d.Output[i+1:]
	}
	if err != nil {
		return err
	}
	return to.Deliver(d)
}
