package dataset

import (
	"fmt"
	"hash/maphash"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/template"
	"github.com/gomap/gomap/pipeline/internal/argfile"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/source"
)

// A Pattern is the name of an output, with placeholders.
type Pattern struct {
	text   string
	folder string // that all its names lie in, with its slash; may be empty

	OfRecord bool // the name depends on an input's path, or on a job's record
	Numbered bool // it has {#}
	OfSlot   bool // it has {%}
}

// Parse returns nil if text has no placeholder. Only jobs have fields, so for other
// commands a word in braces is part of the name.
func Parse(text string, placeholder *string, jobs bool) *Pattern {
	p := &Pattern{text: text}
	for _, use := range template.Uses(p.argv(), template.Options{Placeholder: placeholder}) {
		if use.Kind == template.Named && !jobs {
			continue
		}
		if !p.OfRecord && !p.Numbered {
			before, _, _ := strings.Cut(text, use.Text)
			p.folder, _ = filepath.Split(before)
		}
		p.OfSlot = p.OfSlot || use.Kind == template.SlotNumber
		p.Numbered = p.Numbered || use.Kind == template.JobNumber
		p.OfRecord = p.OfRecord || use.Kind != template.JobNumber
	}
	if !p.OfRecord && !p.Numbered {
		return nil
	}
	return p
}

// argv returns a command in which the pattern is a plain argument.
func (p *Pattern) argv() []string { return []string{"echo", p.text} }

// A namer fills in a Pattern, and refuses a name that would do harm. It keeps
// digests of paths, since a run may have millions of jobs.
type namer struct {
	pattern       *Pattern
	job           string // as in a stamp
	name          *template.Template
	fields, given argfile.Filled    // of a record, and all that its job makes of it
	here          string            // the working directory
	folders       map[string]string // where the latest lead

	seed            maphash.Seed
	outputs, inputs map[uint64]bool
	files           map[fileID]bool // of the inputs that exist
}

// mostFolders is how many a namer remembers, to spare a system call for each level of each name.
const mostFolders = 256

type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}

// newNamer returns a namer for an input that starts with head.
func newNamer(o *Options, head source.Head) (n *namer, err error) {
	n = &namer{pattern: o.Pattern, job: o.Job, folders: map[string]string{}, seed: maphash.MakeSeed(), outputs: map[uint64]bool{}, inputs: map[uint64]bool{}, files: map[fileID]bool{}}
	if n.here, err = os.Getwd(); err != nil {
		return nil, err
	}
	for _, info := range o.Sink.Inputs {
		n.files[idOf(info)] = true
	}
	for _, path := range []string{o.Sink.Rejects, o.Sink.Log} {
		n.outputs[n.digest(path)] = true
	}
	if n.name, err = o.Template(head, o.Pattern.argv()); err == nil {
		err = n.name.Unfilled()
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", option.Output, err)
	}
	parse := func(argv []string) (*template.Template, error) { return o.Template(head, argv) }
	n.fields, n.given = argfile.Fill(nil, parse), argfile.Fill(o.Words, parse)
	return n, nil
}

func (n *namer) digest(path string) uint64 { return maphash.String(n.seed, n.resolve(path)) }

// resolve returns where path leads, through the links among its folders that exist.
func (n *namer) resolve(path string) string {
	folder, name := filepath.Split(path)
	if !filepath.IsAbs(folder) {
		folder = n.here + "/" + folder
	}
	resolved, known := n.folders[folder]
	if !known {
		var err error
		if resolved, err = filepath.EvalSymlinks(folder); err != nil && filepath.Clean(folder) != "/" {
			resolved = n.resolve(filepath.Clean(folder))
		}
		if len(n.folders) >= mostFolders {
			clear(n.folders)
		}
		n.folders[folder] = resolved
	}
	return filepath.Join(resolved, name)
}

// fill returns the next name. record is a job's, or the path of an input.
func (n *namer) fill(record string, number int64) (string, error) {
	job := template.Job{Records: []string{record}, Number: number}
	words, _, err := n.name.Expand(job, math.MaxInt)
	if err == nil {
		err = failure.If(len(words) != 2, "it makes a name of each field; say which, as in {1}")
	}
	if err == nil {
		err = n.admit(words[1], n.inputsOf(record, number, words[1]))
	}
	if err != nil {
		return "", fmt.Errorf("%v cannot name a file for %s: %w", option.Output, template.Quote(strings.Split(record, "\x00")), err)
	}
	return words[1], nil
}

// inputsOf returns what may name the files that a job reads. One that is only told the name of
// its output does not read that, which shows if this job has made the file.
func (n *namer) inputsOf(record string, number int64, output string) []string {
	given := slices.DeleteFunc(n.given.For(record, number), func(word string) bool {
		if n.resolve(word) != n.resolve(output) {
			return false
		}
		s, err := readStamp(output)
		return err == nil && s.Job == n.job
	})
	return append(given, n.fields.For(record, number)...)
}

// holds reports whether path lies in folder.
func (n *namer) holds(folder, path string) bool {
	inside, _ := filepath.Rel(n.resolve(folder), n.resolve(path)) // both are absolute
	return filepath.IsLocal(inside)
}

// peek returns a name without checking it or taking it, or "" if there is none.
func (n *namer) peek(record string, number int64) string {
	words, _, _ := n.name.Expand(template.Job{Records: []string{record}, Number: number}, math.MaxInt) // fill reports that
	return scan.Tokens(words).At(1)
}

// admit checks the output of a job that is given fields, any of which may be a file.
func (n *namer) admit(path string, fields []string) error {
	info, missing := os.Stat(path)
	isInput := missing == nil && n.files[idOf(info)]
	for _, field := range fields {
		if n.inputs[n.digest(field)] = true; n.outputs[n.digest(field)] && field != "" {
			return fmt.Errorf("%s is also an output", failure.Name(field))
		}
		if missing == nil {
			given, _ := os.Stat(field) // most name no file
			isInput = isInput || os.SameFile(info, given)
		}
	}
	digest, name := n.digest(path), failure.Name(path)
	_, base := filepath.Split(path)
	switch {
	case base == "" || base == "." || base == ".." || missing == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not the name of a regular file", name)
	case n.pattern.folder != "" && !n.holds(n.pattern.folder, path):
		return fmt.Errorf("%s would lead out of %s; {/} leaves out the folders", name, failure.Name(n.pattern.folder))
	case isInput || missing == nil && n.inputs[digest]:
		return fmt.Errorf("%s is also an input, which it would destroy", name)
	case n.outputs[digest]:
		return fmt.Errorf("%s would be written twice", name)
	case compression.ByName(path) == compression.Unsupported:
		return failure.Cannot("write", name, compression.ErrUnsupported)
	}
	n.outputs[digest] = true
	return nil
}
