package span

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/quota"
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
		c := NewCutter(pool, format, 1000, Position{Origin: &Origin{Unit: "line"}, Line: 1})
		var backlog Queue
		for src, atEOF := strings.NewReader(text), false; !atEOF; {
			size := rapid.Int64Range(1, 50).Draw(t, "read")
			atEOF = errors.Is(c.Read(io.LimitReader(src, size), 64), io.EOF)
			if s, err := c.Cut(atEOF); err != nil {
				t.Fatal(err)
			} else if s.Records > 0 {
				backlog.Push(s)
			}
		}
		c.Reset()

		var got []byte
		for backlog.Records > 0 {
			want := quota.Quota{Records: rapid.Int64Range(1, 20).Draw(t, "records"), Bytes: rapid.Int64Range(1, 80).Draw(t, "bytes"), Fit: quota.Fit(rapid.IntRange(0, 2).Draw(t, "fit"))}
			taken, err := backlog.Take(want, pool, format)
			if err != nil || taken.Records == 0 || taken.Records > want.Records || taken.Records > 1 && taken.Bytes > want.Bytes {
				t.Fatalf("took %d records of %d bytes for %v: %v", taken.Records, taken.Bytes, want, err)
			}
			first, where := int64(bytes.Count(got, []byte("\n")))+1, taken.Place()
			if where.First.Line != first || where.Last.Line != first+taken.Records-1 {
				t.Fatalf("%d records from line %d are called %v", taken.Records, first, where)
			}
			for _, s := range taken.Spans {
				got = append(got, s.Bytes()...)
			}
			taken.Clear()
		}
		if string(got) != text || pool.Used() != 0 {
			t.Fatalf("got %q, with %d bytes still in use", got, pool.Used())
		}
	})
}

func TestSplitKeepsALineWithoutAnEnd(t *testing.T) {
	format, err := record.New(record.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := NewCutter(buffer.NewPool(0), format, 1000, Position{Origin: &Origin{Name: "stdin", Unit: "line"}, Line: 44})
	defer c.Reset()
	if err := c.Read(strings.NewReader("last"), 64); err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	s, err := c.Cut(true)
	if err != nil {
		t.Fatal(err)
	}
	front, rest := s.Split(format.Prefix(s.Bytes(), 1, s.Len()))
	defer ReleaseAll([]Span{front, rest})
	if got, want := front.Place().String(), "stdin line 44"; got != want || rest.Lines != 0 {
		t.Errorf("the record is called %q, not %q, and leaves %d lines", got, want, rest.Lines)
	}
}
