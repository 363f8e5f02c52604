package main

import (
	"bytes"
	"fmt"
	"slices"
)

// A format is a way to write records. It finds their ends in the plainest way,
// and shares no code with gomap.
type format struct {
	name      string
	flags     []string
	delimiter string
	lines     int // delimiters in a record, but for those in quotes
	header    string
	awkward   []string // what a payload may hold that invites a wrong cut
}

var formats = []*format{
	{name: "lines", delimiter: "\n", lines: 1, awkward: []string{"\r", "\x00"}},
	{name: "null", flags: []string{"-0"}, delimiter: "\x00", lines: 1, awkward: []string{"\n", "\r\n"}},
	{name: "angles", flags: []string{"-d", "<|>"}, delimiter: "<|>", lines: 1, awkward: []string{"<|x", "x|>", "<<", "\n"}},
	{name: "bars", flags: []string{"-d", "||"}, delimiter: "||", lines: 1, awkward: []string{"|x", "\n"}},
	{name: "csv", flags: []string{"--format", "csv"}, delimiter: "\n", lines: 1, header: "key,id,text\n", awkward: []string{"\n", "\r\n", `"`, "\"\n"}},
	{name: "fastq", flags: []string{"--format", "fastq"}, delimiter: "\n", lines: 4, awkward: []string{"@", "+"}},
	{name: "triples", flags: []string{"--record-lines", "3"}, delimiter: "\n", lines: 3, awkward: []string{"\r"}},
}

func formatNamed(name string) *format {
	return formats[slices.IndexFunc(formats, func(f *format) bool { return f.name == name })]
}

// plain reports whether every delimiter ends a record.
func (f *format) plain() bool { return f.lines == 1 && f.name != "csv" }

// record returns a whole record, which starts with its key.
func (f *format) record(key, id int, payload []byte) []byte {
	switch f.name {
	case "csv":
		return fmt.Appendf(nil, "k%d,%d,\"%s\"\n", key, id, bytes.ReplaceAll(payload, []byte(`"`), []byte(`""`)))
	case "fastq":
		return fmt.Appendf(nil, "@k%d,%d\nA%s\n+\n@%[3]s\n", key, id, payload)
	case "triples":
		return fmt.Appendf(nil, "k%d,%d\n%s\n.\n", key, id, payload)
	}
	return fmt.Appendf(nil, "k%d,%d,%s.%s", key, id, payload, f.delimiter)
}

// end returns the length of the first record in data, or 0 if it is not whole.
func (f *format) end(data []byte) int {
	end, quotes := 0, 0
	for lines := 0; lines < f.lines || quotes%2 == 1; lines++ {
		i := bytes.Index(data[end:], []byte(f.delimiter))
		if i < 0 {
			return 0
		}
		if f.name == "csv" {
			quotes += bytes.Count(data[end:end+i], []byte(`"`))
		}
		end += i + len(f.delimiter)
	}
	return end
}

// scan is a bufio.SplitFunc whose tokens keep their delimiters.
func (f *format) scan(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if advance = f.end(data); advance == 0 && atEOF {
		advance = len(data)
	}
	if advance > 0 {
		token = data[:advance]
	}
	return advance, token, nil
}

func (f *format) unterminated(data []byte) []byte {
	return bytes.TrimSuffix(data, []byte(f.delimiter))
}
