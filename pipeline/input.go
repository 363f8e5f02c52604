package pipeline

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/template"
)

// mostShared is how many input files stay open for the workers to share.
const mostShared = 32

// An input is a file or a stream to read records from.
type input struct {
	origin
	path   string      // empty for the caller's reader
	stream io.Reader   // the caller's reader
	info   fs.FileInfo // as first seen; nil if it is no file
	start  int64       // the offset of a file that the shell has partly read
	end    int64       // how far it has been read
	shared bool        // the workers have it open
}

// surveyInput returns the inputs of c, and how they are arranged.
func surveyInput(c *Config, stdin io.Reader) ([]*input, *layout, error) {
	inputs, err := findInputs(c, stdin)
	if err != nil {
		return nil, nil, err
	}
	l, err := newLayout(c, inputs)
	return inputs, l, err
}

// findInputs expands and checks the names of c's inputs, so that a bad one is
// reported before any work starts.
func findInputs(c *Config, stdin io.Reader) (inputs []*input, err error) {
	patterns := slices.Clone(c.Inputs)
	for _, source := range c.Sources {
		if source.File != "" {
			patterns = append(patterns, source.File)
		}
	}
	if len(patterns) == 0 && len(c.Sources) == 0 {
		patterns = []string{"-"}
	}
	for _, pattern := range patterns {
		paths := []string{pattern}
		if _, err := os.Lstat(pattern); err != nil && len(c.Sources) == 0 && strings.ContainsAny(pattern, "*?[") {
			if paths = glob(pattern); len(paths) == 0 {
				return nil, fmt.Errorf("no file matches %s", displayName(pattern))
			}
		}
		for _, path := range paths {
			in, err := newInput(path, stdin)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, in)
		}
	}
	return inputs, nil
}

// glob expands pattern as a shell does, where [!...] negates and only a dot
// matches the dot of a hidden file.
func glob(pattern string) []string {
	paths, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^")) // a malformed one matches nothing
	return slices.DeleteFunc(paths, func(path string) bool {
		for typed := pattern; typed != filepath.Dir(typed); typed, path = filepath.Dir(typed), filepath.Dir(path) {
			if filepath.Base(path)[0] == '.' && filepath.Base(typed)[0] != '.' {
				return true
			}
		}
		return false
	})
}

func newInput(path string, stdin io.Reader) (in *input, err error) {
	in = &input{origin: origin{name: displayName(path), unit: "line"}, path: path}
	if path == "-" {
		if in.name, in.path, in.stream = "stdin", "", stdin; stdin == nil {
			in.stream = strings.NewReader("")
		}
		if in.file, _ = stdin.(*os.File); in.file == nil {
			return in, nil
		}
		if in.info, err = in.file.Stat(); err == nil && in.regular() {
			in.start, err = in.file.Seek(0, io.SeekCurrent)
		}
	} else if in.info, err = os.Stat(path); err == nil {
		// Opening a FIFO would wait for its writer, so only ask.
		err = unix.Access(path, unix.R_OK)
	}
	if err == nil && in.info.IsDir() {
		err = unix.EISDIR
	}
	if err != nil {
		return nil, cannot("read", in.name, err)
	}
	return in, nil
}

func (in *input) regular() bool { return in.info != nil && in.info.Mode().IsRegular() }

// plain reports whether the records are the bytes of a regular file.
func (in *input) plain() bool { return in.regular() && compression.ByName(in.path) == compression.None }

// size returns the bytes that there were to read at first, or -1 if not known.
func (in *input) size() int64 {
	if !in.regular() || in.info.Size() == 0 { // as in /proc, which has more
		return -1
	}
	return max(in.info.Size()-in.start, 0)
}

func (in *input) open() (err error) {
	if in.path != "" && in.file == nil {
		if in.file, err = os.Open(in.path); err != nil {
			return cannot("read", in.name, err)
		}
		if in.regular() {
			in.info, err = in.file.Stat()
		}
	}
	return err
}

func (in *input) close() {
	if in.path != "" {
		_ = in.file.Close() // it was only read, and nil is harmless
	}
}

// growth returns how many bytes a regular file has past what was read. One that
// shrank is an error: what was read of it may be only a part, or a mix.
func (in *input) growth() (int64, error) {
	if in.size() < 0 {
		return 0, nil
	}
	now, err := in.file.Stat()
	if err != nil {
		return 0, err
	}
	if now.Size() < max(in.info.Size(), in.end) && now.Size() != in.info.Size() {
		return 0, in.shrank()
	}
	return now.Size() - max(in.info.Size(), in.end), nil
}

// checkShared fails if a file shrank before its workers were done with it. Its
// pages in their pipes would then have turned to NULs.
func checkShared(inputs []*input) error {
	for _, in := range inputs {
		if in.shared {
			if now, err := in.file.Stat(); err != nil || now.Size() < in.info.Size() {
				return in.shrank()
			}
		}
	}
	return nil
}

func (in *input) shrank() error { return fmt.Errorf("%s shrank while it was being read", in.name) }

// share opens the large plain files, so that the workers can inherit them.
func share(inputs []*input) (files []*os.File, err error) {
	for _, in := range inputs {
		if in.plain() && in.size() > 2*rangeSize && len(files) < mostShared {
			if err := in.open(); err != nil {
				return nil, err
			}
			in.shared, files = true, append(files, in.file)
		}
	}
	return files, nil
}

// displayName returns path as messages show it.
func displayName(path string) string { return template.Quote([]string{path}) }
