package cmd

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/pflag"

	"github.com/gomap/gomap/cmd/internal/manual"
	"github.com/gomap/gomap/internal/known"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline"
)

// This file answers those who type what xargs or GNU parallel would take.

// explainFlag completes an error of the flag parser.
func explainFlag(err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		flag := "--" + unknown.GetSpecifiedName()
		if unknown.GetSpecifiedShortnames() != "" {
			flag = flag[1:]
		}
		if advice, ok := manual.Instead(flag); ok {
			return fmt.Errorf("%s is a flag of xargs or GNU parallel: %s", flag, advice)
		}
	}
	return fmt.Errorf("%w (see gomap --help)", err)
}

// checkInput refuses the -i of xargs, which has taken the next word for a file.
func checkInput(name string) error {
	if _, err := os.Stat(name); err == nil {
		return nil
	}
	if _, err := exec.LookPath(name); err == nil || name == "{}" {
		advice, _ := manual.Instead("-i")
		return fmt.Errorf("no such file (for the -i of xargs, %s)", advice)
	}
	return nil
}

// warnOfOperator tells of a word that GNU parallel would have given to a shell.
func (c *config) warnOfOperator() {
	if word := known.Operator(c.Command); word != "" && c.takesArguments() && !c.Shell {
		c.Notice(template.Quote([]string{word}) + " is passed as an argument, since no shell runs (-c runs one)")
	}
}

// suggestArguments gives the line to type to one whose filter has ended, and was
// evidently meant to get its records as arguments.
func (c *config) suggestArguments(err error) error {
	if c.Way != pipeline.Filter || c.DryRun || pipeline.ExitStatus(err) >= pipeline.StatusSomeFailed && !errors.Is(err, pipeline.ErrUnread) {
		return err
	}
	suspect := known.IgnoresStdin(c.Command) && !c.Shell || c.flags.has("max-procs") || c.flags.has("no-run-if-empty")
	if failure, ok := errors.AsType[*pipeline.Error](err); ok && (suspect || errors.Is(err, pipeline.ErrUnread)) {
		failure.Hint = c.asArguments()
	} else if suspect {
		c.Notice("the records went to the command's stdin; " + c.asArguments())
	}
	return err
}

// asArguments says what to type to pass the records as arguments.
func (c *config) asArguments() string {
	switch {
	case c.Batch == 1:
		return "to pass each as an argument, type: " + c.retyped("-x")
	case c.Batch > 1:
		return "to pass them as arguments, type: " + c.retyped("-X")
	}
	return "to pass each record as an argument, or many at once with -X, type: " + c.retyped("-x")
}
