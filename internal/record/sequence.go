package record

import (
	"bytes"
	"errors"
	"fmt"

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
