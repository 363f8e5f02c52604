package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// Uncounted is the OutputHeader of a command whose header, if it has one, must be proved.
const Uncounted = stage.Uncounted

// planStream plans a command that reads its records on stdin.
func (p *Plan) planStream() {
	r, part := p.request, p.part
	heed := script.AllRemarks
	if r.KeepGoing || p.Way == Persistent { // a bad record must be found
		heed = script.NoMatch
	}
	run := part.run(heed)
	p.Spec.Command, p.Spec.Scripts, p.Spec.Watched, p.Statuses = run.Argv, run.Scripts, run.Watched, run.Statuses
	if r.Retries {
		p.Statuses = p.Statuses.Retried()
	}
	p.Unknown = part.Kind == stage.Unknown
	p.ReadsAll, p.Light, p.Examines = !part.StopsEarly, part.Light, part.Examines

	// jq goes on past a bad record, and only its stderr tells. From version 1.7 on, it has the
	// same status after text that is no JSON, where it stops.
	if p.Way == Filter && stage.WatchOf(part.stages()).Remarks&script.BadLast != 0 {
		if p.Spec.Complaint = "jq: parse error"; r.KeepGoing {
			p.Spec.Complaint = "jq: error"
		}
	}
	if p.Way == Filter && part.OnlyText && !r.Sized {
		p.Spec.NULFault = "the input turns out to be binary: grep alone would stop printing there; grep -a reads it as text"
		p.Spec.Selects = part.Selects && part.to-part.from == 1 && part.Results == Join
	}
}

// planCuts sees whether the input can be cut as the command needs.
func (p *Plan) planCuts(h Head) error {
	why := h.Uncuttable
	switch options := h.Format.Options(); {
	case len(h.Start) == 0:
	case p.Spec.NULFault != "" && bytes.IndexByte(h.Start, 0) >= 0:
		why = cmp.Or(why, "grep takes the input for binary")
	case p.Reader().JSON && spansLines(h.Start):
		why = cmp.Or(why, "the input is JSON whose values take several lines")
	case len(h.Columns) > 0 && slices.ContainsFunc(strings.Fields(p.part.Columns), func(name string) bool { return !slices.Contains(h.Columns, name) }):
		why = cmp.Or(why, p.Name+" names a column that the input lacks")
	case !p.getsLead(), p.part.Stride > 0 && (options.Lines == 0 || options.Lines%p.part.Stride != 0 || p.request.Inputs > 1),
		p.part.Format != "" && p.part.Format != options.Name:
		why = cmp.Or(why, p.Name+" goes by where a line stands, and the records are not laid out to match")
	}
	return p.runWhole(why)
}

// Reader returns the traits of the first stage that does more than copy the input.
func (p Plan) Reader() stage.Traits {
	for _, s := range p.part.stages() {
		if !s.Copies() {
			return s.Traits
		}
	}
	return stage.Traits{}
}

// jsonWindow is how many bytes of input spansLines parses: 0.1 ms of work.
const jsonWindow = 8 << 10

// spansLines reports whether text starts with JSON values of which one goes on past a newline.
func spansLines(text []byte) bool {
	text = text[:bytes.LastIndexByte(text[:min(len(text), jsonWindow)], '\n')+1]
	for values := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		if err := values.Decode(&value); err != nil || bytes.IndexByte(value, '\n') >= 0 {
			return err == nil || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// getsLead reports whether the input's header is just the lines that the command treats apart.
func (p *Plan) getsLead() bool {
	return !p.part.Positional() || bytes.Count(p.Header, []byte("\n")) == p.part.Lead
}

// planHeaders says who gets the input's header, and what each process then prints first.
func (p *Plan) planHeaders() {
	r, hasHeader := p.request, len(p.Header) > 0
	typed := strings.Join(r.Command, " ")
	forBatches := r.Cat || scan.NumbersBatch(typed) || strings.Contains(typed, "GOMAP_")
	understood := p.Way == Filter && p.part.Kind == stage.PerRecord && p.getsLead() && !forBatches
	p.RepeatsHeader = !understood || p.part.Lead > 0 || r.OutputHeader != nil
	switch {
	case p.Whole != "":
	case r.OutputHeader != nil:
		p.OutputHeader = *r.OutputHeader
	case r.Sized && !hasHeader:
	case understood, p.part.Header != 0 && p.Way == Filter && p.getsLead() && !p.Unknown:
		p.OutputHeader = p.part.Header
	case hasHeader || p.part.Header != 0 && p.Way == Filter:
		p.OutputHeader = Uncounted
	}
}

// runWhole makes the input one batch for the given reason, unless there is none
// or the user has sized the batches.
func (p *Plan) runWhole(reason string) error {
	if reason == "" || p.Whole != "" || p.request.Sized {
		return nil
	}
	p.Whole, p.Unknown, p.ReadsAll, p.Spec.NULFault = reason, false, false, ""
	return failure.If(p.request.Paced, "%s, so %v cannot pace it (%v splits the input anyway)", reason, option.Rate, option.Batch)
}

// Remark tells the user why the command runs Whole or InTurn, if it does.
func (p Plan) Remark() string {
	switch {
	case p.InTurn != "" && p.Way == Each:
		return fmt.Sprintf("%s, so the jobs run one at a time (%v is faster)", p.InTurn, option.Many)
	case p.InTurn != "":
		return fmt.Sprintf("%s, so each command gets as many as fit, one at a time (%v spreads them anyway)", p.InTurn, option.Batch)
	case p.Whole == "":
		return ""
	}
	return fmt.Sprintf("%s, so it runs as one batch (%v or %v splits the input anyway)", p.Whole, option.Batch, option.Block)
}

// StopsAsAlone reports whether a stage that fails ends the output just where it would without
// gomap. An unknown program might have gone on, or have failed only for being one of many.
func (p Plan) StopsAsAlone() bool {
	return p.part.Kind == stage.PerRecord && !p.request.OnePiece && stage.FirstToMeetNULs(p.part.stages()) < 0
}

// Verdict returns the error, if any, of a run in which every batch succeeded, given the
// Statuses with all of them added.
func (p Plan) Verdict(all script.Statuses) error {
	switch remarks, status := all.Exit(); {
	case status == 0:
		return nil
	case remarks == script.NoMatch:
		return failure.ErrNoMatch
	case remarks == 0:
		return &failure.Error{Status: status, What: fmt.Sprintf("%s exited %d after it had got through its input", p.Name, status)}
	default:
		return &failure.Error{Status: status, What: p.Name + " went on past bad input", Hint: fmt.Sprintf("%v finds the records", option.Rejects)}
	}
}
