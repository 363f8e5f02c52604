package count

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// pass writes text in pieces of the given size, and closes w.
func pass(w io.WriteCloser, text []byte, size int) (err error) {
	for piece := range slices.Chunk(text, size) {
		if _, err = w.Write(piece); err != nil {
			return err
		}
	}
	return w.Close()
}

func TestSum(t *testing.T) {
	for counts, want := range map[string]string{
		"":                     "",
		"0\n":                  "0\n",
		"7\n95\n":              "102\n",
		"       7\n      95\n": "     102\n",
		"99999999\n       1\n": "100000000\n",
	} {
		var got bytes.Buffer
		if err := pass(Sum(&got), []byte(counts), 3); err != nil || got.String() != want {
			t.Errorf("the sum of %q is %q, %v; want %q", counts, &got, err, want)
		}
	}
}

// However little room there is, the shortcut does not show in the result.
func TestShortcut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sortAndCount := func(in []byte) []byte {
			cmd := exec.Command("sh", "-c", "sort | uniq -c")
			cmd.Stdin = bytes.NewReader(in)
			out, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			return out
		}
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"", " ", "a", "A", " 7 a", "12", "b\r", "é", "longer than the others"}))
		input := []byte(strings.Join(lines.Draw(t, "lines"), "\n"))
		room, size := rapid.Int64Range(0, 600).Draw(t, "room"), rapid.IntRange(1, 40).Draw(t, "size")

		var weighed, distinct, got bytes.Buffer
		s, weighs := NewShortcut(room), rapid.Bool().Draw(t, "weighs")
		err := pass(Weigh(&weighed, room/2), input, size)
		if weighs {
			err = errors.Join(err, pass(s.Before(&distinct, true), weighed.Bytes(), size))
		} else {
			err = errors.Join(err, pass(s.Before(&distinct, false), input, size))
		}
		err = errors.Join(err, pass(s.After(&got), sortAndCount(distinct.Bytes()), size))
		if want := sortAndCount(input); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Fatalf("got %q, %v; want %q", &got, err, want)
		}
	})
}

func TestSortGetsEachLineOnce(t *testing.T) {
	var distinct bytes.Buffer
	if err := pass(NewShortcut(1<<10).Before(&distinct, false), bytes.Repeat([]byte("a\nb\n"), 1000), 7); err != nil || distinct.String() != "a\nb\n" {
		t.Errorf("sort got %.40q, %v", &distinct, err)
	}
}
