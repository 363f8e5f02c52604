package record

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/gomap/gomap/internal/option"
)

// readLine moves past the record's next line and returns it without its
// delimiter. If that has not arrived, it returns the part that has, and false.
func (s *Scanner) readLine(data []byte) (line []byte, whole bool) {
	delim := s.format.delim
	var i int
	if len(delim) == 1 {
		i = bytes.IndexByte(data[s.searched:], delim[0])
	} else {
		i = bytes.Index(data[s.searched:], delim)
	}
	if i < 0 {
		s.searched = max(s.line, len(data)-len(delim)+1)
		return data[s.line:], false
	}
	end := s.searched + i
	line = data[s.line:end]
	s.line, s.searched = end+len(delim), end+len(delim)
	s.lines++
	return line, true
}

// nextCounted finds a record of a fixed number of lines.
func (s *Scanner) nextCounted(data []byte, atEOF bool) (int, error) {
	want := s.format.lines
	for s.lines < want {
		line, whole := s.readLine(data)
		if whole {
			continue
		}
		if !atEOF {
			return 0, nil
		}
		if got := s.lines + min(len(line), 1); got < want && !s.format.opts.Guessed {
			return len(data), fmt.Errorf("the last record is cut off: it has %d of the %d lines that %v asks for", got, want, option.RecordLines)
		}
		return len(data), nil
	}
	return s.line, nil
}

// skimCounted measures the whole records at the front of data by counting a
// one-byte delimiter, without visiting each.
func (f *Format) skimCounted(data []byte) Extent {
	lines := bytes.Count(data, f.delim)
	records, spare := lines/f.lines, lines%f.lines
	if records == 0 {
		return Extent{}
	}
	for range spare + 1 {
		data = data[:lastIndexByte(data, f.delim[0])]
	}
	return Extent{len(data) + 1, records, lines - spare}
}

// nextStarted finds a record that runs up to the next line that matches the
// start pattern. Lines before the first match make a record of their own.
func (s *Scanner) nextStarted(data []byte, atEOF bool) int {
	for {
		before := s.cursor
		line, whole := s.readLine(data)
		if !whole && !atEOF {
			return 0
		}
		if before.lines > 0 && s.format.start.Match(s.format.trimCR(line)) {
			s.cursor = before
			return s.line
		}
		if !whole {
			return len(data)
		}
	}
}

// nextEnded finds a record that runs through the next sentinel line.
func (s *Scanner) nextEnded(data []byte, atEOF bool) (int, error) {
	for {
		line, whole := s.readLine(data)
		switch {
		case whole:
			if s.format.isSentinel(line) {
				return s.line, nil
			}
		case !atEOF:
			return 0, nil
		case len(line) > 0 && s.format.isSentinel(line):
			return len(data), nil
		default:
			return len(data), fmt.Errorf("the last record is cut off: it does not end with the %v line %q", option.Sentinel, s.format.sentinel)
		}
	}
}

func (f *Format) isSentinel(line []byte) bool {
	return string(line) == f.sentinel || string(f.trimCR(line)) == f.sentinel
}

// trimCR drops what is left of a CRLF from a line that was cut at its newline.
func (f *Format) trimCR(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\r' && string(f.delim) == "\n" {
		return line[:n-1]
	}
	return line
}

// lastLine returns the bounds of rec's last line, without its delimiter.
func (f *Format) lastLine(rec []byte) (start, end int) {
	if len(f.delim) == 1 {
		rec = bytes.TrimSuffix(rec, f.delim)
		return lastIndexByte(rec, f.delim[0]) + 1, len(rec)
	}
	// A longer delimiter may overlap itself, so it is only found from the left.
	s := Scanner{format: f}
	for {
		start = s.line
		if line, whole := s.readLine(rec); !whole || s.line == len(rec) {
			return start, start + len(line)
		}
	}
}

// lastIndexByte is [bytes.LastIndexByte], eight bytes at a time and not one.
func lastIndexByte(data []byte, c byte) int {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	pattern := ones * uint64(c)
	for ; len(data) >= 8; data = data[:len(data)-8] {
		word := binary.LittleEndian.Uint64(data[len(data)-8:]) ^ pattern
		// The top bit of a byte is set in matches if that byte of word is zero.
		if matches := ^(word&low7 + low7 | word | low7); matches != 0 {
			return len(data) - 1 - bits.LeadingZeros64(matches)/8
		}
	}
	return bytes.LastIndexByte(data, c)
}
