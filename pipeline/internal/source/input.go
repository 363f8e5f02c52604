package source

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
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// mostShared is how many input files stay open for the workers to share.
const mostShared = 32

// A file is one file or stream to read records from.
type file struct {
	span.Origin
	path   string      // empty for the caller's reader
	stream io.Reader   // the caller's reader
	info   fs.FileInfo // as first seen; nil if it is no file
	start  int64       // the offset of a file that the shell has partly read
	end    int64       // how far it has been read
	shared bool        // the workers have it open
}

// findInputs expands and checks the names of the inputs, so that a bad one is
// reported before any work starts.
func findInputs(o *Options, stdin io.Reader) (inputs []*file, err error) {
	patterns := slices.Clone(o.Paths)
	for _, source := range o.Lists {
		if source.File != "" {
			patterns = append(patterns, source.File)
		}
	}
	if len(patterns) == 0 && len(o.Lists) == 0 {
		patterns = []string{"-"}
	}
	for _, pattern := range patterns {
		paths := []string{pattern}
		if _, err := os.Lstat(pattern); err != nil && len(o.Lists) == 0 && strings.ContainsAny(pattern, "*?[") {
			if paths = glob(pattern); len(paths) == 0 {
				return nil, fmt.Errorf("no file matches %s", failure.Name(pattern))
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

func newInput(path string, stdin io.Reader) (in *file, err error) {
	in = &file{Origin: span.Origin{Name: failure.Name(path), Unit: "line"}, path: path}
	if path == "-" {
		if in.Name, in.path, in.stream = "stdin", "", stdin; stdin == nil {
			in.stream = strings.NewReader("")
		}
		if in.File, _ = stdin.(*os.File); in.File == nil {
			return in, nil
		}
		if in.info, err = in.File.Stat(); err == nil && in.regular() {
			in.start, err = in.File.Seek(0, io.SeekCurrent)
		}
	} else if in.info, err = os.Stat(path); err == nil {
		// Opening a FIFO would wait for its writer, so only ask.
		err = unix.Access(path, unix.R_OK)
	}
	if err == nil && in.info.IsDir() {
		err = unix.EISDIR
	}
	if err != nil {
		return nil, failure.Cannot("read", in.Name, err)
	}
	return in, nil
}

func (in *file) regular() bool { return in.info != nil && in.info.Mode().IsRegular() }

// plain reports whether the records are the bytes of a regular file.
func (in *file) plain() bool { return in.regular() && compression.ByName(in.path) == compression.None }

// size returns the bytes that there were to read at first, or -1 if not known.
func (in *file) size() int64 {
	if !in.regular() || in.info.Size() == 0 { // as in /proc, which has more
		return -1
	}
	return max(in.info.Size()-in.start, 0)
}

func (in *file) open() (err error) {
	if in.path != "" && in.File == nil {
		if in.File, err = os.Open(in.path); err != nil {
			return failure.Cannot("read", in.Name, err)
		}
		if in.regular() {
			in.info, err = in.File.Stat()
		}
	}
	return err
}

func (in *file) close() {
	if in.path != "" {
		_ = in.File.Close() // it was only read, and nil is harmless
	}
}

// growth returns how many bytes a regular file has past what was read. One that
// shrank is an error: what was read of it may be only a part, or a mix.
func (in *file) growth() (int64, error) {
	if in.size() < 0 {
		return 0, nil
	}
	now, err := in.File.Stat()
	if err != nil {
		return 0, err
	}
	if now.Size() < max(in.info.Size(), in.end) && now.Size() != in.info.Size() {
		return 0, in.shrank()
	}
	return now.Size() - max(in.info.Size(), in.end), nil
}

func (in *file) shrank() error { return fmt.Errorf("%s shrank while it was being read", in.Name) }
