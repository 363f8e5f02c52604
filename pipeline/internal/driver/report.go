package driver

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/template"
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
	failed := d.word(f)
	if f.Batch.Number == 0 {
		return &report{f, func() *failure.Error { return failed }}
	}
	b, job := d.store.batch(f.Batch.ID), ""
	place := span.Place{First: b.place.First, Last: cmp.Or(d.store.batch(f.Through.ID).place.Last, b.place.Last)}
	if a := d.spec.Arguments; a != nil && b.input.Records == 1 {
		job = " (" + showRecord(string(d.command.Format.Body(b.input.Spans[0].Bytes())), a.Sources) + ")"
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

// word returns what f says, but not where.
func (d *Driver) word(f *effect.Failure) *failure.Error {
	failed := &failure.Error{Status: failure.StatusError, Node: d.slots[f.Slot].node.Name}
	if reported, ok := errors.AsType[*failure.Error](f.Err); ok {
		*failed = *reported
	} else if f.Err != nil {
		failed = failure.From(f.Err)
	}
	timeout := func(what, hint string) {
		failed.Status, failed.What, failed.Hint = failure.StatusTimeout, fmt.Sprintf("%s %v", what, f.Limit), hint
	}
	switch f.Kind {
	case effect.AfterLastReply:
		failed.What += " after its last reply"
	case effect.TimedOut:
		timeout(d.Name+" timed out after", "")
	case effect.NotReady:
		timeout(fmt.Sprintf("worker %d was not ready within", f.Slot+1), option.InitTimeout.String())
	case effect.NotReading:
		timeout(d.Name+" did not start reading within", option.InitTimeout.String())
	case effect.NotExiting:
		timeout(d.Name+" gave its last reply, but did not exit within", option.Timeout.String())
	case effect.Unread:
		failed.What, failed.Err = d.Name+" exited without reading all of its input", failure.ErrUnread
		failed.Hint = fmt.Sprintf("%v passes each record as an argument; %v reads a file", option.Each, option.Inputs)
	case effect.Miscount:
		d.wordMiscount(f, failed)
	case effect.CommandAtFault:
		failed = d.word(f.Last)
		failed.What = fmt.Sprintf("%s failed and none succeeded, and the fault is not in the records: %s on no input at all", failure.Count(f.Records, "record"), failed.What)
		failed.Hint = fmt.Sprintf("%v N goes on regardless", option.MaxFailures)
	case effect.TooMany:
		failed = &failure.Error{Status: d.word(f.Last).Status, Hint: option.MaxFailures.String()}
		failed.What = fmt.Sprintf("stopped after %s failed", failure.Count(f.Records, "record"))
	case effect.Buffering:
		failed.Node, failed.What = "", d.Name+" has read its input and printed nothing, so it is probably buffering: make it flush each reply (python -u, sed -u, jq --unbuffered, stdbuf -oL)"
	case effect.FewerWorkers:
		failed.Hint = "going on with the workers that there are"
	}
	switch f.Advice {
	case effect.Retry:
		failed.Hint = fmt.Sprintf("%v would carry on", option.Retries)
	case effect.FindRecord:
		failed.Hint = fmt.Sprintf("%v finds the record", option.Rejects)
	case effect.SplitInput:
		failed.Hint = fmt.Sprintf("no record can be set aside from one batch; %v splits the input", option.Block)
	case effect.Waiting:
		failed.Hint = "earlier records are still running"
	}
	return failed
}

func (d *Driver) wordMiscount(f *effect.Failure, failed *failure.Error) {
	failed.Hint = fmt.Sprintf("without %v a command may print any number of lines; or end each reply with a %v", option.Persistent, option.Sentinel)
	if sentinel := d.command.ReplyFormat.Options().Sentinel; sentinel != nil {
		failed.Hint = fmt.Sprintf("each reply must end with the line %q", *sentinel)
	}
	if len(d.command.Header) > 0 && f.Replies > f.Records {
		failed.Hint += fmt.Sprintf("; %v N declares a header", option.OutputHeader)
	}
	replies := fmt.Sprintf("%d replies", f.Replies)
	if f.Replies == 1 {
		replies = "1 reply"
	}
	failed.What = fmt.Sprintf("%s gave %s to %s, so %v", d.Name, replies, failure.Count(f.Records, "record"), failure.ErrUntrusted)
	failed.Err = failure.ErrUntrusted
}
