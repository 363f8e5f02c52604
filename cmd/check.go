package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline"
)

// statusUnsafe is the status for a command that must not be split.
const statusUnsafe = 1

// runCheck answers --check. It returns nil if the command is safe to split.
func runCheck(ctx context.Context, c config, r *relay, con *console) error {
	c.Notice(fmt.Sprintf("--check runs %s several times on a sample, and prints no results", template.Quote(c.Command)))
	found, err := pipeline.Check(ctx, c.Config, os.Stdin, r.start)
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
func conclusions(c config, found pipeline.Findings) ([]string, error) {
	if found.Doubt != "" {
		return nil, errors.New("cannot tell whether the command is safe to split: " + found.Doubt)
	}
	if found.Difference != nil {
		hint := cmp.Or(found.Remedy, "run it alone, or with --key if its state is by key")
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

// commandLine returns what the user typed, without --check.
func commandLine(c config, persistent bool) string {
	if persistent && c.Way == pipeline.Filter {
		return c.retyped("-p")
	}
	return c.retyped()
}
