package driver

import (
	"cmp"
	"strings"
	"sync"

	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/driver/words"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// longestShown is how many bytes of a job's record a message has.
const longestShown = 200

// A report is a failure that is yet to be put in words. That may take counting
// the lines of a file, so it is done without the lock.
type report struct {
	*effect.Failure
	error func() *failure.Error
}

// commandFailure returns the Error that a worker's status stands for.
func (d *Driver) commandFailure(s *slot, status protocol.Status) *failure.Error {
	failed := &failure.Error{Status: int(status.Exit), Node: s.node.Name}
	switch {
	case status.Fault == "":
		failed.What = d.Name + " " + protocol.Describe(int(status.Exit), int(status.Signal))
	case d.spec.Arguments != nil:
		failed.What, failed.Reason = "no command could be run", status.Fault
	default:
		failed.What, failed.Reason = splitFault(status.Fault, d.spec.Command[0])
	}
	return failed
}

// splitFault divides a worker's message at its first colon outside name.
func splitFault(fault, name string) (what, reason string) {
	from := 0
	if at := strings.Index(fault, name); at == 0 || at == 1 { // it may be quoted
		from = at + len(name)
	}
	what, reason, _ = strings.Cut(fault[from:], ": ")
	return fault[:from] + what, reason
}

// describe notes all that the words for f will need.
func (d *Driver) describe(f *effect.Failure) *report {
	failed := words.Subject{Name: d.Name, Node: d.slots[f.Slot].node.Name, Replies: d.command.ReplyFormat, HasHeader: len(d.command.Header) > 0}.Describe(f)
	if f.Batch.Number == 0 {
		return &report{f, func() *failure.Error { return failed }}
	}
	b, job := d.store.Batch(f.Batch.ID), ""
	place := span.Place{First: b.Place.First, Last: cmp.Or(d.store.Batch(f.Through.ID).Place.Last, b.Place.Last)}
	if a := d.spec.Arguments; a != nil && b.Input.Records == 1 {
		job = " (" + showRecord(string(d.command.Format.Body(b.Input.Spans[0].Bytes())), a.Sources) + ")"
	}
	failed.Record, failed.Records = f.Batch.Before.Records, f.Batch.Records
	return &report{f, sync.OnceValue(func() *failure.Error {
		failed.Where = cmp.Or(place.String()+job, failed.Where)
		return failed
	})}
}

func showRecord(text string, sources int) string {
	if len(text) > longestShown {
		text = text[:longestShown] + "..."
	}
	if sources > 1 {
		return template.Quote(strings.Split(text, "\x00"))
	}
	return template.Quote([]string{text})
}
