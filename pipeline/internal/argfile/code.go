package argfile

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// Code is what says how a command works, besides its command line.
type Code struct {
	paths     []string // of its programs, and of files such as that of grep -f
	functions string   // the exported ones that it calls, however indirectly
}

// CodeOf finds the code among the words of a command.
func CodeOf(words []Word) Code {
	c := Code{paths: Programs(words)}
	for i := 0; i < len(words); i++ {
		w := words[i]
		if info, err := os.Stat(w.Path); w.rules && err == nil && info.Mode().IsRegular() && !slices.Contains(c.paths, w.Path) {
			c.paths = append(c.paths, w.Path)
		}
		if body := os.Getenv(script.FunctionVariable(filepath.Base(w.Path))); body != "" && !strings.Contains(c.functions, body) {
			c.functions, words = c.functions+body, slices.Concat(words, ofScript("f"+body))
		}
	}
	return c
}

// Checksum returns that of the code, as far as it can be read.
func (c Code) Checksum() uint32 {
	var sum checkpoint.Checksum
	_, _ = sum.Write([]byte(c.functions)) // it never fails
	for _, path := range c.paths {
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(&sum, file)
			_ = file.Close()
		}
	}
	return uint32(sum)
}

// Changed returns the remark for a job that resumes with another Checksum.
func (c Code) Changed() string {
	var names []string
	if c.functions != "" {
		names = append(names, "an exported function")
	}
	for _, path := range c.paths {
		names = append(names, failure.Name(path))
	}
	return Kept(strings.Join(names, " or ") + " has changed")
}

// Kept returns the remark for a job that resumes despite a change.
func Kept(change string) string {
	return change + " since this job last ran; the results that it has already are kept"
}
