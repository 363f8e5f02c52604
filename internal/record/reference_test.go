package record

import (
	"encoding/binary"
	"regexp"
	"strings"
)

// A reference parses a whole file in the plainest way. It returns the good
// records, and whether they are all there is.
type reference func(input string) (records []string, ok bool)

// splitLines returns the lines of input with their delimiters.
func splitLines(input, delim string) []string {
	lines := strings.SplitAfter(input, delim)
	if lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}

// text returns a line without its ending.
func text(line, delim string) string {
	line = strings.TrimSuffix(line, delim)
	if delim == "\n" {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

func countedReference(delim string, n int) reference {
	return func(input string) (records []string, ok bool) {
		lines := splitLines(input, delim)
		for ; len(lines) >= n; lines = lines[n:] {
			records = append(records, strings.Join(lines[:n], ""))
		}
		return records, len(lines) == 0
	}
}

func startedReference(delim, pattern string) reference {
	start := regexp.MustCompile(pattern)
	return func(input string) (records []string, ok bool) {
		for i, line := range splitLines(input, delim) {
			if i == 0 || start.MatchString(text(line, delim)) {
				records = append(records, "")
			}
			records[len(records)-1] += line
		}
		return records, true
	}
}

func endedReference(delim, sentinel string) reference {
	return func(input string) (records []string, ok bool) {
		open := ""
		for _, line := range splitLines(input, delim) {
			if open += line; text(line, delim) == sentinel {
				records, open = append(records, open), ""
			}
		}
		return records, open == ""
	}
}

func prefixedReference(input string) (records []string, ok bool) {
	for input != "" {
		r := strings.NewReader(input)
		size, err := binary.ReadUvarint(r)
		if err != nil || size > uint64(r.Len()) {
			return records, false
		}
		end := len(input) - r.Len() + int(size)
		records, input = append(records, input[:end]), input[end:]
	}
	return records, true
}

func fastqReference(input string) (records []string, ok bool) {
	for lines := splitLines(input, "\n"); len(lines) > 0; {
		if rest := strings.Join(lines, ""); strings.Trim(rest, " \t\r\n") == "" {
			return append(records, rest), true
		}
		n := readLines(lines)
		if n == 0 {
			return records, false
		}
		records, lines = append(records, strings.Join(lines[:n], "")), lines[n:]
	}
	return records, true
}

var basesPattern = regexp.MustCompile(`^[A-Za-z*.-]+$`)

// readLines returns how many of lines the first read takes, or 0 if it is broken.
func readLines(lines []string) int {
	if len(lines) < 4 || !strings.HasPrefix(strings.TrimPrefix(lines[0], bom), "@") {
		return 0
	}
	plus, bases := 2, text(lines[1], "\n")
	for ; plus < len(lines) && basesPattern.MatchString(text(lines[plus], "\n")); plus++ {
		bases += text(lines[plus], "\n")
	}
	qualities := ""
	for i := plus + 1; i < len(lines) && lines[plus][0] == '+'; i++ {
		qualities += text(lines[i], "\n")
		if len(qualities) >= max(len(bases), 1) || plus == 2 && strings.HasSuffix(lines[i], "\n") {
			return i + 1
		}
	}
	return 0
}

// guessed takes a line for a record wherever strict finds no record.
func guessed(strict reference) reference {
	return func(input string) (records []string, ok bool) {
		for input != "" {
			first := splitLines(input, "\n")[0]
			if good, _ := strict(input); len(good) > 0 && strings.TrimSpace(good[0]) != "" {
				first = good[0]
			}
			records, input = append(records, first), input[len(first):]
		}
		return records, true
	}
}

// paired joins the reads of single that share a name, or are called @m/1 and @m/2.
func paired(single reference) reference {
	name := regexp.MustCompile(`@[^\x00- ]+`)
	return func(input string) (records []string, ok bool) {
		reads, ok := single(input)
		for alone := ""; len(reads) > 0; reads = reads[1:] {
			first, _, _ := strings.Cut(reads[0], "\n")
			if next := name.FindString(first); alone != "" && (next == alone || alone+next == "@m/1@m/2") {
				records[len(records)-1], alone = records[len(records)-1]+reads[0], ""
			} else {
				records, alone = append(records, reads[0]), next
			}
		}
		return records, ok
	}
}

// csvReference is the state machine of a lenient reader, a byte at a time.
func csvReference(separators string) reference {
	const fieldStart, unquoted, quoted, afterQuote = 0, 1, 2, 3
	return func(input string) (records []string, ok bool) {
		state, start, backslashes, escaping := fieldStart, 0, 0, false
		for i := 0; i < len(input); i++ {
			switch c := input[i]; {
			case i == start && strings.HasPrefix(input[i:], bom):
				i += len(bom) - 1
			case state == quoted && c == '\\':
				backslashes++
				continue
			case state == quoted && c == '"':
				next := strings.TrimLeft(input[i+1:], " ") + "\n"
				valid := strings.HasPrefix(input[i+1:], `"`) || strings.IndexByte(separators+"\r\n", next[0]) >= 0
				if backslashes%2 == 1 && (escaping || !valid) {
					escaping = true
				} else {
					state = afterQuote
				}
			case state == quoted:
			case c == '"' && state != unquoted:
				state, escaping = quoted, escaping && state == afterQuote
			case c == '\n':
				records = append(records, input[start:i+1])
				state, start = fieldStart, i+1
			case c == '\r' || strings.IndexByte(separators, c) >= 0:
				state = fieldStart
			default:
				state = unquoted
			}
			backslashes = 0
		}
		if start < len(input) && state != quoted {
			records = append(records, input[start:])
		}
		return records, state != quoted
	}
}
