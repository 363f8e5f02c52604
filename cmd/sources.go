package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomap/gomap/pipeline"
)

func isSeparator(arg string) bool {
	return arg == ":::" || arg == ":::+" || arg == "::::" || arg == "::::+"
}

// cutAtSeparator splits args before their first separator, if they have one.
func cutAtSeparator(args []string) (before, rest []string) {
	if i := slices.IndexFunc(args, isSeparator); i >= 0 {
		return args[:i:i], args[i:]
	}
	return args, nil
}

// setCommand divides args into the command and its sources, and settles the way
// to run.
func (c *config) setCommand(args []string) error {
	c.Command, args = cutAtSeparator(args)
	if len(c.Command) == 0 {
		return errors.New(`no command given (try gomap cat < FILE, or gomap -h; to run each record as a command: gomap -x sh -c 'eval "$1"' _ {})`)
	}
	sources, err := parseSources(args)
	if err != nil {
		return err
	}
	files := c.flags["arg-file"]
	areArguments := len(files) > 0 || slices.ContainsFunc(sources, func(s pipeline.Source) bool { return s.File == "" || s.Paired })
	switch {
	case areArguments && c.Way == pipeline.Persistent:
		return errors.New("::: gives records as arguments, so it cannot be used with --persistent or --sentinel")
	case areArguments && c.Way == pipeline.Filter && c.Batch > 1: // as -n means to xargs and GNU parallel
		c.Way = pipeline.Many
	case areArguments && c.Way == pipeline.Filter:
		c.Way = pipeline.Each
	}
	if c.Config, err = c.Implied(); err != nil {
		return err
	}
	if len(files) == 1 && sources == nil { // so that its name implies its format
		c.Inputs = append(c.Inputs, files[0])
		return nil
	}
	for _, file := range files {
		c.Sources = append(c.Sources, pipeline.Source{File: file})
	}
	if c.takesArguments() {
		c.Sources = append(c.Sources, sources...)
		return nil
	}
	for _, s := range sources {
		c.Inputs = append(c.Inputs, s.File)
	}
	return nil
}

// parseSources reads args, which are empty or start with a separator.
func parseSources(args []string) ([]pipeline.Source, error) {
	var sources []pipeline.Source
	for len(args) > 0 {
		separator := args[0]
		var words []string
		words, args = cutAtSeparator(args[1:])
		colons, paired := strings.CutSuffix(separator, "+")
		switch {
		case paired && sources == nil:
			return nil, fmt.Errorf("%s has no source before it to pair with", separator)
		case colons == ":::":
			sources = append(sources, pipeline.Source{Records: words, Paired: paired})
		case len(words) == 0 || slices.Contains(words, ""):
			return nil, fmt.Errorf("%s needs the name of a file", separator)
		default:
			for _, file := range words {
				sources = append(sources, pipeline.Source{File: file, Paired: paired})
			}
		}
	}
	return sources, nil
}

// readsStdin reports whether any records come from stdin.
func (c *config) readsStdin() bool {
	return len(c.Inputs)+len(c.Sources) == 0 || slices.Contains(c.Inputs, "-") ||
		slices.ContainsFunc(c.Sources, func(s pipeline.Source) bool { return s.File == "-" })
}
