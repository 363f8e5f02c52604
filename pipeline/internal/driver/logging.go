package driver

import (
	"github.com/gomap/gomap/pipeline/internal/driver/eventlog"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

func (w *worker) logLife(name string, status *int) {
	w.log(eventlog.Entry{Event: name, Status: status})
}

func (w *worker) logBatch(e *effect.Effect) {
	if w.d.Log == nil {
		return
	}
	d, status := w.d, int(e.N)
	if e.Failure == nil {
		status = d.command.Statuses.Shown(status)
	} else if e.Failure.Kind == effect.TimedOut {
		status = failure.StatusTimeout
	}
	place := d.store.Batch(e.Batch.ID).Place
	details := &eventlog.Batch{
		Batch: e.Batch.Number, Try: e.Batch.Tries + 1, Offset: place.First.Offset, Bytes: e.Batch.Bytes,
		FirstLine: place.First.Line, LastLine: place.Last.Line, CommandPID: w.in.status.PID,
	}
	if place.First.Origin != nil {
		details.Input = place.First.Origin.Name
	}
	w.log(eventlog.Entry{Event: "batch", Batch: details, Start: d.epoch.Add(e.Batch.Began), Seconds: new((d.now() - e.Batch.Began).Seconds()), Status: &status})
}

// logJob needs no lock.
func (w *worker) logJob(try *jobs.Try) {
	details := &eventlog.Job{Job: try.Number, Record: try.Record, Records: try.Records, Command: try.Command, PeakMemory: try.Memory}
	w.log(eventlog.Entry{Event: "job", Job: details, Start: try.Start, Seconds: new(try.Took.Seconds()), Status: new(int(try.Exit))})
}

func (w *worker) log(line eventlog.Entry) {
	line.Node, line.Slot, line.PID = w.slot.node.Name, w.slot.index+1, w.pid
	w.d.Log.Add(line)
}
