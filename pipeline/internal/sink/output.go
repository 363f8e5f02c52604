package sink

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/failure"
)

// An Output is the Sink of a command: results go to one File, and the records that
// fail to another. Open it, Start or Abandon it, and Describe the records before
// the first Delivery.
type Output struct {
	Results, Rejects *File // Rejects may be nil

	options       Options
	layout        Layout
	headers       headers
	midLine       bool   // the current result does not end a line, so far
	owesEnd       bool   // nor did the last, which had failed
	rejected      bool   // some record has been
	rejectsHeader []byte // that they have been saved under, if it is not the layout's
	fedBack       bool   // the old rejects may be the input
}

// Open opens and locks the files, and leaves their contents alone.
func Open(options Options, stdout io.Writer) (o *Output, err error) {
	o = &Output{options: options}
	if options.Output == "" {
		o.Results, err = wrap(stdout)
	} else {
		o.Results, err = open(options.Output, options.Resume)
	}
	if err == nil && options.Rejects != "" {
		if o.Rejects, err = open(options.Rejects, options.Resume); err == nil {
			o.Rejects.gate.past = true // they are read back as they were, whatever they hold
		}
	}
	if err != nil {
		o.Abandon()
		return nil, err
	}
	return o, nil
}

// Start empties the files, unless that has to wait.
func (o *Output) Start() (err error) {
	if o.fedBack = o.MayBeFedBack(); o.fedBack {
		err = o.Rejects.Redraft()
	}
	if !o.options.Old.postpone(o.emptyResults) {
		err = cmp.Or(err, o.emptyResults())
	}
	return cmp.Or(err, o.Rejects.Cut(checkpoint.Mark{}))
}

// emptyResults also removes their checkpoint, which would no longer tell the truth.
func (o *Output) emptyResults() error {
	if o.Results.regular && o.options.Output != "" {
		_ = checkpoint.Remove(checkpoint.Path(o.options.Output)) // if it stays, it is refused for the output's checksum
	}
	return o.Results.Cut(checkpoint.Mark{})
}

// Continue is Start for files that an earlier run began. It cuts them back to what
// that run vouched for. earlier opens its output, without compression.
func (o *Output) Continue(s checkpoint.State, earlier func() (io.ReadCloser, error)) error {
	o.Results.plain, o.Results.ended, o.headers.earlier = s.Plain, s.Done, earlier
	if o.rejected = s.Failures > 0; o.Rejects != nil {
		o.Rejects.ended = s.Done && s.Rejects.Bytes > 0
	}
	return cmp.Or(o.Results.Cut(s.Output), o.Rejects.Cut(s.Rejects))
}

// Abandon closes the files of a run that does not start.
func (o *Output) Abandon() { _, _ = o.Results.close(), o.Rejects.close() }

// Detach sees to it that no further write begins. It may be called from any
// goroutine, for a run that ends while a write is stuck.
func (o *Output) Detach() { o.Results.detached.Store(true) }

// Describe says what will be delivered.
func (o *Output) Describe(l Layout) {
	o.layout, o.headers.delimiter, o.headers.declared = l, l.Format.Delimiter(), l.Declared
	if l.PrintsLines {
		o.headers.delimiter = []byte("\n")
	}
}

// Regular reports whether results go to a regular file, which never blocks for long.
func (o *Output) Regular() bool { return o.Results.regular }

// Pipe reports whether results go to a pipe.
func (o *Output) Pipe() bool { return o.Results.pipe }

// File returns where results go, until Close, or nil if that is no file.
func (o *Output) File() *os.File { return o.Results.file }

// Written returns the length of the output so far, before compression.
func (o *Output) Written() int64 { return o.Results.plain }

// HeaderBytes returns how much of that is its header, if this run has had to know.
func (o *Output) HeaderBytes() int64 { return o.headers.bytes }

// Write adds bytes that an earlier run has written, as they are.
func (o *Output) Write(p []byte) (int, error) { return len(p), o.Results.write(p) }

