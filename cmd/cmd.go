// Package cmd is gomap's command line: it turns flags into a checked
// configuration, runs that through the public API of package pipeline, and
// tells the user how it is going and how it ended.
package cmd

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/gomap/gomap/cmd/internal/manual"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline"
)

// version is set by the linker in a release.
var version string

// Workers write messages too, and they never reach Main.
func init() { option.Spell(manual.Spell) }

// Main runs gomap with the arguments and standard streams of the process, and
// returns its exit status. After a signal that ended the run it does not
// return, but dies of that signal.
func Main() int {
	machine.Prefetch()
	con := &console{out: fdio.FD(stderrFD)}
	root := newCommand(func(root *cobra.Command, f flags, args []string) error {
		switch {
		case f.has("usage"):
			_, err := fmt.Print(manual.Usage())
			return err
		case f.has("version"):
			_, err := fmt.Println(versionLine())
			return err
		case f.has("completion"):
			return writeCompletion(root, f.last("completion"))
		}
		c, err := newConfig(f, args)
		if err != nil {
			return err
		}
		return run(c, con)
	})
	return conclude(con, root.Execute())
}

// newCommand returns the parser, which gives what was typed to do.
func newCommand(do func(root *cobra.Command, f flags, args []string) error) *cobra.Command {
	f := flags{}
	root := &cobra.Command{
		Use:               "gomap",
		Args:              cobra.ArbitraryArgs,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}, // it would shadow a program
		RunE:              func(root *cobra.Command, args []string) error { return do(root, f, args) },
	}
	root.SetHelpFunc(func(*cobra.Command, []string) { fmt.Print(manual.Help()) })
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return explainFlag(err) })
	f.define(root.Flags())
	addCompletions(root)
	return root
}

// conclude is the one place where an error becomes a message and a status.
func conclude(con *console, err error) int {
	sig, signalled := errors.AsType[pipeline.Signal](err)
	switch {
	case signalled:
		dieOf(sig)
	case err == nil, errors.Is(err, pipeline.ErrNoMatch), errors.Is(err, pipeline.ErrReaderLeft):
	default:
		con.say(err.Error())
	}
	return pipeline.ExitStatus(err)
}

func versionLine() string {
	v := version
	if info, ok := debug.ReadBuildInfo(); ok && v == "" {
		v = info.Main.Version
	}
	return fmt.Sprintf("gomap %s (%s, %s/%s)", v, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
