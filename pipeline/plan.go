package pipeline

import (
	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/pipeline/internal/plan"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// commandRequest asks for a plan to run c, before its input has been found.
func commandRequest(c *Config) plan.Request {
	return plan.Request{
		Way: c.Way, Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, Sentinel: c.Sentinel, Key: c.Key, OKExit: c.OKExit,
		Sized: c.Batch > 0 || c.Block > 0, Paced: c.Rate > 0,
		Elsewhere: preparesWorkers(c.Hooks) || len(c.Nodes) > 0 || c.SlotEnv["PATH"] != nil,
		KeepGoing: c.KeepGoing, Retries: c.Retries > 0, Reruns: c.Retries > 0 || c.Timeout > 0 || c.Rejects != "",
		OneRecord: c.Batch == 1 || len(c.Sources) == 1 && len(c.Sources[0].Records) == 1,
		// A checkpoint and a shard take the results of batches, and only workers get what their hook exports.
		OnePiece:  c.Resume || c.pattern() != nil || c.Hooks.Has(hooks.WorkerInit) && len(c.Nodes) == 0,
		Delimiter: c.Delimiter, Colsep: c.Colsep, Sources: len(c.Sources),
		OutputHeader: c.OutputHeader, Tag: c.Tag, DryRun: c.DryRun, Cat: c.Cat, Stderr: c.jobStderr(), FollowJobs: c.followsJobs(),
	}
}

// planRequest completes commandRequest with the number of workers, and with the input.
func planRequest(c *Config, workers int, input source.Survey) plan.Request {
	r := commandRequest(c)
	r.Workers, r.Format, r.Inputs = workers, input.Format, max(len(c.Inputs), len(input.Files))
	return r
}
