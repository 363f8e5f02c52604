package pipeline

import (
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// planRequest asks for a plan to run c, with so many workers, on the given input.
func planRequest(c *Config, workers int, input source.Survey) plan.Request {
	return plan.Request{
		Way: c.Way, Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, Sentinel: c.Sentinel, Key: c.Key, OKExit: c.OKExit,
		Workers: workers, Sized: c.Batch > 0 || c.Block > 0, Paced: c.Rate > 0,
		Elsewhere: preparesWorkers(c.Hooks) || len(c.Nodes) > 0 || c.SlotEnv["PATH"] != nil,
		KeepGoing: c.KeepGoing, OnePiece: true, OneRecord: len(c.Sources) == 1 && len(c.Sources[0].Records) == 1,
		Delimiter: c.Delimiter, Format: input.Format, Inputs: max(len(c.Inputs), len(input.Files)), Colsep: c.Colsep, Sources: len(c.Sources),
		OutputHeader: c.OutputHeader, Tag: c.Tag, DryRun: c.DryRun, Cat: c.Cat, Stderr: c.jobStderr(), FollowJobs: c.followsJobs(),
	}
}

// planHead passes on what the start of the input showed.
func planHead(h source.Head) plan.Head {
	return plan.Head{Format: h.Format, Header: h.Header, Start: h.Start, Columns: h.Columns, Uncuttable: h.Uncuttable}
}
