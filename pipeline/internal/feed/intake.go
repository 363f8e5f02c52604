package feed

import (
	"fmt"
	"strings"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/driver"
	"github.com/gomap/gomap/pipeline/internal/driver/store"
	"github.com/gomap/gomap/pipeline/internal/jobs"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
	"github.com/gomap/gomap/workerproc/protocol"
)

// loanMemory is the budget for each worker beside which the input in its pipes is little.
const loanMemory = 32 << 20

// An intake is a Feed as a destination.Run: it passes records to the driver. Only the
// goroutine that reads the input calls it.
type intake struct{ *Feed }

func (in intake) Planned() plan.Plan { return in.Plan }

func (in intake) Whole() bool { return in.Plan.Whole != "" }

func (in intake) Gathers() bool { return in.Plan.InTurn != "" && in.Plan.Way == plan.Many }

func (in intake) ReadInput(c source.Consumer) error {
	if in.Ranking != nil {
		return in.Ranking.Read(in.Input, in.Driver.Pool, c)
	}
	return in.Input.Read(in.Driver.Pool, c)
}

func (in intake) Sampled(next source.Consumer) source.Consumer {
	return in.Examiner.Sample(in.Plan, next)
}

func (in intake) StartWorkers() {
	if (in.Plan.Way.Streams() || !in.survey.Provisional) && !in.Plan.Provisional() { // else they need what the input shows
		in.Driver.Begin(*in.Schedule, in.Plan.Spec)
	}
}

// Opened completes the plan with what the start of the input shows.
func (in intake) Opened(head source.Head) (err error) {
	if in.Plan, err = PlanWith(in.Plan, head); err != nil {
		return err
	}
	if err := in.allowForUneven(head); err != nil {
		return err
	}
	p := in.Plan
	in.output.Output.Describe(sink.Layout{Format: p.Format, ReplyFormat: p.ReplyFormat, InputHeader: p.Header, PrintsLines: p.Way.TakesArguments(), Declared: in.Declared})
	if in.Notice == nil {
		return nil
	}
	if remark := p.Remark(); remark != "" {
		in.Notice(remark)
	}
	if advice := in.advice(head); advice != "" {
		in.Notice(advice)
	}
	return nil
}

// PlanWith returns p, completed by what the start of its input showed.
func PlanWith(p plan.Plan, h source.Head) (plan.Plan, error) {
	return p.With(plan.Head{Format: h.Format, Header: h.Header, Start: h.Start, Columns: h.Columns, Uncuttable: h.Uncuttable})
}

// allowForUneven runs each input as one batch if their headers differ in length, since
// the length of the output's header is known only for one of them.
func (in intake) allowForUneven(head source.Head) (err error) {
	if head.Uneven == "" || !in.Plan.RepeatsHeader || in.Declared {
		return nil
	}
	if in.Plan.Way == plan.Filter {
		in.Plan, err = in.Plan.Unsplit(head.Uneven)
	}
	if !in.Whole() {
		return fmt.Errorf("%s (%v says how many lines of each output are its header)", head.Uneven, option.OutputHeader)
	}
	return err
}

// advice returns the plan's remark on a list of files that has come on stdin, if any.
func (in intake) advice(head source.Head) string {
	if !in.Unnamed {
		return ""
	}
	return in.Plan.Advice(func(size int) []byte {
		if in.handed != nil {
			return fdio.Of(in.handed).Peek(size)
		}
		return head.Start[:min(len(head.Start), size)]
	})
}

// Resume readies the driver for the records that follow those of earlier runs, if any.
func (in intake) Resume(past resume.Past) {
	s := in.Schedule
	s.Earlier = config.Earlier{Size: quota.Size{Records: past.Records, Bytes: past.Bytes}, Failures: past.Failures}
	s.UpFront = s.UpFront && !past.Done // a finished job starts nothing
	in.Examiner.Continues = in.Examiner.Continues || past.Bytes > 0
	s.Earlier.Printed = past.Printed || in.Examiner.Continues
	in.reused.skipped.Store(past.Records)
	in.reused.skippedBytes.Store(past.Bytes)
	if len(past.Statuses) == 0 && past.Records > past.Failures { // version 1 has none for a job that printed nothing
		past.Statuses = in.Plan.Spec.OK[:min(len(in.Plan.Spec.OK), 1)]
	}
	for _, status := range past.Statuses {
		in.noteStatus(status)
	}
	in.Driver.Begin(*s, in.Plan.Spec)
	in.Driver.Inlet.Describe(in.command())
}

func (in intake) command() driver.Command {
	p := in.Plan
	c := driver.Command{
		Format: p.Format, ReplyFormat: p.ReplyFormat, Key: in.Key, KeyOf: p.KeyOf, Examine: in.Examiner.For(p),
		Statuses: p.Statuses, Note: in.noteStatus, SkipsBlanks: p.Reader().JSON, DropsMark: p.Reader().DropsMark,
		Split: driver.Split{Whole: in.Whole(), HeaderLines: max(p.OutputHeader, 0)},
	}
	if s := in.Schedule; p.Way.Streams() {
		c.Repays = p.Examines && s.Local() && s.MaxMemory >= loanMemory*int64(s.Slots())
		if c.Header = p.Header; p.RepeatsHeader {
			c.Split.Prefix = p.Header
		}
	}
	return c
}

func (in intake) Offer(s span.Span, unread int64) error { return in.Driver.Inlet.Offer(s, unread) }

func (in intake) Sated() bool { return in.Driver.Inlet.Sated() }

func (in intake) Settle() bool { return in.Driver.Inlet.Settle() }

func (in intake) Known(d sink.Delivery) error {
	in.reused.resumed.Add(d.Input.Records)
	return in.Driver.Inlet.Known(d)
}

func (in intake) Cached(d sink.Delivery) error {
	if report := in.Driver.Jobs.Report; report != nil {
		record := string(in.Plan.Format.Body(d.Input.Spans[0].Bytes()))
		report.Add(&jobs.Try{Job: protocol.Job{Number: d.Number, Record: strings.ReplaceAll(record, "\x00", "\t")}})
	}
	return in.Driver.Inlet.Known(d)
}

func (in intake) Repeat(rec span.Span, recall func() (span.Span, int, bool)) error {
	return in.Driver.Inlet.Repeat(rec, recall)
}

func (in intake) Break(header []byte, continued, empty bool) error {
	if !in.Plan.Way.Streams() {
		header = nil
	}
	return in.Driver.Inlet.Break(store.Section{Header: header, Continued: continued}, empty)
}
