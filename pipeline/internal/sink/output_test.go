package sink

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomap/gomap/internal/buffer"
	"github.com/gomap/gomap/internal/checkpoint"
	"github.com/gomap/gomap/internal/record"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// deliverAll returns the output of some results, each delivered in parts of a given size.
func deliverAll(t *testing.T, layout Layout, earlier string, size int, results ...result) string {
	t.Helper()
	var written bytes.Buffer
	pool := buffer.NewPool(1 << 30)
	defer func() {
		if pool.Close(); pool.Used() != 0 {
			t.Errorf("%d bytes are still held", pool.Used())
		}
	}()
	out, err := Open(Options{Pool: pool}, &written)
	if err != nil {
		t.Fatal(err)
	}
	out.Describe(layout)
	err = out.Continue(checkpoint.State{}, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(earlier)), nil })
	for _, r := range results {
		d := Delivery{Opens: true, HeaderLines: r.headerLines}
		for part := range slices.Chunk([]byte(r.text), size) {
			d.Output = []span.Span{{Piece: pool.Clone(part)}}
			err = errors.Join(err, out.Deliver(d))
			span.ReleaseAll(d.Output)
			d = Delivery{}
		}
		d.Last, d.Failure, d.Fatal, d.CutShort = true, r.failure, r.fatal, r.cutShort
		err = errors.Join(err, out.Deliver(d))
	}
	if err := errors.Join(err, out.Close(nil)); err != nil {
		t.Error(err)
	}
	return written.String()
}

type result struct {
	text        string
	headerLines int
	failure     *failure.Error
	fatal       bool
	cutShort    bool
}

func layoutOf(t *testing.T, delimiter string) Layout {
	t.Helper()
	format, err := record.New(record.Options{Delimiter: delimiter})
	if err != nil {
		t.Fatal(err)
	}
	return Layout{Format: format}
}

func TestAHeaderIsKeptOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		results            []string
		lines              int
		declared, late     bool
		delimiter, earlier string
		want               string
	}{
		"repeated":              {results: []string{"h\ni\n1\n", "h\ni\n2\n", "h\ni\n"}, lines: 2, want: "h\ni\n1\n2\n"},
		"not in the first":      {results: []string{"", "h\n1\n", "", "h\n2\n"}, lines: 1, want: "h\n1\n2\n"},
		"a row like the header": {results: []string{"h\nh\n", "h\nh\n"}, lines: 1, want: "h\nh\nh\n"},
		"dated":                 {results: []string{"#Sun Jan 31 23:59\na\n", "#Mon Feb  1 00:00\nb\n"}, lines: 1, want: "#Sun Jan 31 23:59\na\nb\n"},
		"another line":          {results: []string{"h\ni\n1\n", "x\ni\n2\n"}, lines: 2, want: "h\ni\n1\nx\ni\n2\n"},
		"declared":              {results: []string{"h\n1\n", "x\n2\n"}, lines: 1, declared: true, want: "h\n1\n2\n"},
		"unended":               {results: []string{"h\n1\n", "half"}, lines: 1, want: "h\n1\nhalf"},
		"long delimiter":        {results: []string{"h-i--1--", "h-i--2--"}, lines: 1, delimiter: "--", want: "h-i--1--2--"},
		"known late":            {results: []string{"h\n1\n", "h\n2\n"}, lines: 1, late: true, want: "h\n1\n2\n"},
		"resumed":               {results: []string{"h\n2\n", "h\n3\n"}, lines: 1, earlier: "h\n1\n", want: "2\n3\n"},
	} {
		layout := layoutOf(t, tc.delimiter)
		layout.Declared = tc.declared
		var results []result
		for _, text := range tc.results {
			results = append(results, result{text: text, headerLines: tc.lines})
		}
		if tc.late {
			results[0].headerLines = 0
		}
		for _, size := range []int{1, 3, 100} {
			if got := deliverAll(t, layout, tc.earlier, size, results...); got != tc.want {
				t.Errorf("%s, in parts of %d: got %q, want %q", name, size, got, tc.want)
			}
		}
	}
}

func TestAHeaderOfAnyWidth(t *testing.T) {
	header := strings.Repeat("x", longestLine+10) + "\n"
	got := deliverAll(t, layoutOf(t, ""), "", span.Size, result{text: header + "1\n", headerLines: 1}, result{text: header + "2\n", headerLines: 1})
	if got != header+"1\n2\n" {
		t.Errorf("got %d bytes, want %d", len(got), len(header)+4)
	}
}

func TestOnlyAFailuresHalfLineIsEnded(t *testing.T) {
	failed := &failure.Error{}
	for want, results := range map[string][]result{
		"a\nb\n": {{text: "a", failure: failed}, {text: "b\n"}},
		"ab":     {{text: "a"}, {failure: failed}, {text: "b"}},
		"a\nb":   {{text: "a\n", failure: failed}, {text: "b"}},
		"a":      {{text: "a", failure: failed, fatal: true}},
		"c\nd":   {{text: "c", cutShort: true}, {text: "d"}},
		"x\ny":   {{text: "x", failure: failed, fatal: true}, {text: "y"}},
	} {
		if got := deliverAll(t, layoutOf(t, ""), "", 1, results...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailuresWholeRecordIsNotEndedAgain(t *testing.T) {
	layout := layoutOf(t, "\x00")
	layout.PrintsLines = true
	const want = "a\x00b\x00"
	if got := deliverAll(t, layout, "", 1, result{text: "a\x00", failure: &failure.Error{}}, result{text: "b\x00"}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheCallersDescriptorIsNotUsed(t *testing.T) {
	dir := t.TempDir()
	theirs, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		t.Fatal(err)
	}
	out, err := Open(Options{}, theirs)
	if err := errors.Join(err, theirs.Close()); err != nil {
		t.Fatal(err)
	}
	other, err := os.Create(filepath.Join(dir, "other")) // it gets the same number
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	_, err = io.WriteString(out, "early")
	if err := errors.Join(err, out.Flush()); err != nil {
		t.Fatal(err)
	}
	out.Detach()
	_, _ = io.WriteString(out, " and late")
	if err := out.Close(nil); !errors.Is(err, failure.ErrOver) {
		t.Errorf("Close gave %v", err)
	}
	for name, want := range map[string]string{theirs.Name(): "early", other.Name(): ""} {
		if got, err := os.ReadFile(name); string(got) != want || err != nil {
			t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
		}
	}
}
