package pipeline

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
)

// Wherever reads end and however batches are sized, the batches are the input,
// know their lines, and give back all of their memory.
func TestBatchesAreTheInput(t *testing.T) {
	format, err := record.New(record.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab\n")), 0, 300, -1).Draw(t, "text")
		pool := buffer.NewPool(0)
		c := newCutter(pool, format, 1000, position{origin: &origin{unit: "line"}, line: 1})
		var backlog queue
		for src, atEOF := strings.NewReader(text), false; !atEOF; {
			size := rapid.Int64Range(1, 50).Draw(t, "read")
			atEOF = errors.Is(c.read(io.LimitReader(src, size), 64), io.EOF)
			if s, err := c.cut(atEOF); err != nil {
				t.Fatal(err)
			} else if s.records > 0 {
				backlog.push(s)
			}
		}
		c.reset()

		var got []byte
		for backlog.records > 0 {
			want := quota{rapid.Int64Range(1, 20).Draw(t, "records"), rapid.Int64Range(1, 80).Draw(t, "bytes"), fit(rapid.IntRange(0, 2).Draw(t, "fit"))}
			taken, err := backlog.take(want, pool, format)
			if err != nil || taken.records == 0 || taken.records > want.records || taken.records > 1 && taken.bytes > want.bytes {
				t.Fatalf("took %d records of %d bytes for %v: %v", taken.records, taken.bytes, want, err)
			}
			first, where := int64(bytes.Count(got, []byte("\n")))+1, taken.place()
			if where.first.line != first || where.last.line != first+taken.records-1 {
				t.Fatalf("%d records from line %d are called %v", taken.records, first, where)
			}
			for _, s := range taken.spans {
				got = append(got, s.Bytes()...)
			}
			taken.clear()
		}
		if string(got) != text || pool.Used() != 0 {
			t.Fatalf("got %q, with %d bytes still in use", got, pool.Used())
		}
	})
}
