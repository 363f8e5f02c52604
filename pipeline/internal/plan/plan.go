// Package plan answers whether a command may be split, where its input is cut, and
// how its results are joined.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/workerproc/protocol"
)

// A Way is how a command takes its records.
type Way int

// The ways to run. Their numbers are part of a checkpoint's digest.
const (
	Filter     Way = iota // reads a batch on stdin, and is started for each
	Persistent            // starts once for each worker, and answers each record with one
	Each                  // gets one record as its argument
	Many                  // gets as many records as fit as its arguments
	Function              // is a Go function, which needs no plan
)

// Streams reports whether the records go to a command's stdin.
func (w Way) Streams() bool { return w == Filter || w == Persistent }

// TakesArguments reports whether the records become a command's arguments.
func (w Way) TakesArguments() bool { return w == Each || w == Many }

// A Request is a command, and what is known of its input before that is read.
type Request struct {
	Way         Way
	Command     []string
	Shell       bool    // Command, joined by spaces, is a shell script
	Placeholder *string // in place of {}
	Sentinel    *string
	Key         string
	OKExit      []int

	Workers   int
	Sized     bool // the user has sized the batches
	Paced     bool // the records a second are limited
	Elsewhere bool // the workers may see other files, or another PATH

	KeepGoing bool
	Retries   bool
	Reruns    bool // a batch that fails may run again, whole or in parts
	OnePiece  bool // all stages of the command must run together

	Delimiter string // of the records, if the user gave one
	Format    *record.Format
	Inputs    int
	OneRecord bool // no command can get more than one record
	Colsep    string
	Sources   int // lists that each record combines

	OutputHeader *int // lines; nil learns it from the command
	Tag, DryRun  bool
	Cat          bool            // a Filter gets the path of a file with its batch
	Stderr       protocol.Stderr // of a job
	FollowJobs   bool            // workers say where each starts and ends
}

// A Head is what the start of the input showed.
type Head struct {
	Format     *record.Format
	Header     []byte
	Start      []byte // the first bytes; not kept
	Columns    []string
	Uncuttable string // why the input has no record on each line, if that shows
}

// A Plan says how a command runs. It never changes, and nor does what it points to.
type Plan struct {
	Way  Way           // Persistent, if Loose
	Name string        // of the command, for messages
	Spec protocol.Spec // what a worker runs: Way, Command and Arguments

	Whole    string          // why all input is one batch, if it is
	InTurn   string          // why no two commands run at once, if that is so; under Many each gets as many arguments as fit
	OneByOne bool            // a command gets one argument, so that no record runs again for another's failure
	Loose    bool            // a filter that runs for as long as its worker, so its output answers no batch
	Unknown  bool            // the table cannot vouch for the command, so it must be checked
	Examines bool            // it never passes its input on by splice
	Light    bool            // no record takes it long
	ReadsAll bool            // a process that succeeds with input unread has failed
	Statuses script.Statuses // of a success; add each batch's, and ask for the Verdict

	Format      *record.Format
	ReplyFormat *record.Format // nil if results are just bytes

	// From the Head:
	Header  []byte
	Columns []string
	KeyOf   func(rec []byte) []byte // nil without a key, or without records
	// RepeatsHeader gives the Header to every process. Otherwise it goes only before the
	// input's first record, or to the one batch of an input that has none.
	RepeatsHeader bool
	// OutputHeader is how many lines each process prints before its results, if it prints
	// at all, or Uncounted. They are kept once.
	OutputHeader int

	request  Request
	part     Part
	overflow string // see protocol.Arguments
}

