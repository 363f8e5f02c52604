package sink

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// output is the sink of a command: results go to one file, rejects to another.
type output struct {
	Options
	Layout
	out, rejects *outFile
	sentinel     bool // replies end in one, which is not written

	started    bool // something has been written
	rejectsHas bool // likewise
	repeats    repeatedLine
}

// openFiles opens the files and leaves their contents alone.
func (o *output) openFiles() (err error) {
	if o.Resume {
		state, _ := checkpoint.Load(checkpoint.Path(o.Output)) // openJournal reports it
		if _, err := os.Stat(o.Output); err != nil && state.OutputBytes > 0 {
			return fmt.Errorf("cannot resume %s: it is missing, so shorter than its checkpoint says (to start again, remove %s)", failure.Name(o.Output), failure.Name(checkpoint.Path(o.Output)))
		}
	}
	if o.Output != "" {
		if o.out, err = openOutput(o.Output); err != nil {
			return err
		}
	}
	if o.Rejects != "" {
		if o.rejects, err = openOutput(o.Rejects); err != nil {
			o.out.abandon()
		}
	}
	return err
}

// startAfresh empties the files. A checkpoint would no longer tell the truth.
func (o *output) startAfresh() error {
	if o.out.regular && o.out.ours {
		if _, err := checkpoint.Load(checkpoint.Path(o.Output)); !errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(checkpoint.Path(o.Output)) // if it stays, it is refused for the output's size
		}
	}
	return cmp.Or(o.out.truncate(0), o.rejects.truncate(0))
}

func (o *output) Deliver(d Delivery) error {
	if len(d.Header) > 0 && !o.started {
		o.started = true
		if err := o.writeHeader(d.Header); err != nil {
			return err
		}
	}
	o.repeats.deciding = o.repeats.deciding || d.Opens && o.repeats.watch && len(d.Header) == 0
	for i := range d.Output {
		if err := o.writeResult(&d.Output[i]); err != nil {
			return err
		}
	}
	if d.Last && o.repeats.deciding {
		o.repeats.deciding = false
		if err := o.out.write(o.repeats.take()); err != nil {
			return err
		}
	}
	if d.Failure == nil || d.Fatal {
		return nil
	}
	if o.Failed != nil {
		if err := o.out.flush(); err != nil { // so that a terminal shows them in order
			return err
		}
		o.Failed(d.Failure)
	}
	return o.reject(d.Input)
}

func (o *output) writeHeader(header []byte) error {
	if !o.sentinel {
		return o.out.write(header)
	}
	replies, _ := o.ReplyFormat.NewScanner().Scan(header, false) // only the end can be broken
	return cmp.Or(o.writeReplies(header[:replies.Bytes]), o.out.write(header[replies.Bytes:]))
}

func (o *output) writeResult(s *span.Span) error {
	o.started = o.started || s.Len() > 0
	if !o.sentinel && !o.repeats.deciding {
		return o.out.writePiece(s.Piece)
	}
	if err := s.Load(o.Pool, o.ReplyFormat); err != nil {
		return err
	}
	if o.sentinel {
		return o.writeReplies(s.Bytes())
	}
	line, rest, err := o.repeats.examine(s.Bytes(), o.Format.Delimiter())
	if err != nil {
		return err
	}
	return cmp.Or(o.out.write(line), o.out.write(rest))
}

// writeReplies writes whole replies without their sentinels.
func (o *output) writeReplies(replies []byte) error {
	for reply := range o.ReplyFormat.All(replies) {
		if _, err := o.out.small.Write(o.ReplyFormat.Body(reply)); err != nil {
			return o.out.explain(err)
		}
	}
	return nil
}

// reject saves records so that they can be fed back in.
func (o *output) reject(records span.Queue) error {
	if o.rejects == nil {
		return nil
	}
	var err error
	if !o.rejectsHas {
		o.rejectsHas, err = true, o.rejects.write(o.InputHeader)
	}
	for _, s := range records.Spans {
		if o.Combined == "" {
			err = cmp.Or(err, o.rejects.writePiece(s.Piece))
			continue
		}
		for rec := range o.Format.All(s.Bytes()) {
			fields := strings.Split(string(o.Format.Body(rec)), "\x00")
			err = cmp.Or(err, o.rejects.write([]byte(strings.Join(fields, "\t")+o.Combined)))
		}
	}
	return err
}

func (o *output) Flush() error { return cmp.Or(o.out.flush(), o.rejects.flush()) }

func (o *output) Close(error) error {
	return cmp.Or(o.out.end(false), o.rejects.end(false), o.out.close(), o.rejects.close())
}
