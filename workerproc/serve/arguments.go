package serve

import (
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/protocol"
)

// turn is how long a worker goes on starting the commands of one batch. It then
// hands the rest back, so that slow jobs never queue behind each other.
const turn = 50 * time.Millisecond

// arguments makes jobs of the records of each batch.
type arguments struct {
	*jobs
	format  *record.Format
	batch   []byte
	records []string // point into batch
}

func newArguments(w *worker) (_ runner, err error) {
	if w.spec.Way == protocol.Many {
		debug.SetGCPercent(400) // each command line is megabytes of garbage
	}
	a := new(arguments)
	if a.format, err = record.New(w.spec.Arguments.Format); err != nil {
		return nil, err
	}
	a.jobs, err = newJobs(w)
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
	a.begin(begin)

	var total protocol.Status
	for start := time.Now(); ; {
		job := template.Job{Records: a.records[total.Done:], Number: begin.Number + total.Done, Slot: a.spec.Slot}
		status, used, err := a.runJob(job)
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
