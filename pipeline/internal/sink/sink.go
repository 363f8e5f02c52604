// Package sink answers where results go: a stream or a file, and the rejects.
package sink

import (
	"io/fs"
	"iter"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/quota"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Sink takes results in the order of output. One goroutine calls it.
type Sink interface {
	// Deliver takes more of a result. It must not keep d's spans, and may load
	// those of its Output in place.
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
	Last     bool
	Input    span.Queue // if it was kept
	Prefix   []byte     // what its process got before that, unless it starts the input
	Status   int        // that it succeeded with
	Failure  *failure.Error
	Fatal    bool // the failure ends the run, and the batch does not count as done
	CutShort bool // the run ended before its job did, so this is only what that had printed
}

// Skipped reports whether an earlier run has written the result, so that d has only a size.
func (d *Delivery) Skipped() bool { return d.Known && len(d.Input.Spans) == 0 }

// Options say where a command's results go.
type Options struct {
	Output, Rejects string // files; without Output, results go to stdout
	Log, JUnit      string // written by others, but no output may be the same file
	Resume          bool   // the files keep the checksums that a checkpoint needs

	Inputs    map[string]fs.FileInfo // by name; they must not be written over
	Arguments iter.Seq[string]       // unless nil, words that the command may take for files; likewise
	Old       *Old                   // unless nil, records that are yet to come may name one of the files
	Combined  string                 // if records combine lists, the delimiter to save rejects with
	Colsep    string                 // and what to put between their fields, if not a tab
	Lists     [][]string             // those of the lists that are known beforehand
	Pool      *buffer.Pool

	Failed func(*failure.Error) // unless nil, gets each failure of a run that keeps going
	Notice func(string)         // unless nil, gets remarks
}

// piped reports whether some input is no regular file, so that it may be any file's contents.
func (o *Options) piped() bool {
	for _, info := range o.Inputs {
		if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			return true
		}
	}
	return false
}

// A Layout says what the records and the results look like.
type Layout struct {
	Format      *record.Format
	ReplyFormat *record.Format // nil if results are just bytes
	InputHeader []byte
	// PrintsLines means that results are lines, however the records end.
	PrintsLines bool
	// Declared means that the user gave the number of HeaderLines, so that they
	// are dropped whatever they hold.
	Declared bool
}
