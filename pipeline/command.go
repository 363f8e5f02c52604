package pipeline

import (
	"cmp"

	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// settle fills in what other fields imply, and refuses what contradicts.
func (c *Config) settle() (err error) {
	if c.Sentinel != nil && c.Way == Filter {
		c.Way = Persistent
	}
	if *c, err = c.Implied(); err != nil {
		return err
	}
	c.KeepGoing = c.KeepGoing || c.Rejects != "" || c.MaxFailures > 0 || c.MaxFailurePercent > 0
	arguments, keyed := c.Way == Each || c.Way == Many, c.Key != ""
	return cmp.Or(
		failure.If(len(c.Command) == 0, "no command was given"),
		failure.If(c.Way < Filter || c.Way > Many, "unknown way to run"),
		failure.If(c.Sentinel != nil && arguments, "--sentinel is for persistent commands, not for --each or --many"),
		failure.If(len(c.Sources) > 0 && !arguments, "::: gives arguments, so it needs --each or --many"),
		failure.If(len(c.Sources) > 0 && len(c.Inputs) > 0, "--input cannot be combined with ::: or ::::"),
		failure.If(c.Batch > 0 && c.Block > 0, "--batch and --block both size the batches; give one"),
		failure.If(c.Block < 0 || c.Header != nil && *c.Header < 0 || c.OutputHeader != nil && *c.OutputHeader < 0, "--block, --header and --output-header cannot be negative"),
		failure.If((c.Part != 0 || c.Parts != 0) && (c.Part < 1 || c.Part > c.Parts), "--part K/N needs K from 1 to N"),
		failure.If(c.Tag && c.Way != Each, "--tag needs --each, where all of a command's output is about one record"),
		failure.If(c.OutputHeader != nil && arguments, "--output-header is not for --each or --many"),
		failure.If(c.Recycle > 0 && c.Way != Persistent, "--recycle needs --persistent: any other command starts afresh for each batch"),

		failure.If(keyed && arguments, "--key needs a command that keeps state, which --each and --many do not"),
		failure.If(keyed && c.Way == Filter && !c.Unordered, "--key needs --unordered for a filter, or --persistent if the command answers each record with one"),
		failure.If(keyed && (c.Retries > 0 || c.Recycle > 0 || c.KeepGoing || c.Resume), "--key cannot be combined with --retries, --recycle, --keep-going, --rejects, --max-failures or --resume: a restarted process would lose its state"),
		failure.If(keyed && c.Way == Filter && c.Timeout > 0, "--key with --timeout needs --persistent: a filter does not show which record it is on"),
		failure.If(keyed && (c.RoundRobin || c.Batch > 0 || c.Block > 0), "--key decides where each record goes, so --round-robin, --batch and --block cannot"),

		failure.If(c.Resume && c.Output == "", "--resume needs --output FILE"),
		failure.If(c.Resume && c.Unordered, "--resume cannot be combined with --unordered: the output must follow the input"),
	)
}

// newCommandSetup plans a run of a command on the records that input describes.
func newCommandSetup(c *Config, input source.Survey) (*setup, error) {
	p, err := newPlan(c.Options, c.Way)
	if err != nil {
		return nil, err
	}
	r := planRequest(c, p.Workers, input)
	made, err := plan.For(r, plan.Divide(r).Head)
	if err != nil {
		return nil, err
	}
	p.block, p.sentinel, p.key, p.measure = c.Block, c.Sentinel, c.Key, c.Measure
	p.way, p.name, p.loose, p.okExit, p.spec = made.Way, made.Name, made.Loose, made.Spec.OK, made.Spec
	p.adopt(made)
	if p.way == Many {
		p.target = cmp.Or(p.Timeout, shortestBatch)
	} else if p.way != Filter {
		p.target = shortestBatch
	}
	p.narrows = p.KeepGoing && !p.whole && (p.way != Many || c.Rejects != "")
	reruns := p.Retries > 0 || p.narrows || p.Timeout > 0
	p.keepsInput = reruns || c.Resume || p.KeepGoing || p.takesArguments()
	p.sinkReadsInput = c.Resume
	switch p.way {
	case Filter, Many:
		p.holds = reruns
	case Each:
		p.holds = p.Retries > 0
		p.oneByOne = p.holds || p.Timeout > 0 || c.Resume || p.announces
	}
	p.holds = p.holds || p.Unordered || c.Resume || c.Key != ""
	return p, nil
}

// adopt takes over what the start of the input may change in a plan.
func (p *setup) adopt(made plan.Plan) {
	if made.Whole != "" && !p.whole {
		if p.whole, p.narrows = true, false; p.Notice != nil {
			p.Notice(made.Remark())
		}
	}
	p.plan, p.format, p.replyFormat, p.inputHeader, p.keyOf = made, made.Format, made.ReplyFormat, made.Header, made.KeyOf
}
