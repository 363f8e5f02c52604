package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/gomap/gomap/cmd/internal/check"
	"github.com/gomap/gomap/cmd/internal/manual"
	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline"
)

const (
	sampleRecords = 2000
	sampleBytes   = 8 << 20
	// statusUnsafe is the status for a command that must not be split.
	statusUnsafe = 1
)

// runCheck answers --check. It returns nil if the command is safe to split.
func runCheck(ctx context.Context, c config, r *relay, con *console) error {
	c.Notice(fmt.Sprintf("--check runs %s several times on a sample, and prints no results", template.Quote(c.Command)))
	sample, err := abandonable(ctx, func() (pipeline.Sampled, error) {
		return pipeline.Sample(c.Config, os.Stdin, sampleRecords, sampleBytes)
	})
	if err != nil {
		return err
	}
	t := trials{sample: sample, relay: r}
	found, err := check.Run(t.records(), func(trial check.Trial) (check.Outcome, error) { return t.run(ctx, trial) })
	if err != nil {
		return err
	}
	_, _ = con.Write(found.Stderr)
	lines, err := conclusions(c, found)
	con.say(lines...)
	return err
}

// conclusions puts what was found into words, and into an error unless the
// command is safe to split.
func conclusions(c config, found check.Findings) ([]string, error) {
	if found.Doubt != "" {
		return nil, errors.New("cannot tell whether the command is safe to split: " + found.Doubt)
	}
	if found.Difference != nil {
		hint := "run it alone, or with --key if its state is by key"
		if why := traits(c).Whole; why != "" && c.Way == pipeline.Filter && c.Batch == 0 && c.Block == 0 {
			hint = "gomap knows this, and runs it as one batch: the output is right, but no faster"
		}
		return found.Difference, &pipeline.Error{Status: statusUnsafe, What: "not safe to split", Hint: hint}
	}
	answers := "no"
	if found.OneForOne {
		answers = "yes"
	}
	if c.Sentinel != nil {
		answers = "yes, up to the sentinel"
	}
	return []string{
		fmt.Sprintf("safe to split: the same bytes and status, whole and split, on %s", plural(found.Records, "record", "records")),
		"answers each record with one: " + answers,
		"start-up: about " + roughTime(found.StartUp),
		"use: " + commandLine(c, found.WantsPersistent()),
	}, nil
}

func traits(c config) known.Traits {
	if c.Shell {
		return known.Script(strings.Join(c.Command, " "))
	}
	if c.Delimiter == "\x00" {
		return known.OnNULs(c.Command)
	}
	return known.Command(c.Command)
}

// commandLine returns what the user typed, without --check.
func commandLine(c config, persistent bool) string {
	words := []string{"gomap"}
	if persistent && c.Way == pipeline.Filter {
		words = append(words, "-p")
	}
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
