// Package sink answers where results go: a stream or a file, the rejects and the
// checkpoint.
package sink

import (
	"io"
	"io/fs"
	"os"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Sink takes results in the order of output. One goroutine calls it.
type Sink interface {
	// Deliver takes more of a result. It must not keep d's spans.
	Deliver(d Delivery) error
	// Flush passes on what is buffered, because nothing more is ready.
	Flush() error
	// Close ends the output. why is nil if all input is accounted for.
	Close(why error) error
}

// A Keeper is a Sink that keeps results for later runs.
type Keeper interface {
	Sink
	// Finished takes the whole of a batch that has run, with its input, as soon as
	// it is done and unless its failure ends the run. Any goroutine may call it,
	// before the batch's last Deliver. It must not keep d's spans.
	Finished(d Delivery) error
}

// A Delivery is part of the result of one batch, or all of it.
type Delivery struct {
	Number int64      // of the batch, from 1
	Offset int64      // the bytes of records before it
	Size   quota.Size // of its records so far
	Place  span.Place // where they came from
	Known  bool       // the result came with the input, and nothing ran

	Header []byte // of the whole output, if it has one
	Output []span.Span

	// Opens means that Output starts with the first bytes that a process printed.
	// So many lines of those are a header, which the output should have once.
	Opens       bool
	HeaderLines int

	// With the last part:
	Last    bool
	Input   span.Queue // if it was kept
	Status  int        // that it succeeded with
	Failure *failure.Error
	Fatal   bool // the failure ends the run, and the batch does not count as done
}

// Options say where a command's results go.
type Options struct {
	Output, Rejects string // files; without Output, results go to stdout
	Log             string // written by others, but no output may be the same file
	Resume          bool
	Job             string // a digest of all that shapes the output, for Resume

	Inputs   map[string]fs.FileInfo // by name; they must not be written over
	Combined string                 // if records combine lists, the delimiter to save rejects with
	Pool     *buffer.Pool

	Failed func(*failure.Error) // unless nil, gets each failure of a run that keeps going
	Stop   func(error)          // gets an error that happens between calls, from another goroutine
}

// A Layout says what the records and the results look like.
type Layout struct {
	Format      *record.Format
	ReplyFormat *record.Format // nil if results are just bytes
	InputHeader []byte
	// WatchRepeats means that the command may print a header with its first row,
	// which would name some of Columns.
	WatchRepeats bool
	Columns      []string
}

// An Output is the Sink of a command. Open it, Start or Abandon it, and Describe
// the records before the first Delivery.
type Output struct {
	Sink
	files   *output
	journal *journal // nil without Resume
}

// Open opens and locks the files, and leaves their contents alone.
func Open(o Options, stdout io.Writer) (*Output, error) {
	files := &output{Options: o}
	if o.Output == "" {
		files.out = wrapOutput(stdout)
	}
	err := files.openFiles()
	if err != nil {
		return nil, err
	}
	out := &Output{Sink: files, files: files}
	if o.Resume {
		if out.journal, err = openJournal(files); err != nil {
			out.Abandon()
			return nil, err
		}
		out.Sink = out.journal
	}
	return out, nil
}

// Start empties the files or, with Resume, starts saving checkpoints until Close.
func (o *Output) Start() error {
	if o.journal == nil {
		return o.files.startAfresh()
	}
	o.journal.keepSaving()
	return nil
}

// Abandon closes the files of a run that does not start.
func (o *Output) Abandon() {
	o.files.out.abandon()
	o.files.rejects.abandon()
}

// Describe says what will be delivered.
func (o *Output) Describe(l Layout) {
	o.files.Layout, o.files.repeats.watch, o.files.repeats.columns = l, l.WatchRepeats, l.Columns
	o.files.sentinel = l.ReplyFormat != nil && l.ReplyFormat.Options().Sentinel != nil
}

// Replay returns nil without Resume. Otherwise all input must pass through it,
// and it calls ready once that is known to match the checkpoint.
func (o *Output) Replay(ready func(checkpoint.State)) *Replay {
	if o.journal == nil {
		return nil
	}
	return &Replay{journal: o.journal, left: o.journal.state.InputBytes, ready: ready}
}

// Regular reports whether results go to a regular file, which never blocks for long.
func (o *Output) Regular() bool { return o.files.out.regular }

// Pipe reports whether results go to a pipe.
func (o *Output) Pipe() bool { return o.files.out.pipe }

// File returns where results go, or nil if that is no file.
func (o *Output) File() *os.File { return o.files.out.file }

// Direct returns a writer to stdout that copes with one that is non-blocking.
func Direct(stdout io.Writer) io.Writer { return wrapOutput(stdout).direct }