// For plans a run of one part of the command, and checks that it can be found.
func For(r Request, part Part) (p Plan, err error) {
	p = Plan{Way: r.Way, Name: template.Quote(r.Command[:1]), Format: r.Format, part: part}
	if r.Shell {
		p.Name = "the script"
	}
	r = r.callingFunction()
	p.request = r
	if p.Loose = r.Key != "" && r.Way == Filter; p.Loose {
		p.Way = Persistent
	}
	if p.Way.Streams() && !r.Cat {
		p.planStream()
		p.Spec.Weigh = part.Results == Count && part.endsWithData()
	} else {
		p.planCalls()
	}
	p.Statuses = p.Statuses.Excusing(r.OKExit)
	p.Spec.OK = p.Statuses.Accepted()
	if p.Spec.Numbered, err = numbered(p.Spec.Command, p.Way, r.Placeholder); err != nil {
		return p, err
	}

	switch {
	case p.Way == Filter && part.Kind == stage.Whole:
		err = p.runWhole(part.Why)
	case p.Way == Persistent:
		err = p.planReplies()
	case p.Way == Each:
		p.planEach()
	case p.Way == Many:
		err = p.planMany()
	}
	if pipe := namedPipe(r.Command); pipe != "" && p.Whole == "" && (p.Way != Persistent || r.Workers > 1) {
		err = fmt.Errorf("%s is a pipe, so only the first process would get what is in it; save that to a file", pipe)
	}
	return p, cmp.Or(err, p.findCommand())
}

// Provisional reports whether With may change the Spec, so that workers must wait for it.
func (p Plan) Provisional() bool { return p.Spec.NULFault != "" || p.Way.TakesArguments() }

// With returns p, completed by what the start of the input showed.
func (p Plan) With(h Head) (_ Plan, err error) {
	if p.ReplyFormat == p.Format {
		p.ReplyFormat = h.Format
	}
	p.Format, p.Header, p.Columns = h.Format, h.Header, h.Columns
	switch r := p.request; {
	case p.Way == Filter:
		err = cmp.Or(p.namedField(h), p.planCuts(h))
	case p.Way.TakesArguments():
		p.planArguments()
		err = p.bindFields(h)
	case r.Key != "" && len(h.Start) > 0:
		p.KeyOf, err = h.Format.NewKey(r.Key, r.Colsep, h.Columns)
	}
	if p.Way.Streams() {
		p.planHeaders()
	} else if lines := p.request.OutputHeader; lines != nil && !p.request.DryRun {
		p.OutputHeader = *lines
	}
	return p, err
}

// OnFiles returns p with its command reading the first file that the worker shares and, if
// there are two, writing the second.
func (p Plan) OnFiles(n int) Plan {
	if p.Spec.Stdin = 1; n > 1 {
		p.Spec.Stdout = 2
	}
	return p
}

// LeavesNoProcess reports whether the command is known to have printed all when it exits.
func (p Plan) LeavesNoProcess() bool {
	return !slices.ContainsFunc(p.part.stages(), func(s stage.Stage) bool {
		return !s.Listed || scan.Has("xargs parallel perl ruby", script.Program(s.Argv))
	})
}

// planReplies says how to tell one reply of a persistent command from the next.
func (p *Plan) planReplies() (err error) {
	p.ReplyFormat = p.Format
	if name := p.Format.Options().Name; p.request.Sentinel != nil || p.Loose && name != "csv" && name != "fastq" {
		p.ReplyFormat, err = record.New(record.Options{Delimiter: string(p.Format.Delimiter()), Sentinel: p.request.Sentinel})
	}
	return err
}

func (p *Plan) planArguments() {
	r := p.request
	if r.Cat {
		p.Spec.Way, p.Spec.Arguments = protocol.Cat, &protocol.Arguments{Shell: r.Shell, Placeholder: r.Placeholder}
		return
	}
	if p.Spec.Way = protocol.Each; p.Way == Many {
		p.Spec.Way = protocol.Many
	}
	p.Spec.Arguments = &protocol.Arguments{
		Format: p.Format.Options(), Columns: p.Columns, Shell: r.Shell, Sources: r.Sources, Colsep: []byte(r.Colsep),
		Placeholder: r.Placeholder, Tag: r.Tag, DryRun: r.DryRun, Stderr: r.Stderr, Report: r.FollowJobs, Overflow: p.overflow,
	}
}
