package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// mostUnlogged is how many lines may wait for a log that has stalled, before
// results wait too.
const mostUnlogged = 4096

// A Log is a file with a line of JSON for each batch, job and worker. Its own goroutine
// writes it, so that a stalled one holds up nothing else. A nil Log discards.
type Log struct {
	mu      sync.Mutex
	changed sync.Cond
	lines   []entry
	closed  bool

	done chan struct{}
	err  error // once done
}

// An entry is a line of the log. docs/watching.md describes the fields.
type entry struct {
	Event string    `json:"event"`
	Time  time.Time `json:"time"`
	Node  string    `json:"node,omitzero"`
	Slot  int       `json:"slot"`
	PID   int       `json:"pid"`
	*batchEntry
	*jobEntry
	Start   time.Time `json:"start,omitzero"`
	Seconds *float64  `json:"seconds,omitzero"`
	Status  *int      `json:"status,omitzero"`
}

type batchEntry struct {
	Batch      int64  `json:"batch"`
	Try        int    `json:"try"`
	Input      string `json:"input,omitzero"`
	Offset     int64  `json:"offset"`
	Bytes      int64  `json:"bytes"`
	FirstLine  int64  `json:"first_line,omitzero"`
	LastLine   int64  `json:"last_line,omitzero"`
	CommandPID int32  `json:"command_pid,omitzero"`
}

type jobEntry struct {
	Job        int64  `json:"job"`
	Record     string `json:"record"`
	Records    int    `json:"records"`
	Command    string `json:"command"`
	PeakMemory int64  `json:"peak_memory,omitzero"`
}

// OpenLog returns nil if there is no path. failed gets an error of a later write.
func OpenLog(ctx context.Context, path string, appending bool, failed func(error)) (*Log, error) {
	if path == "" {
		return nil, nil
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if !appending {
		flags |= os.O_TRUNC
	}
	l, opened := &Log{done: make(chan struct{})}, make(chan error, 1)
	l.changed.L = &l.mu
	go func() {
		defer close(l.done)
		file, err := os.OpenFile(path, flags, 0o666) // a FIFO waits for its reader
		if opened <- err; err != nil {
			return
		}
		defer file.Close() // each write is checked
		if err := l.copyTo(file); err != nil {
			l.err = failure.Cannot("write", failure.Name(path), err)
			failed(l.err)
		}
	}()
	select {
	case err := <-opened:
		if err != nil {
			return nil, failure.Cannot("write", failure.Name(path), err)
		}
		return l, nil
	case <-ctx.Done():
		l.change(func() { l.closed = true })
		return nil, context.Cause(ctx)
	}
}

func (l *Log) change(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
	l.changed.Broadcast()
}

func (l *Log) copyTo(file *os.File) error {
	for {
		var lines []entry
		l.change(func() {
			for len(l.lines) == 0 && !l.closed {
				l.changed.Wait()
			}
			lines, l.lines = l.lines, nil
		})
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // commands are full of < > and &
		for _, line := range lines {
			_ = encoder.Encode(line) // it is plain data
		}
		if text.Len() == 0 {
			return nil
		} else if _, err := text.WriteTo(file); err != nil {
			return err
		}
	}
}

// awaitRoom waits while too many lines do. It must be called without the driver's lock.
func (l *Log) awaitRoom(ctx context.Context) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.lines) >= mostUnlogged && ctx.Err() == nil {
		stop := context.AfterFunc(ctx, func() { l.change(func() {}) })
		l.changed.Wait()
		stop()
	}
}

// Close waits for the last line to be written, as long as ctx allows.
func (l *Log) Close(ctx context.Context) error {
	if l == nil {
		return nil
	}
	l.change(func() { l.closed = true })
	if await(ctx, l.done, true) {
		return l.err
	}
	return context.Cause(ctx)
}

func (l *Log) worker(name string, w *worker, status *int) {
	l.add(entry{Event: name, Status: status}, w)
}

func (l *Log) batch(w *worker, e *effect.Effect) {
	if l == nil {
		return
	}
	d, status := w.d, int(e.N)
	if e.Failure != nil && e.Failure.Kind == effect.TimedOut {
		status = failure.StatusTimeout
	}
	place := d.store.batch(e.Batch.ID).place
	details := &batchEntry{
		Batch: e.Batch.Number, Try: e.Batch.Tries + 1, Offset: place.First.Offset, Bytes: e.Batch.Bytes,
		FirstLine: place.First.Line, LastLine: place.Last.Line, CommandPID: w.in.status.PID,
	}
	if place.First.Origin != nil {
		details.Input = place.First.Origin.Name
	}
	l.add(entry{Event: "batch", batchEntry: details, Start: d.epoch.Add(e.Batch.Began), Seconds: new((d.now() - e.Batch.Began).Seconds()), Status: &status}, w)
}

// job needs no lock.
func (l *Log) job(w *worker, try *jobs.Try) {
	details := &jobEntry{Job: try.Number, Record: try.Record, Records: try.Records, Command: try.Command, PeakMemory: try.Memory}
	l.add(entry{Event: "job", jobEntry: details, Start: try.Start, Seconds: new(try.Took.Seconds()), Status: new(int(try.Exit))}, w)
}

func (l *Log) add(line entry, w *worker) {
	if l != nil {
		line.Time, line.Node, line.Slot, line.PID = time.Now(), w.slot.node.Name, w.slot.index+1, w.pid
		l.change(func() { l.lines = append(l.lines, line) })
	}
}
