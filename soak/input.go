package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// A source is how the input reaches gomap.
type source string

const (
	fromPipe  source = "a pipe"
	fromStdin source = "a file on stdin"
	fromFiles source = "files"
)

// An input is the records of a run, and how they are stored.
type input struct {
	source  source
	records [][]byte
	size    int
	blanks  bool // some records are empty
	files   []inputFile
	burst   int // if not 0, the producer pauses after about so many bytes
}

type inputFile struct {
	name         string
	first, end   int // its records
	unterminated bool
}

// drawRecords makes from none to some megabytes of them.
func (s *scenario) drawRecords(d dice) {
	var count, width int
	switch n := d.IntN(100); {
	case n < 3:
	case n < 18:
		count, width = d.scale(1, 10), d.scale(1, 100)
	case n < 58:
		count, width = d.scale(10, 3000), d.scale(1, 200)
	case n < 78:
		width = d.scale(8, 2000)
		count = d.scale(100<<10, 1<<20) / (width/2 + 12)
	case n < 92:
		width = d.scale(100, 20_000)
		count = d.scale(1<<20, 10<<20) / (width/2 + 12)
	default:
		count, width = d.scale(1, 8), d.scale(100<<10, 3<<20)
	}
	switch s.way {
	case each:
		count, width = min(count, d.between(10, 50)), min(width, 60<<10)
	case many:
		count, width = min(count, 20_000), min(width, 60<<10)
	}
	s.blanks = s.format.plain() && !s.takesArguments() && d.percent(20)

	text, keys := s.drawText(d, width), d.scale(1, 200)
	for id := range count {
		rec := []byte(s.format.delimiter)
		if !s.blanks || d.percent(90) {
			rec = s.format.record(d.IntN(keys), id, text[d.IntN(len(text)-width):][:d.IntN(width+1)])
		}
		s.records, s.size = append(s.records, rec), s.size+len(rec)
	}
}

// drawText returns more than width bytes, any part of which is a payload.
func (s *scenario) drawText(d dice, width int) []byte {
	words := []string{"lorem", "ipsum", "dolor", "a", "z", "0", " ", ",", "\t", "'", "$(x)", "{}", `\`, "é", "\xff"}
	for _, word := range s.format.awkward {
		if !s.takesArguments() || !strings.ContainsAny(word, "\r\x00") {
			words = append(words, word)
		}
	}
	var text []byte
	for len(text) < 8<<10 {
		text = append(text, pick(d, words...)...)
	}
	return bytes.Repeat(text, width/len(text)+2)
}

// drawFiles shares the records out among files, of which some may be empty.
func (s *scenario) drawFiles(d dice) {
	s.source = pick(d, fromPipe, fromStdin, fromFiles)
	if s.source == fromPipe && d.percent(50) {
		s.burst = s.size/d.between(1, 8) + 1
	}
	ends := []int{len(s.records)}
	for s.source == fromFiles && d.percent(45) {
		ends = append(ends, d.between(0, len(s.records)))
	}
	slices.Sort(ends)
	first := 0
	for i, end := range ends {
		file := inputFile{name: fmt.Sprint("in", i), first: first, end: end}
		if s.source == fromFiles {
			file.name += pick(d, "", "", "", ".gz", ".zst")
		}
		// Without its delimiter, an empty record would be none.
		file.unterminated = end > first && len(s.records[end-1]) > len(s.format.delimiter) && d.percent(25)
		s.files, first = append(s.files, file), end
	}
}

// contents returns what file holds, before compression.
func (s *scenario) contents(file inputFile) []byte {
	data := slices.Concat([]byte(s.format.header), bytes.Join(s.records[file.first:file.end], nil))
	if file.unterminated {
		return s.format.unterminated(data)
	}
	return data
}

// chosen returns the indices of the records that --part selects.
func (s *scenario) chosen() (indices []int) {
	for i := max(s.part-1, 0); i < len(s.records); i += max(s.parts, 1) {
		indices = append(indices, i)
	}
	return indices
}

// mark puts a marker in up to n of the chosen records, but never in all of them.
func (s *scenario) mark(d dice, marker string, n int) {
	chosen := s.chosen()
	for range min(n, len(chosen)-1) {
		i := pick(d, chosen[0], chosen[len(chosen)-1], pick(d, chosen...), pick(d, chosen...), pick(d, chosen...))
		s.records[i] = s.format.record(0, i, []byte(marker))
	}
}
