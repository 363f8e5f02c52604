package pipeline

import (
	"fmt"
	"sync/atomic"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/resume"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/sink"
)

// reused counts the records whose results came from earlier runs, as they are read.
type reused struct {
	skippedBytes, skipped atomic.Int64 // at the start of the input, which the driver never sees
	resumed               atomic.Int64 // later ones from the checkpoint
}

func resumeOptions(c *Config, output sink.Options, stop func(error)) resume.Options {
	withoutRejects := *c
	withoutRejects.Rejects = ""
	stopping := withoutRejects
	stopping.KeepGoing = false
	return resume.Options{
		Sink: output, Redo: c.RedoFailed, Stop: stop,
		Jobs:     []string{jobDigest(c), jobDigest(&withoutRejects), jobDigest(&stopping)},
		Programs: argfile.Programs(argfile.Of(c.Command, c.Shell)),
	}
}

// Resume begins where the checkpoint says.
func (f *feed) Resume(past resume.Past) {
	s := &f.setup.schedule
	s.Earlier = config.Earlier{Size: quota.Size{Records: past.Records, Bytes: past.Bytes}, Failures: past.Failures}
	s.UpFront = s.UpFront && !past.Done // a finished job starts nothing
	f.reused.skipped.Store(past.Records)
	f.reused.skippedBytes.Store(past.Bytes)
	if len(past.Statuses) == 0 && past.Records > past.Failures { // version 1 has none for a job that printed nothing
		past.Statuses = f.plan.Spec.OK[:min(len(f.plan.Spec.OK), 1)]
	}
	for _, status := range past.Statuses {
		f.statuses = f.statuses.Add(status)
	}
	f.begin()
}

func (f *feed) Known(d sink.Delivery) error {
	f.reused.resumed.Add(d.Input.Records)
	return f.run.Inlet.Known(d)
}

func (f *feed) Whole() bool { return f.plan.Whole != "" }

// jobDigest identifies all of a command line that shapes its output. Stored
// checkpoints hold it, so its recipe is part of their format.
func jobDigest(c *Config) string {
	text := fmt.Appendf(nil, "command %q shell %t way %d inputs %q", c.Command, c.Shell, c.Way, c.Inputs)
	for _, s := range c.Sources {
		text = fmt.Appendf(text, " source %q %t", s.File, s.Paired)
	}
	text = fmt.Appendf(text, " records %q %q %d %q %q %q part %d/%d batch %d %d ok %d tag %t keep-going %t rejects %q",
		c.Format, c.Delimiter, c.RecordLines, c.RecordStart, c.HeaderPrefix, c.Colsep,
		c.Part, c.Parts, c.Batch, c.Block, c.OKExit, c.Tag, c.KeepGoing, c.Rejects)
	if c.Unordered {
		text = append(text, " unordered"...)
	}
	return checkpoint.Digest(appendOptional(text, c))
}

// appendOptional adds those settings that shape a result and have no zero value.
func appendOptional(text []byte, c *Config) []byte {
	if c.Sentinel != nil {
		text = fmt.Appendf(text, " sentinel %q", *c.Sentinel)
	}
	if c.Cat {
		text = append(text, " cat"...)
	}
	if c.Placeholder != nil {
		text = fmt.Appendf(text, " placeholder %q", *c.Placeholder)
	}
	if c.Header != nil {
		text = fmt.Appendf(text, " header %d", *c.Header)
	}
	if c.OutputHeader != nil {
		text = fmt.Appendf(text, " output-header %d", *c.OutputHeader)
	}
	return text
}
