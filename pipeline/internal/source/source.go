// Package source answers what the next whole records are, from files, pipes and
// lists of arguments.
package source

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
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

	Needs *Needs // they apply to a single input, if the options above say nothing

	Use Use
	// Apart makes each file an input of its own, to be read with ReadEach.
	Apart bool
	// Names, unless nil, returns how many of columns the command names.
	Names     func(columns []string) int
	Counted   bool // every span needs its exact number of records
	MaxRecord int
}

// Needs are those of a command that goes by where a line stands in its input.
type Needs struct {
	Header, Lines int    // lines before the records, and in each but the last
	Format        string // if not lines
}

// A Use is what becomes of the records. It limits what may be guessed about them.
type Use int

// The uses.
const (
	Streamed  Use = iota // a command reads them, and only the cuts matter
	Answered             // likewise, and its replies are counted in the same format
	Singly               // each has a key or a reply of its own, so they stay as they were named
	Arguments            // they become arguments, so they are read as text
)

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
	Uneven     string // from Preview: which files have headers of different lengths, if any do
}

// A Survey is what is known of the input before any of it is read.
type Survey struct {
	Format    *record.Format
	HasHeader bool
	// Provisional means that even a list of arguments needs the Head, for its
	// separator or its columns.
	Provisional bool
	// Combined, if records are combinations of lists, is the delimiter of those lists.
	Combined string
	// Files are the names, as messages show them, of the inputs that are files.
	Files map[string]fs.FileInfo
}

// An Input is all the files and lists of a run.
type Input struct {
	Notice func(text string) // of a row that may not be meant as a record; may be nil

	layout    layout
	combined  *record.Format // of the records that lists are combined into, if they are
	files     []*file
	handed    *Handed        // to the command, in place of files
	previewed *record.Format // of the first file, after Preview
	sniffs    bool
	closed    atomic.Bool
}

// Open finds the inputs, and reads nothing. A bad name or option is reported here.
func Open(o Options, stdin io.Reader) (in *Input, err error) {
	in = &Input{sniffs: true}
	if in.files, err = findFiles(&o, stdin); err != nil {
		return nil, err
	}
	if in.layout, err = newLayout(&o, in.files); err != nil || !combines(o.Lists) {
		return in, err
	}
	in.combined, err = record.New(record.Options{Delimiter: "\x00", Lines: len(o.Lists)})
	return in, cmp.Or(err, failure.If(in.layout.hasHeader(), "a header needs records from one file or stream, not from %v or several sources", option.Sources))
}

// CutAtAnyLine says, before Read, that the command takes each line by itself. Then
// no format needs guessing, unless only a part of the records is taken.
func (in *Input) CutAtAnyLine() {
	in.sniffs, in.layout.anyLine = in.layout.Parts > 1, true
	in.Tolerate()
}

// Tolerate says, before Read, that no cut can harm the command. A format that only the names
// of the files imply then counts as a guess, and refuses nothing.
func (in *Input) Tolerate() {
	if options := in.layout.format.Options(); in.layout.Format == "" && (options.Name == "csv" || options.Name == "fastq") {
		options.Guessed = true
		in.layout.format, _ = record.New(options) // it was good before
	}
}

// Survey returns what is known before Read.
func (in *Input) Survey() Survey {
	l := in.layout
	s := Survey{Format: l.format, HasHeader: l.hasHeader(), Provisional: l.hasHeader() || l.isCSV(), Files: map[string]fs.FileInfo{}}
	if in.combined != nil {
		s.Format, s.Combined = in.combined, string(l.format.Delimiter())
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
	if in.combined == nil {
		return in.read(in.files, pool, &selection{Consumer: c, Options: in.layout.Options})
	}
	var lists product
	defer func() { lists.release() }()
	files := in.files
	for i, list := range in.layout.Lists {
		values := &column{pool: pool, number: i + 1}
		lists.add(values, list.Paired)
		var err error
		for _, value := range list.Records {
			err = cmp.Or(err, values.add([]byte(value)))
		}
		if list.File != "" {
			err, files = in.read(files[:1], pool, &selection{Consumer: values, Options: &Options{}}), files[1:]
		}
		if err != nil {
			return err
		}
	}
	to := &selection{Consumer: c, Options: in.layout.Options, pool: pool}
	if err := to.Opened(Head{Format: in.combined}); err != nil {
		return err
	}
	return lists.emit(to)
}

// read reads files as one input.
func (in *Input) read(files []*file, pool *buffer.Pool, to *selection) error {
	r := in.newReader(pool, to)
	if err := r.readAll(files, func(i int, f *file) error { return r.read(f, i < len(files)-1) }); err != nil {
		return err
	}
	return r.openIfEmpty()
}

func (in *Input) newReader(pool *buffer.Pool, to *selection) *reader {
	to.pool, to.tidies = pool, in.layout.text()
	return &reader{layout: in.layout, pool: pool, closed: &in.closed, sniffs: in.sniffs, notice: in.Notice, to: to}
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

// Close ends the reading, and closes the shared files. It does not wait for Read,
// which takes no more from a file, but may be stuck in some other reader.
func (in *Input) Close() {
	if in.closed.Store(true); in.handed != nil {
		in.handed.close()
	}
	for _, f := range in.files {
		if f.shared {
			f.close()
		}
	}
}
