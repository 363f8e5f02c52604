package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gomap/gomap/cmd/internal/manual"
	"github.com/gomap/gomap/pipeline"
)

// withFlagHint adds to a command's failure that it may have been given a flag
// meant for gomap.
func withFlagHint(err error, c config) error {
	failure, ok := errors.AsType[*pipeline.Error](err)
	if !ok || failure.Status >= pipeline.StatusTimeout || c.quiet {
		return err
	}
	if flag := strayFlag(c.Command[1:]); flag != "" {
		return fmt.Errorf("%w; if %s was meant for gomap, put it before the command", err, flag)
	}
	return err
}

// strayFlag returns the first of args that looks like a flag of gomap's. Of the
// short ones only -j counts: most commands have a -n or an -i of their own.
func strayFlag(args []string) string {
	for _, arg := range args {
		if count, ok := strings.CutPrefix(arg, "-j"); ok && strings.Trim(count, "0123456789") == "" {
			return arg
		}
		name, _, _ := strings.Cut(arg, "=")
		if name == "--" {
			break
		}
		for f := range manual.Flags() {
			if name == "--"+f.Name && f.Name != "help" && f.Name != "version" {
				return name
			}
		}
	}
	return ""
}
