// Package plan answers whether a command may be split, where its input is cut, and
// how its results are joined.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/failure"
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
	Way      Way
	Command  []string
	Shell    bool // Command, joined by spaces, is a shell script
	Sentinel *string
	Key      string
	OKExit   []int

	Workers   int
	Sized     bool // the user has sized the batches
	Paced     bool // the records a second are limited
	Elsewhere bool // the workers may see other files, or another PATH

	Format    *record.Format
	HasHeader bool
	Colsep    string
	Sources   int // lists that each record combines

	OutputHeader *int // lines; nil learns it from the command
	Tag, DryRun  bool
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

	Whole   string // why all input is one batch, if it is
	Loose   bool   // a filter that runs for as long as its worker, so its output answers no batch
	OKExit  []int  // the statuses, other than 0, of a success
	NoMatch int    // the one of them that means that a grep matched nothing

	Format      *record.Format
	ReplyFormat *record.Format // nil if results are just bytes

	// From the Head:
	Header       []byte // that each process gets first
	Columns      []string
	KeyOf        func(rec []byte) []byte // nil without a key, or without records
	OutputHeader OutputHeader

	request Request
}

// OutputHeader says what each process prints before its results, to be kept once.
type OutputHeader struct {
	Lines int  // so many lines
	Probe bool // or what it prints for the input's header alone
}

// For plans a run, and checks that its command can be found.
func For(r Request) (p Plan, err error) {
	p = Plan{Way: r.Way, Name: template.Quote(r.Command[:1]), Format: r.Format, OKExit: r.OKExit, request: r}
	if r.Shell {
		p.Name = "the script"
	}
	if p.Loose = r.Key != "" && r.Way == Filter; p.Loose {
		p.Way = Persistent
	}
	var traits known.Traits
	if traits, p.Spec.Command = read(r); traits.NoMatch != 0 {
		p.OKExit = append(slices.Clone(r.OKExit), traits.NoMatch)
		if !slices.Contains(r.OKExit, 1) {
			p.NoMatch = traits.NoMatch
		}
	}
	p.Spec.OK = p.OKExit

	switch p.Way {
	case Filter:
		reason := traits.Whole
		if !r.HasHeader {
			reason = cmp.Or(reason, traits.Header)
		}
		err = p.runWhole(reason)
	case Persistent:
		err = p.planReplies()
	default:
		p.planArguments()
	}
	if pipe := namedPipe(r.Command); pipe != "" && p.Whole == "" && (p.Way != Persistent || r.Workers > 1) {
		err = fmt.Errorf("%s is a pipe, so only the first process would get what is in it; save that to a file", pipe)
	}
	return p, cmp.Or(err, p.findCommand())
}

// With returns p, completed by what the start of the input showed.
func (p Plan) With(h Head) (_ Plan, err error) {
	if p.ReplyFormat == p.Format {
		p.ReplyFormat = h.Format
	}
	p.Format, p.Header, p.Columns = h.Format, h.Header, h.Columns
	switch r := p.request; {
	case p.Way == Filter:
		err = p.runWhole(h.Uncuttable)
	case p.Way.TakesArguments():
		p.planArguments()
		err = p.findCommand() // names of columns are placeholders now
	case r.Key != "" && len(h.Start) > 0:
		p.KeyOf, err = h.Format.NewKey(r.Key, r.Colsep, h.Columns)
	}
	switch lines := p.request.OutputHeader; {
	case !p.Way.Streams() || p.Whole != "":
	case lines != nil:
		p.OutputHeader.Lines = *lines
	default:
		p.OutputHeader.Probe = len(h.Header) > 0
	}
	return p, err
}

// Remark tells the user why the command runs Whole.
func (p Plan) Remark() string {
	return fmt.Sprintf("%s, so it runs as one batch (%v or %v splits the input anyway)", p.Whole, option.Batch, option.Block)
}

// runWhole makes the input one batch for the given reason, unless there is none
// or the user has sized the batches.
func (p *Plan) runWhole(reason string) error {
	if reason == "" || p.Whole != "" || p.request.Sized {
		return nil
	}
	p.Whole = reason
	return failure.If(p.request.Paced, "%s, so %v cannot pace it (%v splits the input anyway)", reason, option.Rate, option.Batch)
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
	if p.Spec.Way = protocol.Each; p.Way == Many {
		p.Spec.Way = protocol.Many
	}
	p.Spec.Arguments = &protocol.Arguments{
		Format: p.Format.Options(), Columns: p.Columns, Shell: r.Shell, Sources: r.Sources, Colsep: []byte(r.Colsep),
		Tag: r.Tag, DryRun: r.DryRun,
	}
}
