package protocol

import (
	"encoding/json"
	"io"
	"time"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/frame"
)

// A Stderr is where the stderr of a job goes: of a command that has its records
// as arguments.
type Stderr int

// The places for a job's stderr.
const (
	StderrLive   Stderr = iota // to the worker's own
	StderrKept                 // into the result, in frames of its own
	StderrMerged               // into the same pipe as its stdout
)

// A Job comes before the output of a job, with Arguments.Report. It is for people
// to read, so bytes that are not UTF-8 are replaced.
type Job struct {
	Number  int64  // as in {#}
	Record  string // the first, with a tab between the fields of a product
	Records int
	Command string // as a line for a shell
	Start   time.Time
}

// A JobReceiver also takes what only the results of jobs hold.
type JobReceiver interface {
	Receiver
	// Stderr is like Data.
	Stderr(r buffer.Splicer, size int) error
	// JobStarted and JobEnded enclose the output of a job, unless its worker is
	// ended first.
	JobStarted(Job)
	JobEnded(Status) error
}

func (l *Link) receiveOfJob(r JobReceiver, kind frame.Kind, size int) error {
	if kind == frame.Stderr {
		return r.Stderr(payload{l}, size)
	}
	payload, err := l.in.Payload()
	if err != nil {
		return err
	}
	if kind == frame.JobEnd {
		status, err := decodeStatus(payload)
		if err != nil {
			return err
		}
		return r.JobEnded(status)
	}
	var job Job
	if err = json.Unmarshal(payload, &job); err == nil {
		r.JobStarted(job)
	}
	return err
}

// Stderr returns a writer that adds a job's stderr to the result.
func (r *Results) Stderr() io.Writer { return kindWriter{r, frame.Stderr} }

type kindWriter struct {
	results *Results
	kind    frame.Kind
}

func (w kindWriter) Write(p []byte) (int, error) { return len(p), w.results.add(w.kind, p) }

// JobStarted adds the start of a job to the result.
func (r *Results) JobStarted(job Job) error { return r.add(frame.JobStart, encodeMessage(job)) }

// JobEnded adds its end.
func (r *Results) JobEnded(s Status) error { return r.add(frame.JobEnd, s.encode()) }
