package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/pipeline/internal/driver/store"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// pattern returns the Output of c if that has placeholders, and otherwise nil.
func (c *Config) pattern() *dataset.Pattern {
	if c.Output == "" {
		return nil
	}
	return dataset.Parse(c.Output, c.Placeholder, c.Way.TakesArguments())
}

// perFile reports whether each input has outputs of its own.
func (c *Config) perFile() bool {
	p := c.pattern()
	return p != nil && p.OfRecord && c.Way.Streams()
}

// settleOutputs is the part of settle that is about placeholders in Output.
func (c *Config) settleOutputs() error {
	p := c.pattern()
	if p == nil {
		return nil
	}
	c.Unordered = false // each file is in order, and none waits for long
	return cmp.Or(
		failure.If(p.OfSlot, "%v cannot have {%%}: which worker gets a record is chance", option.Output),
		failure.If(p.Numbered && c.Way != Each && c.Batch == 0 && c.Block == 0, "{#} in %v needs %v or %v, to say how large a shard is", option.Output, option.Batch, option.Block),
		failure.If(p.OfRecord && c.Way == Many, "under %v a command has many records, so %v can only have {#}", option.Many, option.Output),
		failure.If(c.Key != "" || c.LineBuffer, "placeholders in %v cannot be combined with %v or %v", option.Output, option.Key, option.LineBuffer),
	)
}

// planOutputs readies a run that has many, and checks all the names that can be known.
func (f *feed) planOutputs(options sink.Options, part plan.Part) (err error) {
	c, s := f.c, &f.setup.schedule
	job := *c
	job.Rejects, job.KeepGoing = "", false // each output knows what it lacks
	anyInputs := job
	anyInputs.Inputs = nil // each output knows its own
	o := dataset.Options{
		Pattern: c.pattern(), Template: f.template, PerFile: c.perFile(), Way: c.Way, Quiet: c.Way == Persistent && c.OutputHeader == nil,
		Sink: options, Job: jobDigest(&anyInputs), Run: jobDigest(&job), Resume: c.Resume, Redo: c.RedoFailed, KeepGoing: c.KeepGoing,
	}
	if c.Way == Each {
		o.Size, s.OneByOne = quota.Records(1), true
	} else if o.Pattern.Numbered {
		o.Size = quota.Quota{Records: cmp.Or(int64(c.Batch), quota.Unlimited), Bytes: cmp.Or(c.Block, quota.Unlimited)}
	}
	if f.set, err = dataset.New(o, f.input); err != nil {
		return err
	}
	f.examiner.Continues = f.set.Continues()
	s.Breaks, s.Earlier.Failures = true, f.set.Past.Failures
	for _, status := range f.set.Past.Statuses {
		f.statuses = f.statuses.Add(status)
	}
	if c.Way != Each || slices.ContainsFunc(f.input.Files(), source.File.ReadsOnce) {
		return nil
	}
	again, err := openInput(c, part, nil)
	if err != nil {
		return err
	}
	return f.set.CheckJobs(again)
}

// template parses argv as the workers would a job's command. For any other way to
// run, a record is a path.
func (f *feed) template(head source.Head, argv []string) (*template.Template, error) {
	if f.c.Way != Each {
		return template.Parse(argv, template.Options{Placeholder: f.c.Placeholder})
	}
	p, err := f.plan.With(planHead(head))
	if err != nil {
		return nil, err
	}
	words := *p.Spec.Arguments
	words.Shell = false
	return words.Template(argv, p.Spec.Way)
}

// allowFor runs each input as one batch if their headers differ in length, since the
// length of the output's header is known only for one of them.
func (f *feed) allowFor(head source.Head) (err error) {
	if head.Uneven == "" || !f.plan.RepeatsHeader || f.c.OutputHeader != nil {
		return nil
	}
	if f.plan.Way == Filter {
		f.plan, err = f.plan.Unsplit(head.Uneven)
	}
	if f.plan.Whole == "" {
		return fmt.Errorf("%s (%v says how many lines of each output are its header)", head.Uneven, option.OutputHeader)
	}
	return err
}

// A sectioned is a dataset.Run whose records may have to pass a cache.
type sectioned struct {
	resume.Run
	feed *feed
}

func (s sectioned) Break(header []byte, continued, empty bool) error {
	f := s.feed
	if !f.plan.Way.Streams() {
		header = nil
	} else if f.cache != nil {
		f.cache.Under(header)
	}
	return f.run.Inlet.Break(store.Section{Header: header, Continued: continued}, empty)
}
