package pipeline

import (
	"cmp"
	"io"
	"slices"

	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/cached"
	"github.com/gomap/gomap/pipeline/internal/dataset"
	"github.com/gomap/gomap/pipeline/internal/destination"
	"github.com/gomap/gomap/pipeline/internal/feed"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sink"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// planOutput chooses where the results of f go, and checks that they can.
func planOutput(f *feed.Feed, c *Config, part plan.Part, out io.Writer) (err error) {
	f.Sink = sinkOptions(c, f.Input.Survey())
	switch {
	case c.pattern() != nil:
		rejects := f.Sink
		rejects.Output, rejects.Resume = "", false
		err = cmp.Or(sink.Check(rejects, out), planDataSet(f, c, part, rejects))
	case c.Resume:
		f.Destination, err = destination.Resumable(resumeOptions(c, f.Plan)), sink.Check(f.Sink, out)
	default:
		f.Destination, err = destination.Plain(), sink.Check(f.Sink, out)
	}
	if c.Cache != "" {
		f.Destination = destination.Cached(f.Destination, c.Cache, func(p plan.Plan) cached.Command { return cachedCommand(c, p) })
	}
	return err
}

// sinkOptions says where the results of c go.
func sinkOptions(c *Config, input source.Survey) sink.Options {
	o := sink.Options{
		Output: c.Output, Rejects: c.Rejects, Log: c.Log, JUnit: c.JUnit, Resume: c.Resume,
		Inputs: input.Files, Combined: input.Combined, Colsep: c.Colsep, Failed: c.Failed, Notice: c.Notice,
		Arguments: c.possibleFiles,
	}
	for _, s := range c.Sources {
		o.Lists = append(o.Lists, s.Records)
	}
	return o
}

// guardFiles sees to it that f destroys no file which a record gives to a job.
func guardFiles(f *feed.Feed, c *Config, part plan.Part) error {
	if !c.Way.TakesArguments() {
		return nil
	}
	guard := destination.Guard{Old: sink.FindOld(f.Sink), Words: c.filledFiles(), Template: nameTemplate(c, f.Plan)}
	switch {
	case guard.Old == nil:
		return nil
	case slices.ContainsFunc(f.Input.Files(), source.File.ReadsOnce):
		f.Sink.Old, f.Destination = guard.Old, guard.Before(f.Destination)
		return guard.Old.Keep()
	}
	again, err := openInput(c, part, nil)
	if err != nil {
		return err
	}
	return guard.CheckAll(again)
}

func resumeOptions(c *Config, p plan.Plan) resume.Options {
	withoutRejects := *c
	withoutRejects.Rejects = ""
	stopping := withoutRejects
	stopping.KeepGoing = false
	o := resume.Options{Redo: c.RedoFailed, Code: argfile.CodeOf(argfile.Of(c.Command, c.Shell))}
	if parse := nameTemplate(c, p); c.Way.TakesArguments() {
		o.Given = func(head source.Head) argfile.Filled {
			return argfile.Fill(c.filledFiles(), func(argv []string) (*template.Template, error) { return parse(head, argv) })
		}
	}
	for _, job := range []Config{*c, withoutRejects, stopping} {
		o.Jobs = append(o.Jobs, jobDigest(&job))
		job.Header = nil
		o.Guessing = append(o.Guessing, jobDigest(&job))
	}
	return o
}

// planDataSet gives f many outputs, and checks all the names that can be known.
func planDataSet(f *feed.Feed, c *Config, part plan.Part, rejects sink.Options) error {
	job := *c
	job.Rejects, job.KeepGoing = "", false // each output knows what it lacks
	anyInputs := job
	anyInputs.Inputs = nil // each output knows its own
	o := dataset.Options{
		Pattern: c.pattern(), Template: nameTemplate(c, f.Plan), PerFile: c.perFile(), Way: c.Way, Quiet: c.Way == Persistent && c.OutputHeader == nil,
		Words: c.filledFiles(), Code: argfile.CodeOf(argfile.Of(c.Command, c.Shell)),
		Sink: rejects, Job: jobDigest(&anyInputs), Run: jobDigest(&job), Resume: c.Resume, Redo: c.RedoFailed, KeepGoing: c.KeepGoing,
	}
	if c.Way == Each {
		o.Size = quota.Records(1)
	} else if o.Pattern.Numbered {
		o.Size = quota.Quota{Records: cmp.Or(int64(c.Batch), quota.Unlimited), Bytes: cmp.Or(c.Block, quota.Unlimited)}
	}
	set, err := dataset.New(o, f.Input)
	if err != nil {
		return err
	}
	f.Destination, f.Examiner.Continues = destination.DataSet(set), set.Continues()
	if c.Way != Each || slices.ContainsFunc(f.Input.Files(), source.File.ReadsOnce) {
		return nil
	}
	again, err := openInput(c, part, nil)
	if err != nil {
		return err
	}
	return set.CheckJobs(again)
}

// nameTemplate parses the name of a file as the workers would a job's command. For
// any other way to run, a record is a path.
func nameTemplate(c *Config, p plan.Plan) func(source.Head, []string) (*template.Template, error) {
	return func(head source.Head, argv []string) (*template.Template, error) {
		if !c.Way.TakesArguments() {
			return template.Parse(argv, template.Options{Placeholder: c.Placeholder})
		}
		p, err := feed.PlanWith(p, head)
		if err != nil {
			return nil, err
		}
		words := *p.Spec.Arguments
		words.Shell = false
		return words.Template(argv, p.Spec.Way)
	}
}
