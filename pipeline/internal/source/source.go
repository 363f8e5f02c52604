// Package source answers what the next whole records are, from files, pipes and
// lists of arguments.
package source

import (
	"io"
	"io/fs"
	"os"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Options say where records come from, and what they look like.
type Options struct {
	Paths []string // files or globs; "-", which is the default, is stdin
	Lists []List   // of arguments, in place of Paths; several make a product

	Format       string
	Delimiter    string
	RecordLines  int
	RecordStart  string
	Header       *int // lines; nil leaves it to the format
	HeaderPrefix string
	Colsep       string
	Part, Parts  int // take every Parts-th record, starting with the Part-th

	Arguments bool // the records become arguments, so they are read as text
	Counted   bool // every span needs its exact number of records
	MaxRecord int
}

// A List is one list of arguments: Records or, if File is set, those in it.
type List struct {
	Records []string
	File    string
	Paired  bool // with the list before it, record by record
}

// A Consumer takes what an Input reads. An error from it ends the reading.
type Consumer interface {
	// Opened is called once, before the first span, even if there is none.
	Opened(Head) error
	// Offer takes s, and may wait until more is wanted. unread estimates the
	// bytes of records still to come, or is -1.
	Offer(s span.Span, unread int64) error
	// Settle waits until all spans so far have been dealt with, and reports
	// whether more would be welcome.
	Settle() bool
}

// A Head is what the start of the input showed.
type Head struct {
	Format     *record.Format
	Header     []byte
	Start      []byte // the first bytes, header included; valid only during Opened
	Columns    []string
	Uncuttable string // why the input has no record on each line, if that shows
}

// A Survey is what is known of the input before any of it is read.
type Survey struct {
	Format    *record.Format
	HasHeader bool
	// Provisional means that the Head may change the format, or name columns.
	Provisional bool
	// Combined, if records are combinations of lists, is the delimiter of those lists.
	Combined string
	// Files are the names, as messages show them, of the inputs that are files.
	Files map[string]fs.FileInfo
}

// An Input is all the files and lists of a run.
type Input struct {
	options Options
	files   []*file
	layout  *layout
}

// Open finds the inputs, and reads nothing. A bad name or option is reported here.
func Open(o Options, stdin io.Reader) (*Input, error) {
	files, err := findInputs(&o, stdin)
	if err != nil {
		return nil, err
	}
	l, err := newLayout(&o, files)
	if err != nil {
		return nil, err
	}
	return &Input{o, files, l}, nil
}

// Survey must be called before Read.
func (in *Input) Survey() Survey {
	l := in.layout
	s := Survey{Format: l.format, HasHeader: l.hasHeader(), Provisional: l.hasHeader() || l.isCSV(), Files: map[string]fs.FileInfo{}}
	if combines(in.options.Lists) {
		s.Combined = string(l.fileFormat.Delimiter())
	}
	for _, f := range in.files {
		if f.info != nil {
			s.Files[f.Name] = f.info
		}
	}
	return s
}

// Share opens the large plain files, so that the workers can inherit them. Their
// spans are then ranges of the file, and take no memory.
func (in *Input) Share() (shared []*os.File, err error) {
	for _, f := range in.files {
		if f.plain() && f.size() > 2*span.Size && len(shared) < mostShared {
			if err := f.open(); err != nil {
				return nil, err
			}
			f.shared, shared = true, append(shared, f.File)
		}
	}
	return shared, nil
}

// Read gives c all the records. It may be called once.
func (in *Input) Read(pool *buffer.Pool, c Consumer) error {
	o := &in.options
	r := &reader{layout: in.layout, pool: pool, maxRecord: o.MaxRecord, counts: o.Counted, settle: c.Settle}
	r.opened = func(header, start []byte) error {
		if len(header) > 0 {
			start = header
		}
		return c.Opened(Head{Format: r.format, Header: header, Start: start, Columns: r.columns(header), Uncuttable: r.uncuttable(start)})
	}
	var emitted int64
	r.emit = func(s span.Span) error {
		emitted += int64(s.Len())
		return c.Offer(s, r.unread(emitted))
	}
	if o.Parts > 1 {
		r.emit = r.takingPart(o.Part, o.Parts, r.emit)
	}
	if combines(o.Lists) {
		return r.readSources(o.Lists, in.files)
	}
	if r.text {
		r.emit = r.tidying(r.emit)
	}
	return r.readAll(in.files)
}

// Check fails if a shared file shrank before the workers were done with it. Its
// pages in their pipes would then have turned to NULs.
func (in *Input) Check() error {
	for _, f := range in.files {
		if f.shared {
			if now, err := f.File.Stat(); err != nil || now.Size() < f.info.Size() {
				return f.shrank()
			}
		}
	}
	return nil
}

// Close closes the shared files. It does not wait for Read.
func (in *Input) Close() {
	for _, f := range in.files {
		if f.shared {
			f.close()
		}
	}
}
