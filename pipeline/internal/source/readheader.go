package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A headerError is a header that cannot be accepted.
type headerError struct{ error }

// readHeader reads until the header is known, and takes it off the records. It
// returns the error of the last read.
func (r *reader) readHeader(in *file, c *span.Cutter, src io.Reader, followed bool) (readErr error) {
	var header record.Extent
	for known := !r.hasHeader() && !r.isCSV(); !known; {
		if readErr = c.Read(src, firstBlock); readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		head := c.Pending()
		if len(head) > min(r.maxRecord, 64<<20) {
			c.Reset()
			return headerError{fmt.Errorf("%s: the header does not end (--header 0 if there is none)", in.Name)}
		}
		if readErr == nil && !bytes.Contains(head, r.fileFormat.Delimiter()) {
			continue
		}
		if len(head) > 0 {
			r.sniff(head)
		}
		header, known = r.measureHeader(head, errors.Is(readErr, io.EOF))
	}
	c.SetFormat(r.fileFormat)
	text := bytes.Clone(c.Pending()[:header.Bytes])
	switch err := r.checkLineEnds(text, c.At); {
	case err != nil:
		c.Reset()
		return headerError{err}
	case len(c.Pending()) == 0:
	case r.headerFrom == "":
		if r.header, r.headerFrom = text, in.Name; followed && len(text) > 0 && !bytes.HasSuffix(text, r.format.Delimiter()) {
			r.header = append(text, r.format.Delimiter()...)
		}
	case !sameHeader(r.header, text):
		c.Reset()
		return headerError{fmt.Errorf("the header of %s differs from that of %s", in.Name, r.headerFrom)}
	}
	c.Skip(header.Bytes, header.Lines)
	return readErr
}
