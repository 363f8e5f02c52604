package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gomap/gomap/cmd/internal/manual"
	"github.com/gomap/gomap/hooks"
	"github.com/gomap/gomap/internal/launch"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline"
)

// A config is a command line whose every value makes sense. Whether the fields
// of Config make sense together is for pipeline.Start to say.
type config struct {
	pipeline.Config
	progress, quiet, stats, check bool

	// What was typed, for suggesting a command line like the user's own.
	flags flags
	args  []string
}

// newConfig checks the flags and the arguments that follow them.
func newConfig(f flags, args []string) (config, error) {
	c := config{flags: f, args: args}
	c.setSwitches(f)
	if err := cmp.Or(f.conflict(), c.setValues(f), c.setHooks(f), c.setCommand(args)); err != nil {
		return config{}, err
	}
	if c.check && c.takesArguments() {
		return config{}, errors.New("--check is for commands that read stdin, not for those that take records as arguments")
	}
	if err := c.setNodes(f); err != nil {
		return config{}, err
	}
	return c, nil
}

func (c *config) takesArguments() bool { return c.Way == pipeline.Each || c.Way == pipeline.Many }

// retyped returns the user's command line with more flags before theirs, and
// without --check.
func (c *config) retyped(more ...string) string {
	words := append([]string{"gomap"}, more...)
	for f := range manual.Flags() {
		name := "--" + f.Name
		if f.Short != "" {
			name = "-" + f.Short
		}
		for _, value := range c.flags[f.Name] {
			if f.Arg != "" {
				words = append(words, name, value)
			} else if f.Name != "check" {
				words = append(words, name)
			}
		}
	}
	return template.Quote(append(words, c.args...))
}

func (c *config) setSwitches(f flags) {
	switch {
	case f.has("persistent"), f.has("sentinel"):
		c.Way = pipeline.Persistent
	case f.has("each"):
		c.Way = pipeline.Each
	case f.has("many"):
		c.Way = pipeline.Many
	}
	if f.has("null") {
		c.Delimiter = "\x00"
	}
	c.Shell = f.has("shell")
	c.RoundRobin = f.has("round-robin")
	c.Unordered = f.has("unordered")
	c.Tag = f.has("tag")
	c.LineBuffer = f.has("line-buffer")
	c.Cat = f.has("cat")
	c.Resume, c.RedoFailed = f.has("resume"), f.has("redo-failed")
	c.KeepGoing = f.has("keep-going") || f.has("rejects") || f.has("max-failures")
	c.DryRun = f.has("dry-run")
	c.progress = f.has("progress")
	c.quiet = f.has("quiet")
	c.stats = f.has("stats")
	c.check = f.has("check")
	c.NoCheck = f.has("no-check")
	c.Measure = c.stats
}

func (c *config) setValues(f flags) error {
	natural, positive := between(0, math.MaxInt), between(1, math.MaxInt)
	return cmp.Or(
		f.each("sentinel", func(s string) error { c.Sentinel = &s; return nil }),
		f.each("placeholder", func(s string) error { c.Placeholder = &s; return nil }),

		f.each("workers", c.setWorkers),
		f.each("key", into(&c.Key, parseText)),
		f.each("slot-env", c.addSlotEnv),
		f.each("memfree", into(&c.MemFree, parseSize)),
		f.each("recycle", into(&c.Recycle, positive)),
		f.each("rate", into(&c.Rate, parseRate)),

		f.each("input", c.addInput),
		f.each("delimiter", into(&c.Delimiter, parseEscaped)),
		f.each("record-lines", into(&c.RecordLines, positive)),
		f.each("record-start", into(&c.RecordStart, parseText)),
		f.each("format", into(&c.Format, parseText)),
		f.each("header", into(&c.Header, optional(parseHeader))),
		f.each("header-prefix", into(&c.HeaderPrefix, parseText)),
		f.each("colsep", into(&c.Colsep, parseColsep)),
		f.each("part", func(s string) (err error) { c.Part, c.Parts, err = parsePart(s); return err }),
		f.each("timings", into(&c.Timings, parseText)),

		f.each("batch", into(&c.Batch, positive)),
		f.each("block", into(&c.Block, parseSize)),
		f.each("max-memory", into(&c.MaxMemory, parseSize)),
		f.each("max-record", into(&c.MaxRecord, parseSize)),

		f.each("output", into(&c.Output, parseOutput)),
		f.each("output-header", into(&c.OutputHeader, optional(natural))),

		f.each("retries", into(&c.Retries, natural)),
		f.each("retry-delay", into(&c.RetryDelay, parseDuration)),
		f.each("timeout", into(&c.Timeout, parseDuration)),
		f.each("init-timeout", into(&c.InitTimeout, parseDuration)),
		f.each("cache", into(&c.Cache, parseText)),
		f.each("rejects", into(&c.Rejects, parseText)),
		f.each("max-failures", func(s string) (err error) { c.MaxFailures, c.MaxFailurePercent, err = parseLimit(s); return err }),
		f.each("ok-exit", onto(&c.OKExit, parseStatuses)),

		f.each("junit", into(&c.JUnit, parseText)),
		f.each("log", into(&c.Log, parseText)),
	)
}

func (c *config) addInput(name string) error {
	if name == "" {
		return errEmpty
	}
	c.Inputs = append(c.Inputs, name)
	return checkInput(name)
}

func (c *config) addSlotEnv(s string) error {
	name, values, err := parseSlotEnv(s)
	if err != nil {
		return err
	}
	if c.SlotEnv == nil {
		c.SlotEnv = map[string][]string{}
	}
	c.SlotEnv[name] = values
	return nil
}

// setHooks leaves Hooks nil if there are none.
func (c *config) setHooks(f flags) error {
	for phase := hooks.BeforeSpawn; phase <= hooks.AfterExit; phase++ {
		err := f.each(phase.String(), func(command string) error {
			if command == "" {
				return errEmpty
			}
			c.Hooks = cmp.Or(c.Hooks, new(hooks.Registry))
			c.Hooks.Add(hooks.Shell(phase, command))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *config) setNodes(f flags) error {
	var nodes []launch.Node
	if f.has("slurm") {
		var err error
		if nodes, err = launch.Slurm(); err != nil {
			return fmt.Errorf("--slurm: %w", err)
		}
	}
	var hosts []string
	if err := f.each("ssh", onto(&hosts, parseList)); err != nil {
		return err
	}
	if hosts != nil {
		reached, err := launch.SSH(hosts)
		if err != nil {
			return fmt.Errorf("--ssh: %w", err)
		}
		nodes = append(nodes, reached...)
	}
	for _, prefix := range f["launcher"] {
		node, err := launch.Prefix(prefix)
		if err != nil {
			return fmt.Errorf("--launcher: %w", err)
		}
		nodes = append(nodes, node)
	}
	for _, n := range nodes {
		c.Nodes = append(c.Nodes, pipeline.Node(n))
	}
	return nil
}
