package cmd

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gomap/gomap/cmd/internal/manual"
)

// writeCompletion prints a script that asks gomap itself for the candidates.
func writeCompletion(root *cobra.Command, shell string) error {
	switch shell {
	case "bash":
		return root.GenBashCompletionV2(os.Stdout, true)
	case "zsh":
		return root.GenZshCompletion(os.Stdout)
	case "fish":
		return root.GenFishCompletion(os.Stdout, true)
	}
	return fmt.Errorf("--completion %q: want bash, zsh or fish", shell)
}

// addCompletions teaches root the values of its flags, and its arguments.
func addCompletions(root *cobra.Command) {
	root.ValidArgsFunction = completeCommand
	for f := range manual.Flags() {
		var complete cobra.CompletionFunc
		switch f.Arg {
		case "", "FILE":
			continue // files are the default
		case "CMD":
			complete = completeProgram
		default:
			complete = cobra.FixedCompletions(f.Choices, cobra.ShellCompDirectiveNoFileComp)
		}
		_ = root.RegisterFlagCompletionFunc(f.Name, complete) // the flag exists, and has none yet
	}
}

// completeCommand offers a program, and after it files.
func completeCommand(root *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return completeProgram(root, args, prefix)
}

// completeProgram offers the programs on PATH, and leaves a path to the shell.
func completeProgram(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(prefix, "/") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var names []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // PATH often names what does not exist
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), prefix) {
				continue
			}
			if _, err := exec.LookPath(dir + "/" + e.Name()); err == nil {
				names = append(names, e.Name())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveDefault
}
