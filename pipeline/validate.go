package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/plan"
)

// Implied returns c with the Shell and the Way that its command implies, as [Start]
// would run it: one word of shell syntax is a script, and a placeholder for the
// record makes a Filter run as Each or, with a Batch above 1, as Many.
func (c Config) Implied() (Config, error) {
	call, err := plan.Call{Way: c.Way, Command: c.Command, Shell: c.Shell, Placeholder: c.Placeholder, Batch: c.Batch, Cat: c.Cat}.Implied()
	hasManyInputs := len(c.Inputs) > 1 || len(c.Inputs) == 1 && strings.ContainsAny(c.Inputs[0], "*?[")
	if err == nil && call.Way != c.Way && c.Placeholder == nil && c.perFile() && hasManyInputs {
		err = fmt.Errorf("the command's placeholder would stand for each line of the inputs, and not for their names (%v says so; for the names, give the files after %v)", option.Each, option.Sources)
	}
	c.Way, c.Shell = call.Way, call.Shell
	return c, err
}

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

// catBlock is the size of a batch for Cat, unless the user chose one. A file cannot
// be fed in steps to measure its command, and this much pays for most start-ups.
const catBlock = 4 << 20

// settleJobs is the part of settle that is about how jobs run and show.
func (c *Config) settleJobs() error {
	if c.Cat && c.Batch == 0 {
		c.Block = cmp.Or(c.Block, catBlock)
	}
	var unknown error
	if c.MemFree > 0 {
		_, unknown = machine.FreeMemory()
	}
	arguments := c.Way.TakesArguments()
	return cmp.Or(
		failure.If(c.Cat && (c.Way != Filter || c.Key != ""), "%v runs a command for each batch, so it cannot be combined with %v, %v, %v or %v", option.Cat, option.Each, option.Many, option.Persistent, option.Key),
		failure.If(c.JUnit != "" && !arguments, "%v reports on jobs, so it needs %v or %v", option.JUnit, option.Each, option.Many),
		failure.If(c.LineBuffer && !arguments, "%v is for jobs, so it needs %v or %v (%v passes on a filter's results as they finish)", option.LineBuffer, option.Each, option.Many, option.Unordered),
		failure.If(c.LineBuffer && c.weighsResults(), "%v passes lines on at once, so it cannot be combined with what needs a whole result first, such as %v, %v or %v", option.LineBuffer, option.Retries, option.Resume, option.OutputHeader),
		failure.If(c.MemFree > 0 && len(c.Nodes) > 0, "%v watches this machine, so it cannot be combined with nodes", option.MemFree),
		failure.If(unknown != nil, "%v cannot work: %v", option.MemFree, unknown),
	)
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

// settleFiles drops the files that a run which writes to out must not open.
func (c *Config) settleFiles(out io.Writer) {
	if c.Output == "/dev/stdout" && out == io.Writer(os.Stdout) && !c.Resume {
		c.Output = "" // opening it again would undo the shell's >>
	}
	if c.DryRun { // it touches nothing, and runs nothing
		c.JUnit, c.Cache = "", ""
		c.Output, c.Rejects, c.Log, c.Resume, c.RedoFailed, c.Hooks, c.Nodes, c.Rate = "", "", "", false, false, nil, nil, 0
	}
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
