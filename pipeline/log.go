package pipeline

import (
	"encoding/json"
	"os"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/workerproc/protocol"
)

// An eventLog is the file of Options.Log. A nil one discards.
type eventLog struct{ file *os.File }

// An event is a line of the log. docs/watching.md describes the fields.
type event struct {
	Event string    `json:"event"`
	Time  time.Time `json:"time"`
	Node  string    `json:"node,omitzero"`
	Slot  int       `json:"slot"`
	PID   int       `json:"pid"`
	*batchEvent
	Status *int `json:"status,omitzero"`
}

type batchEvent struct {
	Batch      int64     `json:"batch"`
	Try        int       `json:"try"`
	Input      string    `json:"input,omitzero"`
	Offset     int64     `json:"offset"`
	Bytes      int64     `json:"bytes"`
	FirstLine  int64     `json:"first_line,omitzero"`
	LastLine   int64     `json:"last_line,omitzero"`
	CommandPID int32     `json:"command_pid,omitzero"`
	Start      time.Time `json:"start"`
	Seconds    float64   `json:"seconds"`
}

// openLog opens the log, if there is one. It needs no lock.
func (e *engine) openLog(appending bool) error {
	if e.Log == "" {
		return nil
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if !appending {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(e.Log, flags, 0o666)
	if err != nil {
		return failure.Cannot("write", failure.Name(e.Log), err)
	}
	e.log = &eventLog{file}
	return nil
}

func (l *eventLog) close() {
	if l != nil {
		_ = l.file.Close() // each write was checked
	}
}

func (e *engine) logWorker(name string, w *worker, status *int) {
	e.logEvent(event{Event: name, Status: status}, w)
}

func (e *engine) logBatch(b *batch, w *worker, status protocol.Status) {
	if e.log == nil {
		return
	}
	first, last := b.place.First, b.place.Last
	details := &batchEvent{
		Batch: b.number, Try: b.tries + 1, Offset: first.Offset, Bytes: b.bytes, FirstLine: first.Line, LastLine: last.Line,
		CommandPID: status.PID, Start: b.began, Seconds: time.Since(b.began).Seconds(),
	}
	if first.Origin != nil {
		details.Input = first.Origin.Name
	}
	e.logEvent(event{Event: "batch", batchEvent: details, Status: new(int(status.Exit))}, w)
}

func (e *engine) logEvent(line event, w *worker) {
	if e.log == nil {
		return
	}
	line.Time, line.Node, line.Slot, line.PID = time.Now(), w.slot.node.name, w.slot.number, w.pid
	if err := json.NewEncoder(e.log.file).Encode(line); err != nil {
		e.stop(failure.Cannot("write", failure.Name(e.Log), err))
	}
}
