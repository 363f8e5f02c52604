package sink

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Check refuses a run that would write over its input, or write two
// things to one file.
func Check(c Options, stdout io.Writer) error {
	type target struct {
		flag, path string
		info       fs.FileInfo
	}
	var targets []target
	if file, ok := stdout.(*os.File); ok && c.Output == "" {
		info, _ := file.Stat() // if it is closed, writing will say so
		targets = append(targets, target{flag: "the output", info: info})
	}
	for _, t := range []target{{flag: "--output", path: c.Output}, {flag: "--rejects", path: c.Rejects}, {flag: "--log", path: c.Log}} {
		if t.path != "" {
			t.info, _ = os.Stat(t.path) // it may be new
			t.path = resolve(t.path)
			targets = append(targets, t)
		}
	}
	stderr, _ := os.Stderr.Stat() // if it is closed, it is no file
	for i, t := range targets {
		if t.info != nil && !t.info.Mode().IsRegular() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(c.Inputs)) {
			if os.SameFile(t.info, c.Inputs[name]) {
				return fmt.Errorf("%s is also the input (%s), which it would destroy; write to another file", t.flag, name)
			}
		}
		if t.path != "" && os.SameFile(t.info, stderr) {
			return fmt.Errorf("%s and stderr are the same file, and would write over each other", t.flag)
		}
		for _, other := range targets[:i] {
			if os.SameFile(t.info, other.info) || t.path == other.path {
				return fmt.Errorf("%s and %s are the same file", other.flag, t.flag)
			}
		}
	}
	return nil
}

// resolve returns one spelling of the path of a file that may not exist yet.
func resolve(path string) string {
	dir, _ := filepath.Abs(filepath.Dir(path)) // if these fail, so will creating it
	dir, _ = filepath.EvalSymlinks(dir)
	return filepath.Join(dir, filepath.Base(path))
}
