package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gomap/gomap/internal/record"
)

// A headerError is a header that cannot be accepted.
type headerError struct{ error }

// readHeader reads until the header is known, and takes it off the records. It
// returns the error of the last read.
func (r *reader) readHeader(in *input, c *cutter, src io.Reader, followed bool) (readErr error) {
	var header record.Extent
	for known := !r.hasHeader() && !r.isCSV(); !known; {
		if readErr = c.read(src, firstBlock); readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		head := c.pending()
		if len(head) > min(r.maxRecord, 64<<20) {
			c.reset()
			return headerError{fmt.Errorf("%s: the header does not end (--header 0 if there is none)", in.name)}
		}
		if readErr == nil && !bytes.Contains(head, r.fileFormat.Delimiter()) {
			continue
		}
		if len(head) > 0 {
			r.sniff(head)
		}
		header, known = r.measureHeader(head, errors.Is(readErr, io.EOF))
	}
	c.format, c.scanner = r.fileFormat, r.fileFormat.NewScanner()
	text := bytes.Clone(c.pending()[:header.Bytes])
	switch err := r.checkLineEnds(text, c.at); {
	case err != nil:
		c.reset()
		return headerError{err}
	case len(c.pending()) == 0:
	case r.headerFrom == "":
		if r.header, r.headerFrom = text, in.name; followed && len(text) > 0 && !bytes.HasSuffix(text, r.format.Delimiter()) {
			r.header = append(text, r.format.Delimiter()...)
		}
	case !sameHeader(r.header, text):
		c.reset()
		return headerError{fmt.Errorf("the header of %s differs from that of %s", in.name, r.headerFrom)}
	}
	c.skip(header.Bytes, header.Lines)
	return readErr
}
