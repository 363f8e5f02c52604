package source

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/compression"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A File is one of the inputs, where they are read apart.
type File struct {
	Path string // empty for stdin
	Name string // as messages show it
	Info fs.FileInfo

	Compressed bool
}

// ReadsOnce reports whether f cannot be opened again, to give the same bytes.
func (f File) ReadsOnce() bool { return f.Path == "" || !f.Info.Mode().IsRegular() }

func (f *file) describe() File {
	return File{f.path, f.Name, f.info, compression.ByName(f.path) != compression.None}
}

// Files returns the inputs.
func (in *Input) Files() (files []File) {
	for _, f := range in.files {
		files = append(files, f.describe())
	}
	return files
}

// Omit leaves out the files for which done is true. Call it before Share.
func (in *Input) Omit(done func(File) bool) {
	in.files = slices.DeleteFunc(in.files, func(f *file) bool { return done(f.describe()) })
}

// Preview reads the start of each file, which must be regular. It returns the Head
// of the first that has any bytes, and says in it what sets the others apart.
func (in *Input) Preview(pool *buffer.Pool) Head {
	var first previewer
	for _, f := range in.files {
		var p previewer
		r := in.newReader(pool, &selection{Consumer: &p, Options: in.layout.Options})
		spare := &file{Origin: span.Origin{Name: f.Name}, path: f.path, info: f.info}
		r.layout, _ = newLayout(r.Options, []*file{f})
		_ = r.read(spare, false) // ReadEach meets any fault in its turn
		spare.close()
		switch p.name = f.Name; {
		case p.Format == nil:
		case first.Format == nil:
			first = p
		case p.headerLines() != first.headerLines():
			first.Uneven = fmt.Sprintf("the headers of %s and %s differ in length", first.name, p.name)
		}
		first.Uncuttable = cmp.Or(first.Uncuttable, p.Uncuttable)
	}
	if first.Format == nil {
		return Head{Format: in.layout.format}
	}
	in.previewed = first.Format
	return first.Head
}

// A previewer keeps the Head of a file, and stops there.
type previewer struct {
	Consumer
	Head
	name string
}

func (p *previewer) Opened(head Head) error {
	p.Head, p.Start = head, bytes.Clone(head.Start)
	return failure.ErrOver
}

func (p *previewer) headerLines() int {
	end := p.Format.Delimiter()
	return min(len(p.Header), 1) + bytes.Count(bytes.TrimSuffix(p.Header, end), end)
}

// ReadEach is Read, after Preview, for each file as if it were the only one. It
// calls each with the file, and with the function that reads it into c.
func (in *Input) ReadEach(pool *buffer.Pool, c Consumer, each func(f File, read func() error) error) error {
	r := in.newReader(pool, &selection{Consumer: c, Options: in.layout.Options})
	counted := r.Use != Streamed // replies are counted in one format, and cannot do without their ends
	r.sniffs = r.sniffs && !counted
	return r.readAll(in.files, func(_ int, f *file) error {
		r.layout, _ = newLayout(r.Options, []*file{f}) // Open has checked it
		if r.head, r.to.seen = nil, 0; counted {
			r.format = cmp.Or(in.previewed, r.format)
		}
		return each(f.describe(), func() error {
			if err := r.read(f, counted); err != nil {
				return err
			}
			return r.openIfEmpty()
		})
	})
}
