// Package replies cuts the output of a persistent command, or of a Go function, into replies.
package replies

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Replies that are equal count as no coincidence if the latest recentReplies all
// differ, and there were leastUnique. With 64, chance explains one case in 5,000 at most.
const recentReplies, leastUnique = 64, 4

// Cutter cuts the output of one process after another into a header and replies.
type Cutter struct {
	cutter *span.Cutter
	format *record.Format

	headerLines, maxHeader int
	head                   []byte // what there is of the header
	lines                  int    // in it

	remembers bool
	recent    []uint32 // digests of the latest replies
}

// New returns a cutter of replies that follow so many lines of header, which may have
// maxHeader bytes. If it remembers, it has their digests.
func New(pool *buffer.Pool, format *record.Format, maxRecord, headerLines, maxHeader int, remembers bool) *Cutter {
	cutter := span.NewCutter(pool, format, maxRecord, span.Position{})
	return &Cutter{cutter: cutter, format: format, headerLines: headerLines, maxHeader: maxHeader, remembers: remembers}
}

// Read takes size bytes of output.
func (r *Cutter) Read(from io.Reader, size int) error { return r.cutter.ReadFull(from, size) }

// Cut returns the replies that are whole.
func (r *Cutter) Cut(atEOF bool) (s span.Span, err error) {
	for r.lines < r.headerLines {
		pending := r.cutter.Pending()
		line, _, whole := bytes.Cut(pending, r.format.Delimiter())
		switch size := min(len(line)+len(r.format.Delimiter()), len(pending)); {
		case len(r.head)+size > r.maxHeader:
			return s, fmt.Errorf("its header is longer than %d bytes", r.maxHeader)
		case whole || atEOF:
			r.head, r.lines = append(r.head, pending[:size]...), r.lines+1
			r.cutter.Skip(size, 0)
		default:
			return s, nil
		}
	}
	if s, err = r.cutter.Cut(atEOF); r.remembers && s.Records > 0 {
		latest := s.Bytes()
		if older := s.Records - recentReplies; older > 0 {
			latest = latest[r.format.Prefix(latest, older, len(latest)).Bytes:]
		}
		for reply := range r.format.All(latest) {
			r.recent = append(r.recent, crc32.ChecksumIEEE(reply))
		}
		r.recent = slices.Delete(r.recent, 0, max(len(r.recent)-recentReplies, 0))
	}
	return s, err
}

// Finish returns the last reply, and whether it has its delimiter, which it gets if it must.
func (r *Cutter) Finish(mustEnd bool) (last span.Span, terminated bool, err error) {
	pending, delimiter := r.cutter.Pending(), r.format.Delimiter()
	if terminated = len(pending) == 0 || bytes.HasSuffix(pending, delimiter); mustEnd && !terminated {
		r.cutter.Add(delimiter)
	}
	last, err = r.Cut(true)
	return last, terminated || mustEnd, err
}

// Header returns the header once it is whole.
func (r *Cutter) Header() []byte {
	if r.lines < r.headerLines {
		return nil
	}
	return r.head
}

// Digest returns that of the latest reply, and whether those before it all differ.
func (r *Cutter) Digest() (last uint32, unique bool) {
	if len(r.recent) == 0 {
		return 0, false
	}
	var sorted [recentReplies]uint32
	slices.Sort(sorted[:copy(sorted[:], r.recent)])
	return r.recent[len(r.recent)-1], len(r.recent) >= leastUnique && len(slices.Compact(sorted[:len(r.recent)])) == len(r.recent)
}

// Reset prepares for the next process, and frees the memory.
func (r *Cutter) Reset() {
	if r != nil {
		r.cutter.Reset()
		r.head, r.lines, r.recent = nil, 0, r.recent[:0]
	}
}
