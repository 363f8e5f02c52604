package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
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
		c.settleJobs(), c.settleOutputs(),
		failure.If(c.Sentinel != nil && arguments, "%v is for persistent commands, not for %v or %v", option.Sentinel, option.Each, option.Many),
		failure.If(len(c.Sources) > 0 && !arguments, "%v gives arguments, so it needs %v or %v", option.Sources, option.Each, option.Many),
		failure.If(len(c.Sources) > 0 && len(c.Inputs) > 0, "%v cannot be combined with %v", option.Inputs, option.Sources),
		failure.If(c.Batch > 0 && c.Block > 0, "%v and %v both size the batches; give one", option.Batch, option.Block),
		failure.If(c.Block < 0 || c.Header != nil && *c.Header < 0 || c.OutputHeader != nil && *c.OutputHeader < 0, "%v, %v and %v cannot be negative", option.Block, option.Header, option.OutputHeader),
		failure.If((c.Part != 0 || c.Parts != 0) && (c.Part < 1 || c.Part > c.Parts), "%v K/N needs K from 1 to N", option.Part),
		failure.If(c.Tag && c.Way != Each, "%v needs %v, where all of a command's output is about one record", option.Tag, option.Each),
		failure.If(c.Recycle > 0 && c.Way != Persistent, "%v needs %v: any other command starts afresh for each batch", option.Recycle, option.Persistent),

		failure.If(keyed && arguments, "%v needs a command that keeps state, which %v and %v do not", option.Key, option.Each, option.Many),
		failure.If(keyed && c.Way == Filter && !c.Unordered, "%v needs %v for a filter, or %v if the command answers each record with one", option.Key, option.Unordered, option.Persistent),
		failure.If(keyed && (c.Retries > 0 || c.Recycle > 0 || c.KeepGoing || c.Resume), "%v cannot be combined with %v, %v, %v, %v, %v or %v: a restarted process would lose its state", option.Key, option.Retries, option.Recycle, option.KeepGoing, option.Rejects, option.MaxFailures, option.Resume),
		failure.If(keyed && c.Way == Filter && c.Timeout > 0, "%v with %v needs %v: a filter does not show which record it is on", option.Key, option.Timeout, option.Persistent),
		failure.If(keyed && (c.RoundRobin || c.Batch > 0 || c.Block > 0), "%v decides where each record goes, so %v, %v and %v cannot", option.Key, option.RoundRobin, option.Batch, option.Block),

		failure.If(c.Resume && c.Output == "", "%v needs %v FILE", option.Resume, option.Output),
		failure.If(c.Cache != "" && (c.Way == Filter || c.Way == Many), "%v needs %v or %v, where each record has a result of its own", option.Cache, option.Persistent, option.Each),
		failure.If(c.Cache != "" && keyed, "%v cannot be combined with %v, where a result depends on earlier records", option.Cache, option.Key),
		failure.If(c.RedoFailed && !c.Resume, "%v needs %v, whose checkpoint says which records failed", option.RedoFailed, option.Resume),
	)
}

func (o *Options) check() error {
	for name, values := range o.SlotEnv {
		if name == "" || strings.ContainsAny(name, "=\x00") || len(values) == 0 || len(values) > MaxWorkers {
			return fmt.Errorf("%v %q needs a name and 1 to %d values", option.SlotEnv, name, MaxWorkers)
		}
	}
	for _, n := range o.Nodes {
		if len(n.Launcher) == 0 {
			return errors.New("a node needs a launcher")
		}
	}
	return cmp.Or(
		failure.If(o.Workers < 0 || o.Workers > MaxWorkers, "%v must be from 1 to 4096", option.Workers),
		failure.If(min(o.Batch, o.Recycle, o.Retries, o.MaxFailures) < 0, "%v, %v, %v and %v cannot be negative", option.Batch, option.Recycle, option.Retries, option.MaxFailures),
		failure.If(min(o.MaxMemory, o.MaxRecord) < 0, "%v and %v cannot be negative", option.MaxMemory, option.MaxRecord),
		failure.If(min(o.Timeout, o.InitTimeout, o.RetryDelay) < 0, "%v, %v and %v cannot be negative", option.Timeout, option.InitTimeout, option.RetryDelay),
		failure.If(!(o.Rate >= 0), "%v cannot be negative", option.Rate),
		failure.If(!(o.MaxFailurePercent >= 0 && o.MaxFailurePercent <= 100), "%v must be from 0%% to 100%%", option.MaxFailures),
	)
}
