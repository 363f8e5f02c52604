package record

import (
	"bytes"
	"iter"
)

// An Extent measures a run of whole records.
type Extent struct {
	Bytes   int
	Records int
	Lines   int // delimiters inside; for prefixed records, the same as Records
}

func (e Extent) plus(more Extent) Extent {
	return Extent{e.Bytes + more.Bytes, e.Records + more.Records, e.Lines + more.Lines}
}

// A Scanner finds the whole records in one stream as it arrives.
type Scanner struct {
	format *Format
	cursor
	mate Extent // a whole read, which waits to see if the next is its mate
}

// A cursor is what is known of an unfinished record. Its offsets count from the
// record's first byte, so they survive a move of the buffer.
type cursor struct {
	line     int     // where the unfinished line starts
	searched int     // no delimiter starts between line and here
	lines    int     // how many lines come before line
	quoting  quoting // csv: at the start of line
	fastqCursor
}

// NewScanner returns a Scanner at the start of a stream.
func (f *Format) NewScanner() *Scanner { return &Scanner{format: f} }

// Scan measures the whole records at the front of pending. The caller drops
// exactly those bytes, appends more input and calls again; the slice may move.
// Total work is linear, however small the reads and however long the records.
//
// At EOF a last record may lack its final delimiter, and the Scanner is left
// ready for another stream. A record that is cut off or malformed is an error,
// which comes with the Extent of the good records before it.
func (s *Scanner) Scan(pending []byte, atEOF bool) (Extent, error) {
	var found Extent
	for found.Bytes < len(pending) {
		size, lines, err := s.next(pending[found.Bytes:], atEOF)
		if err != nil || size == 0 {
			return found, err
		}
		found = found.plus(Extent{size, 1, lines})
		// Skimming has no memory, so it waits until the unfinished record is done.
		if found.Records == 1 {
			found = found.plus(s.format.skim(pending[size:]))
		}
	}
	return found, nil
}

// next measures the first record of data, which is not empty. A size of 0 means
// that more input is needed, and is never returned at EOF. With an error, size
// is the best guess at the bad record's, and is not 0.
func (s *Scanner) next(data []byte, atEOF bool) (size, lines int, err error) {
	if s.format.opts.Mates != Unpaired {
		return s.nextPair(data, atEOF)
	}
	return s.nextSingle(data, atEOF)
}

// nextSingle is next, without regard to mates.
func (s *Scanner) nextSingle(data []byte, atEOF bool) (size, lines int, err error) {
	switch s.format.kind {
	case counted:
		size, err = s.nextCounted(data, atEOF)
	case started:
		size = s.nextStarted(data, atEOF)
	case ended:
		size, err = s.nextEnded(data, atEOF)
	case prefixed:
		size, err = s.nextPrefixed(data, atEOF)
	case csv:
		size, err = s.nextCSV(data, atEOF)
	case fasta:
		size = s.nextFASTA(data, atEOF)
	case fastq:
		size, err = s.nextFASTQ(data, atEOF)
	}
	if err != nil && s.format.opts.Guessed {
		s.cursor = cursor{}
		size, err = s.nextCounted(data, atEOF)
	}
	if size == 0 {
		return 0, 0, nil
	}
	lines, s.cursor = s.lines, cursor{}
	return size, lines, err
}

// skim measures some of the whole records at the front of data, perhaps none.
// It is the shortcut for formats that have a faster way than one call of next
// for each record.
func (f *Format) skim(data []byte) Extent {
	switch {
	case f.kind == csv && f.opts.Guessed:
		return f.skimCSV(data[:min(len(data), longestGuessedRow)])
	case f.kind == csv:
		return f.skimCSV(data)
	case f.kind == counted && len(f.delim) == 1:
		return f.skimCounted(data)
	case f.kind == prefixed:
		return skimPrefixed(data)
	}
	return Extent{}
}

// Prefix measures the longest run of records at the front of whole that is
// within both limits, but always at least one record if there is any. Pass
// [math.MaxInt] for no limit. whole must hold only whole records, of which the
// last may lack its delimiter. The cost is that of the prefix and one more record.
func (f *Format) Prefix(whole []byte, maxRecords, maxBytes int) Extent {
	var found Extent
	// Skim a window at a time, and narrow it on nearing the last record.
	const minWindow, maxWindow = 256, 32 << 10
	within := whole[:min(len(whole), max(maxBytes, 0))]
	for window := min(maxRecords, maxWindow/64) * 64; window >= minWindow; {
		rest := within[found.Bytes:]
		more := f.skim(rest[:min(window, len(rest))])
		if more.Records == 0 {
			break
		}
		if found.Records+more.Records > maxRecords {
			window /= 4
			continue
		}
		found = found.plus(more)
	}
	s := Scanner{format: f}
	for found.Bytes < len(whole) && found.Records < max(maxRecords, 1) {
		size, lines, _ := s.next(whole[found.Bytes:], true)
		if found.Records > 0 && found.Bytes+size > maxBytes {
			break
		}
		found = found.plus(Extent{size, 1, lines})
	}
	return found
}

// All yields each record of whole, framing included, as a slice of it. whole
// must hold only whole records, of which the last may lack its delimiter.
func (f *Format) All(whole []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		s := Scanner{format: f}
		delim, simple := f.Simple()
		for rest := whole; len(rest) > 0; {
			size := 0
			if simple {
				size = bytes.IndexByte(rest, delim) + 1
			}
			if size == 0 {
				size, _, _ = s.next(rest, true)
			}
			if !yield(rest[:size:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}
