// Package words says what the scheduler's failures mean.
package words

import (
	"errors"
	"fmt"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/sched/effect"
)

// A Subject is what failed.
type Subject struct {
	Name      string // of the command or function
	Node      string
	Replies   *record.Format // of a persistent command
	HasHeader bool           // its input does
}

// Describe returns what f says, but not where.
func (s Subject) Describe(f *effect.Failure) *failure.Error {
	failed := &failure.Error{Status: failure.StatusError, Node: s.Node}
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
		timeout(s.Name+" timed out after", "")
	case effect.NotReady:
		timeout(fmt.Sprintf("worker %d was not ready within", f.Slot+1), option.InitTimeout.String())
	case effect.NotReading:
		timeout(s.Name+" did not start reading within", option.InitTimeout.String())
	case effect.NotExiting:
		timeout(s.Name+" gave its last reply, but did not exit within", option.Timeout.String())
	case effect.Unread:
		failed.What, failed.Err = s.Name+" exited without reading all of its input", failure.ErrUnread
		failed.Hint = fmt.Sprintf("%v passes each record as an argument; %v reads a file", option.Each, option.Inputs)
	case effect.Miscount:
		s.wordMiscount(f, failed)
	case effect.CommandAtFault:
		failed = s.Describe(f.Last)
		failed.What = fmt.Sprintf("%s failed and none succeeded, and the fault is not in the records: %s on no input at all", failure.Count(f.Records, "record"), failed.What)
		failed.Hint = fmt.Sprintf("%v N goes on regardless", option.MaxFailures)
	case effect.TooMany:
		failed = &failure.Error{Status: s.Describe(f.Last).Status, Hint: option.MaxFailures.String()}
		failed.What = fmt.Sprintf("stopped after %s failed", failure.Count(f.Records, "record"))
	case effect.Buffering:
		failed.Node, failed.What = "", s.Name+" has read its input and printed nothing, so it is probably buffering: make it flush each reply (python -u, sed -u, jq --unbuffered, stdbuf -oL)"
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

func (s Subject) wordMiscount(f *effect.Failure, failed *failure.Error) {
	failed.Hint = fmt.Sprintf("without %v a command may print any number of lines; or end each reply with a %v", option.Persistent, option.Sentinel)
	if sentinel := s.Replies.Options().Sentinel; sentinel != nil {
		failed.Hint = fmt.Sprintf("each reply must end with the line %q", *sentinel)
	}
	if s.HasHeader && f.Replies > f.Records {
		failed.Hint += fmt.Sprintf("; %v N declares a header", option.OutputHeader)
	}
	replies := fmt.Sprintf("%d replies", f.Replies)
	if f.Replies == 1 {
		replies = "1 reply"
	}
	failed.What = fmt.Sprintf("%s gave %s to %s, so %v", s.Name, replies, failure.Count(f.Records, "record"), failure.ErrUntrusted)
	failed.Err = failure.ErrUntrusted
}
