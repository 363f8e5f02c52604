package sink

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// A target is a file that a run writes.
type target struct {
	what, path string      // path is empty for stdout
	info       fs.FileInfo // nil if it is new
}

func (t target) isOutput() bool { return t.what == option.Output.String() }

// Check refuses a run that would write over its input, write two things to one
// file, or write a file that cannot be read back.
func Check(o Options, stdout io.Writer) error {
	for _, path := range []string{o.Output, o.Rejects} {
		if compression.ByName(path) == compression.Unsupported {
			return failure.Cannot("write", failure.Name(path), compression.ErrUnsupported)
		}
	}
	for _, path := range []string{o.Log, o.JUnit} {
		if compression.ByName(path) != compression.None {
			return fmt.Errorf("cannot write %s: a log or a report is plain text, so its name must not say compressed", failure.Name(path))
		}
	}
	targets := o.targets(stdout)
	stderr, _ := os.Stderr.Stat() // if it is closed, it is no file
	for i, t := range targets {
		for _, name := range slices.Sorted(maps.Keys(o.Inputs)) {
			if os.SameFile(t.info, o.Inputs[name]) {
				return fmt.Errorf("%s is also the input (%s), which it would destroy; write to another file", t.what, name)
			}
		}
		if t.path != "" && os.SameFile(t.info, stderr) {
			return fmt.Errorf("%s and stderr are the same file, and would write over each other", t.what)
		}
		for _, other := range targets[:i] {
			if os.SameFile(t.info, other.info) || t.path == other.path {
				return fmt.Errorf("%s and %s are the same file", other.what, t.what)
			}
		}
	}
	return cmp.Or(o.checkArguments(targets), o.checkLists())
}

// targets returns those that are regular files, or will be.
func (o *Options) targets(stdout io.Writer) (targets []target) {
	if file, ok := stdout.(*os.File); ok && o.Output == "" {
		info, _ := file.Stat() // if it is closed, writing will say so
		targets = append(targets, target{what: "the output", info: info})
	}
	add := func(what, path string) {
		if path != "" {
			info, _ := os.Stat(path)
			targets = append(targets, target{what, resolve(path), info})
		}
	}
	add(option.Output.String(), o.Output)
	add(option.Rejects.String(), o.Rejects)
	add(option.Log.String(), o.Log)
	add(option.JUnit.String(), o.JUnit)
	if o.Resume {
		add("the checkpoint", checkpoint.Path(o.Output))
	}
	return slices.DeleteFunc(targets, func(t target) bool { return t.info != nil && !t.info.Mode().IsRegular() })
}

// endangered returns those of targets that hold something to lose. The files of a job
// that resumes are its own, as their checksums will show.
func (o *Options) endangered(targets []target) []target {
	if _, err := os.Stat(checkpoint.Path(o.Output)); err == nil && o.Resume {
		return nil
	}
	return slices.DeleteFunc(targets, func(t target) bool { return t.info == nil || t.info.Size() == 0 })
}

// checkArguments refuses to write over a file that the command is given.
func (o *Options) checkArguments(targets []target) error {
	if targets = o.endangered(targets); len(targets) == 0 || o.Arguments == nil {
		return nil
	}
	for word := range o.Arguments {
		if err := checkArgument(targets, word); err != nil {
			return err
		}
	}
	return nil
}

// ErrGiven is in the error for a file that is both written and given to the command.
var ErrGiven = errors.New("is also given to the command")

func checkArgument(targets []target, word string) error {
	info, _ := os.Stat(word) // most name no file
	for _, t := range targets {
		if os.SameFile(t.info, info) {
			return fmt.Errorf("%s %w (%s), and would be destroyed; write to another file, or remove it first", t.what, ErrGiven, failure.Name(word))
		}
	}
	return nil
}

func (o *Options) checkLists() (err error) {
	if o.Rejects != "" {
		for _, list := range o.Lists {
			for _, text := range list {
				err = cmp.Or(err, o.checkSavable(text, len(o.Lists) > 1))
			}
		}
	}
	return err
}

// resolve returns one spelling of the path of a file that may not exist yet.
func resolve(path string) string {
	dir, _ := filepath.Abs(filepath.Dir(path)) // if these fail, so will creating it
	dir, _ = filepath.EvalSymlinks(dir)
	return filepath.Join(dir, filepath.Base(path))
}

// SameFile reports whether two paths name one file, which need not exist.
func SameFile(a, b string) bool {
	infoA, _ := os.Stat(a)
	infoB, _ := os.Stat(b)
	return a == b || os.SameFile(infoA, infoB)
}
