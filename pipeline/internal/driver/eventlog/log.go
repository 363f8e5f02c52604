// Package eventlog writes a line of JSON for each batch, job and worker.
package eventlog

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/gomap/gomap/pipeline/internal/driver/patience"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// mostUnlogged is how many lines may wait for a log that has stalled, before
// results wait too.
const mostUnlogged = 4096

// A Log is a file with a line of JSON for each batch, job and worker. Its own goroutine
// writes it, so that a stalled one holds up nothing else. A nil Log discards.
type Log struct {
	mu      sync.Mutex
	changed sync.Cond
	lines   []Entry
	closed  bool

	done chan struct{}
	err  error // once done
}

// An Entry is a line of the log. docs/watching.md describes the fields.
type Entry struct {
	Event string    `json:"event"`
	Time  time.Time `json:"time"`
	Node  string    `json:"node,omitzero"`
	Slot  int       `json:"slot"`
	PID   int       `json:"pid"`
	*Batch
	*Job
	Start   time.Time `json:"start,omitzero"`
	Seconds *float64  `json:"seconds,omitzero"`
	Status  *int      `json:"status,omitzero"`
}

// Batch is the fields of a try of a batch.
type Batch struct {
	Batch      int64  `json:"batch"`
	Try        int    `json:"try"`
	Input      string `json:"input,omitzero"`
	Offset     int64  `json:"offset"`
	Bytes      int64  `json:"bytes"`
	FirstLine  int64  `json:"first_line,omitzero"`
	LastLine   int64  `json:"last_line,omitzero"`
	CommandPID int32  `json:"command_pid,omitzero"`
}

// Job is the fields of a try of a job.
type Job struct {
	Job        int64  `json:"job"`
	Record     string `json:"record"`
	Records    int    `json:"records"`
	Command    string `json:"command"`
	PeakMemory int64  `json:"peak_memory,omitzero"`
}

// Open returns nil if there is no path. failed gets an error of a later write.
func Open(ctx context.Context, path string, appending bool, failed func(error)) (*Log, error) {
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
		var lines []Entry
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

// AwaitRoom waits while too many lines do. It must be called without the driver's lock.
func (l *Log) AwaitRoom(ctx context.Context) {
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
	if patience.Await(ctx, l.done, true) {
		return l.err
	}
	return context.Cause(ctx)
}

// Add queues a line, and never waits.
func (l *Log) Add(line Entry) {
	if l != nil {
		line.Time = time.Now()
		l.change(func() { l.lines = append(l.lines, line) })
	}
}
