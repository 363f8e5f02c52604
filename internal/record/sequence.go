package record

import (
	"bytes"
	"errors"
)

var (
	errFASTQName   = errors.New("a fastq record does not start with @ (--format lines takes any text)")
	errFASTQPlus   = errors.New("the third line of a fastq record does not start with + (a record must be four lines)")
	errFASTQCutOff = errors.New("the last fastq record is cut off")
)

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

// nextFASTQ finds a record of four lines: @name, bases, + and qualities. Only
// counting can find it, since the qualities may start with @ or + too. Blank
// lines at the end of the input make one last record.
func (s *Scanner) nextFASTQ(data []byte, atEOF bool) (int, error) {
	for s.lines < 4 || s.blank {
		before := s.cursor
		line, whole := s.readLine(data)
		if !whole && !atEOF {
			return 0, nil
		}
		switch {
		case before.lines == 0 && startsWith(trimBOM(line), '@'):
		case before.lines == 0 || s.blank:
			if s.blank = len(bytes.Trim(line, " \t\r")) == 0; !s.blank {
				if s.cursor = before; s.line == 0 {
					return len(data), errFASTQName
				}
				return s.line, errFASTQName
			}
		case before.lines == 2 && whole && !startsWith(line, '+'):
			return len(data), errFASTQPlus
		}
		if !whole {
			if !s.blank && (s.lines < 3 || !s.format.hasAllQualities(data, line)) {
				return len(data), errFASTQCutOff
			}
			return len(data), nil
		}
	}
	return s.line, nil
}

// hasAllQualities reports whether the last line of rec, which lacks a newline
// to show that it is complete, has a quality for each base.
func (f *Format) hasAllQualities(rec, qualities []byte) bool {
	bases := bytes.SplitN(rec, f.delim, 3)[1]
	return len(qualities) > 0 && len(f.trimCR(qualities)) >= len(f.trimCR(bases))
}

func startsWith(line []byte, c byte) bool { return len(line) > 0 && line[0] == c }

func trimBOM(line []byte) []byte {
	if len(line) >= len(bom) && string(line[:len(bom)]) == bom {
		return line[len(bom):]
	}
	return line
}
