package check

import (
	"bytes"
	"os"
	"slices"
	"sync"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/source"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A Sampler passes an input on, and keeps its start and a little from all over the rest.
// It reads none of a file before it is asked to.
type Sampler struct {
	source.Consumer
	Start int // bytes to keep from the start

	mu       sync.Mutex
	format   *record.Format
	header   []byte
	kept     int            // bytes in start
	records  int64          // likewise
	start    []buffer.Piece // whole spans
	excerpts []excerpt
	latest   excerpt  // of a stream, if that is none of the excerpts
	spans    int      // that have come after the start
	due      int      // how many will have at the next excerpt
	covered  *os.File // the excerpts reach to its end
}

// An excerpt ends within a record.
type excerpt struct {
	buffer.Piece
	blind bool // it also starts within one
}

// Opened implements source.Consumer.
func (s *Sampler) Opened(head source.Head) error {
	s.mu.Lock()
	s.format, s.header = head.Format, head.Header
	s.mu.Unlock()
	return s.Consumer.Opened(head)
}

// Offer implements source.Consumer.
func (s *Sampler) Offer(records span.Span, unread int64) error {
	s.mu.Lock()
	file, offset := records.File()
	if file != nil && s.covered == nil {
		s.cover(file, offset+rehearsalBytes)
	}
	if s.kept < max(s.Start, rehearsalBytes) {
		s.start, s.kept = append(s.start, detach(records.Piece, records.Len())), s.kept+records.Len()
		s.records += int64(records.Records)
	} else if file == nil || file != s.covered {
		s.note(excerpt{Piece: detach(records.Piece, min(records.Len(), excerptBytes))})
	}
	s.mu.Unlock()
	return s.Consumer.Offer(records, unread)
}

// cover takes excerpts of a file from an offset to its end, long before the run gets there.
func (s *Sampler) cover(file *os.File, from int64) {
	info, err := file.Stat()
	if _, isSimple := s.format.Simple(); err != nil || !isSimple {
		return
	}
	s.covered = file
	step := max((info.Size()-from)/excerptShare, sparseness*excerptBytes)
	for end := from + (info.Size()-from)%step + step; end <= info.Size(); end += step {
		s.excerpts = append(s.excerpts, excerpt{buffer.Range(file, end-excerptBytes, excerptBytes), true})
	}
}

// note takes the excerpt of a later span. Ever fewer are kept, as a stream may have no end.
func (s *Sampler) note(e excerpt) {
	if s.spans++; s.spans < s.due {
		s.latest = e
		return
	}
	s.excerpts, s.latest, s.due = append(s.excerpts, e), excerpt{}, s.spans+1+s.spans/excerptShare
}

// detach returns the first bytes of p, in a piece that need not be released.
func detach(p buffer.Piece, size int) buffer.Piece {
	if file, offset := p.File(); file != nil {
		return buffer.Range(file, offset, size)
	}
	return buffer.Static(bytes.Clone(p.Bytes()[:size]))
}

// Sample returns what has passed so far.
func (s *Sampler) Sample() Sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	sample := Sample{Header: s.header, Delimiter: s.format.Delimiter()}
	size := 0
	for _, p := range s.start {
		for r := range s.format.All(contents(p)) {
			if size < s.Start || len(sample.Records) < fewest || size/excerptBytes%sparseness == 0 {
				sample.Records = append(sample.Records, sample.ended(r))
			}
			size += len(r)
		}
	}
	for _, e := range append(slices.Clip(s.excerpts), s.latest) {
		text := contents(e.Piece)
		if e.blind {
			_, text, _ = bytes.Cut(text, sample.Delimiter)
		}
		whole, _ := s.format.NewScanner().Scan(text, false) // the run reports a bad record
		sample.Records = slices.AppendSeq(sample.Records, s.format.All(text[:whole.Bytes]))
	}
	return sample
}

// Small returns the input so far, header included, and how many records it has. That is
// none if it is too large to rehearse.
func (s *Sampler) Small() (input []byte, records int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept >= rehearsalBytes {
		return nil, 0
	}
	input = bytes.Clone(s.header)
	for _, p := range s.start {
		input = append(input, contents(p)...)
	}
	return input, s.records
}

// contents returns the bytes of p, or none if its file has shrunk, which the run reports.
func contents(p buffer.Piece) []byte {
	if p.Bytes() != nil || p.Len() == 0 {
		return p.Bytes()
	}
	data := make([]byte, p.Len())
	if p.ReadAt(data, 0) != nil {
		return nil
	}
	return data
}
