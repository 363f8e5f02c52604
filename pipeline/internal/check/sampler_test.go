package check

import (
	"strings"
	"testing"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
)

// A guessed format takes the lines of a record that is cut off for records of their own.
func TestExcerptsGiveOnlyWholeRecords(t *testing.T) {
	const read = "@r\nACGT\n+\nIIII\n"
	format, err := record.New(record.Options{Name: "fastq", Guessed: true})
	if err != nil {
		t.Fatal(err)
	}
	s := Sampler{format: format, excerpts: []excerpt{{Piece: buffer.Static([]byte(strings.Repeat(read, 2) + "@r\nACGT\n+"))}}}
	if got := s.Sample().Records; len(got) != 2 || string(got[1]) != read {
		t.Errorf("got %q, want two reads", got)
	}
}