// Deliver implements Sink.
func (o *Output) Deliver(d Delivery) error {
	if len(d.Header) > 0 || len(d.Output) > 0 {
		if err := o.options.Old.makeWay(); err != nil {
			return err
		}
	}
	if len(d.Header) > 0 && o.Written() == 0 {
		if err := o.writeHeader(d.Header); err != nil {
			return err
		}
		o.headers.bytes = o.Written()
	}
	if d.Opens {
		if err := o.headers.open(d.HeaderLines); err != nil {
			return failure.Cannot("read", o.Results.name, err)
		}
	}
	for i := range d.Output {
		if err := o.writeResult(&d.Output[i].Piece); err != nil {
			return err
		}
	}
	if !d.Last {
		return nil
	}
	if err := o.write(buffer.Static(o.headers.close())); err != nil {
		return err
	}
	o.owesEnd, o.midLine = o.owesEnd || o.midLine && (d.Failure != nil || d.CutShort), false
	if d.Failure == nil || d.Fatal {
		return nil
	}
	return o.setAside(d)
}

func (o *Output) setAside(d Delivery) error {
	if err := o.endLine(); err != nil {
		return err
	}
	if o.options.Failed != nil {
		if err := o.Results.flush(); err != nil { // so that a terminal shows them in order
			return err
		}
		o.options.Failed(d.Failure)
	}
	return o.reject(d)
}

func (o *Output) hasSentinel() bool {
	return o.layout.ReplyFormat != nil && o.layout.ReplyFormat.Options().Sentinel != nil
}

func (o *Output) writeHeader(header []byte) error {
	if !o.hasSentinel() {
		return o.Results.write(header)
	}
	replies, _ := o.layout.ReplyFormat.NewScanner().Scan(header, false) // only the end can be broken
	return cmp.Or(o.writeReplies(header[:replies.Bytes]), o.Results.write(header[replies.Bytes:]))
}

func (o *Output) writeResult(piece *buffer.Piece) error {
	if !o.hasSentinel() && !o.headers.wants() {
		return o.write(*piece)
	}
	text, err := Load(o.options.Pool, piece)
	defer text.Release()
	switch {
	case err != nil:
		return err
	case o.hasSentinel():
		return o.writeReplies(text.Bytes())
	}
	kept, used := o.headers.take(text.Bytes())
	rest := text.Slice(used, text.Len())
	defer rest.Release()
	return cmp.Or(o.write(buffer.Static(kept)), o.write(rest))
}

// Load returns the bytes of piece in memory, with a reference of their own. A
// piece that can be read only once is replaced.
func Load(pool *buffer.Pool, piece *buffer.Piece) (text buffer.Piece, err error) {
	if file, _ := piece.File(); file != nil {
		return pool.Load(piece.Hold())
	}
	*piece, err = pool.Load(*piece)
	return piece.Hold(), err
}

// writeReplies writes whole replies without their sentinels.
func (o *Output) writeReplies(replies []byte) error {
	for reply := range o.layout.ReplyFormat.All(replies) {
		if err := o.Results.write(o.layout.ReplyFormat.Body(reply)); err != nil {
			return err
		}
	}
	return nil
}

// write adds to the current result.
func (o *Output) write(piece buffer.Piece) error {
	if piece.Len() == 0 {
		return nil
	}
	last := []byte{'\n'} // for a piece in a pipe: it is a filter's, and nothing follows one that fails
	if file, _ := piece.File(); file != nil {
		_ = piece.ReadAt(last, int64(piece.Len()-1)) // writing it will fail too
	} else if text := piece.Bytes(); text != nil {
		last[0] = text[len(text)-1]
	}
	o.midLine = last[0] != '\n' && !bytes.HasSuffix(o.layout.Format.Delimiter(), last)
	return cmp.Or(o.endLine(), o.Results.writePiece(piece))
}

// endLine keeps the half line of a failed job from running into the next result.
func (o *Output) endLine() error {
	if !o.owesEnd {
		return nil
	}
	o.owesEnd = false
	return o.Results.write([]byte{'\n'})
}

// Flush implements Sink.
func (o *Output) Flush() error { return cmp.Or(o.Results.flush(), o.Rejects.flush()) }

// Close implements Sink.
func (o *Output) Close(why error) error {
	if o.options.Old.spare() {
		o.Results.ended = true
	}
	err, rejectsErr := o.Results.End(), o.Rejects.End()
	if o.fedBack && rejectsErr == nil && !errors.Is(why, ErrGiven) {
		rejectsErr = o.replaceRejects(why == nil && err == nil)
	}
	return cmp.Or(err, rejectsErr, o.Results.close(), o.Rejects.close())
}

// Direct returns a writer to stdout that copes with one that is non-blocking.
func Direct(stdout io.Writer) io.Writer {
	if file, ok := stdout.(*os.File); ok {
		return fdio.Of(file)
	}
	return cmp.Or(stdout, io.Discard)
}

// Layout returns what has been described.
func (o *Output) Layout() Layout { return o.layout }
