package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
)

// output is the sink of a command: results go to one file, rejects to another.
type output struct {
	*plan
	pool         *buffer.Pool
	out, rejects *outFile
	failed       func(*Error)
	combined     string // if records were made from sources, the delimiter to save them with

	started    bool // something has been written
	rejectsHas bool // likewise
	repeats    repeatedLine
}

// openFiles opens the files that c names, and leaves their contents alone.
func (o *output) openFiles(c *Config) (err error) {
	if c.Resume {
		state, _ := checkpoint.Load(checkpoint.Path(c.Output)) // openJournal reports it
		if _, err := os.Stat(c.Output); err != nil && state.OutputBytes > 0 {
			return fmt.Errorf("cannot resume %s: it is missing, so shorter than its checkpoint says (to start again, remove %s)", displayName(c.Output), displayName(checkpoint.Path(c.Output)))
		}
	}
	if c.Output != "" {
		if o.out, err = openOutput(c.Output); err != nil {
			return err
		}
	}
	if c.Rejects != "" {
		if o.rejects, err = openOutput(c.Rejects); err != nil {
			o.out.abandon()
		}
	}
	return err
}

// startAfresh empties the files. A checkpoint would no longer tell the truth.
func (o *output) startAfresh(c *Config) error {
	if o.out.regular && o.out.ours {
		if _, err := checkpoint.Load(checkpoint.Path(c.Output)); !errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(checkpoint.Path(c.Output)) // if it stays, it is refused for the output's size
		}
	}
	return cmp.Or(o.out.truncate(0), o.rejects.truncate(0))
}

func (o *output) deliver(d delivery) error {
	if len(d.header) > 0 && !o.started {
		o.started = true
		if err := o.writeHeader(d.header); err != nil {
			return err
		}
	}
	o.repeats.deciding = o.repeats.deciding || d.opens && o.repeats.watch && len(d.header) == 0
	for i := range d.output {
		if err := o.writeResult(&d.output[i]); err != nil {
			return err
		}
	}
	if d.last && o.repeats.deciding {
		o.repeats.deciding = false
		if err := o.out.write(o.repeats.take()); err != nil {
			return err
		}
	}
	if d.failure == nil || d.fatal {
		return nil
	}
	if o.failed != nil {
		if err := o.out.flush(); err != nil { // so that a terminal shows them in order
			return err
		}
		o.failed(d.failure)
	}
	return o.reject(d.input)
}

func (o *output) writeHeader(header []byte) error {
	if o.sentinel == nil {
		return o.out.write(header)
	}
	replies, _ := o.replyFormat.NewScanner().Scan(header, false) // only the end can be broken
	return cmp.Or(o.writeReplies(header[:replies.Bytes]), o.out.write(header[replies.Bytes:]))
}

func (o *output) writeResult(s *span) error {
	o.started = o.started || s.Len() > 0
	if o.sentinel == nil && !o.repeats.deciding {
		return o.out.writePiece(s.Piece)
	}
	if err := s.load(o.pool, o.replyFormat); err != nil {
		return err
	}
	if o.sentinel != nil {
		return o.writeReplies(s.Bytes())
	}
	line, rest, err := o.repeats.examine(s.Bytes(), o.format.Delimiter())
	if err != nil {
		return err
	}
	return cmp.Or(o.out.write(line), o.out.write(rest))
}

// writeReplies writes whole replies without their sentinels.
func (o *output) writeReplies(replies []byte) error {
	for reply := range o.replyFormat.All(replies) {
		if _, err := o.out.small.Write(o.replyFormat.Body(reply)); err != nil {
			return o.out.explain(err)
		}
	}
	return nil
}

// reject saves records so that they can be fed back in.
func (o *output) reject(records queue) error {
	if o.rejects == nil {
		return nil
	}
	var err error
	if !o.rejectsHas {
		o.rejectsHas, err = true, o.rejects.write(o.inputHeader)
	}
	for _, s := range records.spans {
		if o.combined == "" {
			err = cmp.Or(err, o.rejects.writePiece(s.Piece))
			continue
		}
		for rec := range o.format.All(s.Bytes()) {
			fields := splitSources(string(o.format.Body(rec)))
			err = cmp.Or(err, o.rejects.write([]byte(strings.Join(fields, "\t")+o.combined)))
		}
	}
	return err
}

func (o *output) flush() error { return cmp.Or(o.out.flush(), o.rejects.flush()) }

func (o *output) close(error) error {
	return cmp.Or(o.out.end(false), o.rejects.end(false), o.out.close(), o.rejects.close())
}
