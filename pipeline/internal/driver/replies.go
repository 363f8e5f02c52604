package driver

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/sched/config"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// Replies that are equal count as no coincidence if the latest recentReplies all
// differ, and there were leastUnique. With 64, chance explains one case in 5,000 at most.
const recentReplies, leastUnique = 64, 4

// replies cuts the output of one process after another into a header and replies.
type replies struct {
	cutter *span.Cutter
	format *record.Format

	headerLines, maxHeader int
	head                   []byte // what there is of the header
	lines                  int    // in it

	remembers bool
	recent    []uint32 // digests of the latest replies
}

func newReplies(d *Driver) *replies {
	format, c := d.command.ReplyFormat, &d.settings
	return &replies{
		cutter: span.NewCutter(d.Pool, format, d.MaxRecord, span.Position{}), format: format,
		headerLines: d.command.Split.HeaderLines, maxHeader: min(d.MaxRecord, int(c.MaxMemory)),
		remembers: c.Way == config.Persistent && c.KeepsInput(),
	}
}

// read takes size bytes of output.
func (r *replies) read(from io.Reader, size int) error { return r.cutter.ReadFull(from, size) }

// cut returns the replies that are whole.
func (r *replies) cut(atEOF bool) (s span.Span, err error) {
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

// finish returns the last reply, and whether it has its delimiter, which it gets if it must.
func (r *replies) finish(mustEnd bool) (last span.Span, terminated bool, err error) {
	pending, delimiter := r.cutter.Pending(), r.format.Delimiter()
	if terminated = len(pending) == 0 || bytes.HasSuffix(pending, delimiter); mustEnd && !terminated {
		r.cutter.Add(delimiter)
	}
	last, err = r.cut(true)
	return last, terminated || mustEnd, err
}

// header returns the header once it is whole.
func (r *replies) header() []byte {
	if r.lines < r.headerLines {
		return nil
	}
	return r.head
}

// digest returns that of the latest reply, and whether those before it all differ.
func (r *replies) digest() (last uint32, unique bool) {
	if len(r.recent) == 0 {
		return 0, false
	}
	var sorted [recentReplies]uint32
	slices.Sort(sorted[:copy(sorted[:], r.recent)])
	return r.recent[len(r.recent)-1], len(r.recent) >= leastUnique && len(slices.Compact(sorted[:len(r.recent)])) == len(r.recent)
}

// reset prepares for the next process, and frees the memory.
func (r *replies) reset() {
	if r != nil {
		r.cutter.Reset()
		r.head, r.lines, r.recent = nil, 0, r.recent[:0]
	}
}
