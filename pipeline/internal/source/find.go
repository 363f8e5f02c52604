package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gomap/gomap/pipeline/internal/failure"
)

// findFiles expands and checks the names of the inputs, so that a bad one is
// reported before any work starts.
func findFiles(o *Options, stdin io.Reader) (files []*file, err error) {
	var paths []string
	for _, pattern := range o.Paths {
		matches, err := glob(pattern)
		if err != nil {
			return nil, err
		}
		paths = append(paths, matches...)
	}
	for _, list := range o.Lists {
		if list.File != "" {
			paths = append(paths, list.File)
		}
	}
	if len(paths) == 0 && len(o.Lists) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		f, err := newFile(path, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// glob expands pattern as bash does with globstar, unless a file has that very name.
// A folder that cannot be listed is an error: its files would be missed.
func glob(pattern string) ([]string, error) {
	if _, err := os.Lstat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}, nil
	}
	options := []doublestar.GlobOption{doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors()}
	deep := strings.Contains(pattern, "**")
	if deep {
		options = append(options, doublestar.WithNoFollow()) // links could lead in a circle
	}
	paths, err := doublestar.FilepathGlob(pattern, options...)
	if err != nil && !errors.Is(err, doublestar.ErrBadPattern) {
		return nil, fmt.Errorf("cannot expand %s: %w", failure.Name(pattern), err)
	}
	// The library lets a class such as [!a] match the dot of a hidden name.
	dots := func(path string) int { return strings.Count("/"+filepath.Clean(path), "/.") }
	paths = slices.DeleteFunc(paths, func(path string) bool { return dots(path) > dots(pattern) || deep && isFolder(path) })
	slices.SortFunc(paths, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	return slices.Compact(paths), failure.If(len(paths) == 0, "no file matches %s", failure.Name(pattern))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
