package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gomap/gomap/internal/option"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// readHead reads the first bytes of f until its format and its header are known,
// and takes the header off the records. more is the error of the last read.
func (r *reader) readHead(f *file, c *span.Cutter, src io.Reader) (header []byte, more, err error) {
	block := firstBlock
	if f.plain() && f.info.Size() > 0 { // with room for the read that finds its end
		block = int(min(firstBlock, f.info.Size()+firstBlock/64))
	}
	var since time.Time // there has been a line to go by
	for {
		if more = c.Read(src, block); more != nil && !errors.Is(more, io.EOF) {
			return nil, nil, failure.Cannot("read", f.Name, more)
		}
		head, atEOF := c.Pending(), more != nil
		switch {
		case len(head) == 0 && atEOF:
			return nil, more, nil
		case len(head) > min(r.MaxRecord, longestHeader) && r.hasHeader():
			return nil, nil, fmt.Errorf("%s: the header does not end (%v 0 if there is none)", f.Name, option.Header)
		case !atEOF && len(head) < sniffWindow && !bytes.Contains(head, r.format.Delimiter()):
			continue
		}
		if since.IsZero() {
			since = time.Now()
		}
		l, settled, err := r.settle(f, head, atEOF, min(sniffPatience, max(longestSniff-time.Since(since), 0)))
		if !settled {
			continue
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		if extent, known := l.measureHeader(head, atEOF); known {
			r.layout, header = l, bytes.Clone(head[:extent.Bytes])
			c.SetFormat(l.format)
			c.Skip(extent.Bytes, extent.Lines)
			return header, more, nil
		}
	}
}

// settle returns the layout of f, which starts with head, unless more of it must be read first.
func (r *reader) settle(f *file, head []byte, atEOF bool, patience time.Duration) (l layout, settled bool, err error) {
	guesses := r.table || r.head == nil && (r.guessesRecords() || r.isCSV())
	if r.Parts <= 1 || !guesses {
		l, sure, err := r.learn(head, atEOF)
		if sure || atEOF || len(head) >= sniffWindow {
			return l, true, err
		}
		// A script may print a name, and then take any time to find its sequence.
		opensRead := r.Use == Streamed && r.guessesRecords() && record.MayOpenFASTA(head)
		return l, !opensRead && !f.flows(patience), err
	}
	// All parts must cut alike. So they go by the same bytes, however long those take to come.
	for _, size := range []int{firstBlock, sniffWindow} {
		if len(head) < size {
			if atEOF {
				l, _, err = r.learn(head, true)
			}
			return l, atEOF, err
		}
		if l, settled, err = r.learn(head[:size], false); settled {
			break
		}
	}
	return l, true, err
}

// learn returns the layout of a file that starts with head, and whether more
// bytes could not change it.
func (r *reader) learn(head []byte, atEOF bool) (l layout, sure bool, err error) {
	if l, sure = r.layout, true; r.head == nil && (r.sniffs || r.isCSV()) {
		l, sure = l.sniffed(head)
	}
	if !l.table {
		if r.head == nil && r.Parts > 1 && !r.anyLine && r.Use != Arguments && r.format.Options() == (record.Options{}) {
			l, err = l.sharedByParts(head)
		}
		return l, sure, err
	}
	l, located, err := l.located(head, atEOF)
	if r.head != nil { // the first file has shown that there is a header
		l.headerLines, err = max(l.headerLines, 1), nil
	}
	return l, sure && located, err
}

// begin announces the first file that has any bytes, and checks that a later one
// has the same header.
func (r *reader) begin(f *file, header, records []byte, followed bool) error {
	if r.head != nil {
		same := record.SameHeader(r.head.Header, header) || r.Use == Arguments && slices.Equal(r.head.Columns, r.columns(header))
		return failure.If(!same && r.hasHeader(), "the header of %s differs from that of %s (%v 0 treats headers as records)", f.Name, r.first, option.Header)
	}
	if r.Apart {
		f.Format = r.format
	}
	start := records
	if len(header) > 0 {
		if start = header; followed && !bytes.HasSuffix(header, r.format.Delimiter()) {
			header = append(header, r.format.Delimiter()...)
		}
	}
	r.first, r.head = f.Name, &Head{Format: r.format, Header: header, Start: start, Columns: r.columns(header), Uncuttable: r.uncuttable(start)}
	if r.table = r.table && r.hasHeader(); r.format.Options().Guessed || !r.sniffs {
		r.headerPrefix = r.HeaderPrefix // neither a guess nor a line filter may cost the next file a line
	}
	return r.to.Opened(*r.head)
}
