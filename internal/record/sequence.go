package record

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/gomap/gomap/internal/option"
)

var (
	errFASTQPlus   = errors.New("the bases of a fastq record are not followed by a line that starts with +")
	errFASTQCutOff = errors.New("the last fastq record is cut off")
)

func errFASTQName() error {
	return fmt.Errorf("a fastq record does not start with @ (%v lines takes any text)", option.Format)
}

// nextFASTA finds a record that runs up to the next line that starts with '>'.
// Anything before the first such line makes a record of its own.
func (s *Scanner) nextFASTA(data []byte, atEOF bool) int {
	for s.searched = max(s.searched, 1); ; s.searched++ {
		i := bytes.IndexByte(data[s.searched:], '>')
		if i < 0 {
			s.searched = len(data)
			if !atEOF {
				return 0
			}
		} else if s.searched += i; data[s.searched-1] != '\n' {
			continue
		}
		s.lines = bytes.Count(data[:s.searched], s.format.delim)
		return s.searched
	}
}

// A fastqCursor is what is known of an unfinished read.
type fastqCursor struct {
	blank bool // the record is a run of blank lines
	plus  int  // the index of the + line, once that has been seen
	bases int  // that have no quality yet
}

// nextFASTQ finds a read: @name, bases, + and qualities. Only counting can find its
// end, since qualities may start with @ or + too. One line of bases has one line of
// qualities; wrapped bases have as many as it takes.
func (s *Scanner) nextFASTQ(data []byte, atEOF bool) (int, error) {
	for !s.blank {
		index := s.lines
		line, whole := s.readLine(data)
		if !whole && !atEOF {
			return 0, nil
		}
		switch line = s.format.trimCR(line); {
		case index == 0 && startsWith(trimBOM(line), '@'):
		case index == 0 && isBlank(line) && !s.format.opts.Guessed:
			s.blank = true
			continue
		case index == 0:
			return len(data), errFASTQName()
		case s.plus > 0:
			s.bases -= len(line)
			if whole && (s.plus == 2 || s.bases <= 0) {
				return s.line, nil
			}
			if len(line) > 0 && s.bases <= 0 {
				return len(data), nil
			}
		case index > 1 && startsWith(line, '+'):
			s.plus = index
		case index > 1 && whole && !isBases(line):
			return len(data), errFASTQPlus
		default:
			s.bases += len(line)
		}
		if !whole {
			return len(data), errFASTQCutOff
		}
	}
	return s.restIsBlank(data, atEOF)
}

// restIsBlank makes one last record of the blank lines at the end of a FASTQ.
func (s *Scanner) restIsBlank(data []byte, atEOF bool) (int, error) {
	for {
		before := s.cursor
		switch line, whole := s.readLine(data); {
		case !whole && !atEOF:
			return 0, nil
		case !isBlank(line):
			s.cursor = before
			return s.line, errFASTQName()
		case !whole:
			return len(data), nil
		}
	}
}

// nextPair finds a read, together with the next if that is its mate.
func (s *Scanner) nextPair(data []byte, atEOF bool) (size, lines int, err error) {
	if s.mate.Bytes == 0 {
		if size, lines, err = s.nextSingle(data, atEOF); size == 0 || err != nil {
			return size, lines, err
		}
		s.mate = Extent{size, 1, lines}
	}
	pair, rest := s.mate, data[s.mate.Bytes:]
	if len(rest) > 0 {
		size, lines, err = s.nextSingle(rest, atEOF)
	} else {
		size = 0
	}
	if size == 0 && !atEOF {
		return 0, 0, nil
	}
	if s.mate = (Extent{}); size > 0 && err == nil && areMates(data[:pair.Bytes], rest[:size]) {
		pair = pair.plus(Extent{size, 0, lines})
	}
	return pair.Bytes, pair.Lines, nil
}

// areMates reports whether two reads have one name, but for the /1 and /2 of
// Illumina's older names or the .1 and .2 after the number of an SRA spot.
func areMates(a, b []byte) bool {
	a, b = readName(a), readName(b)
	if len(a) < 2 || len(a) != len(b) || a[0] != '@' && a[0] != '>' {
		return false
	}
	stem, ends := a[:len(a)-2], string(a[len(a)-2:])+string(b[len(b)-2:])
	numbered := ends == "/1/2" || ends == ".1.2" && bytes.IndexByte(stem, '.') >= 0
	return bytes.Equal(a, b) || numbered && bytes.HasPrefix(b, stem)
}

// readName returns the first word of a read.
func readName(read []byte) []byte {
	read = trimBOM(read)
	if end := slices.IndexFunc(read, func(c byte) bool { return c <= ' ' }); end >= 0 {
		return read[:end]
	}
	return read
}

// isBases reports whether line could be part of a sequence, aligned or not.
func isBases(line []byte) bool {
	for _, c := range line {
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && c != '*' && c != '-' && c != '.' {
			return false
		}
	}
	return len(line) > 0
}

func isBlank(line []byte) bool { return len(bytes.Trim(line, " \t\r")) == 0 }

func startsWith(line []byte, c byte) bool { return len(line) > 0 && line[0] == c }

func trimBOM(line []byte) []byte {
	if len(line) >= len(bom) && string(line[:len(bom)]) == bom {
		return line[len(bom):]
	}
	return line
}
