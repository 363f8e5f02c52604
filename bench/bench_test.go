package main

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
	"time"
)

func TestWorkloadsAreWellFormed(t *testing.T) {
	seen := make(map[string]bool)
	for _, w := range workloads() {
		if seen[w.name] {
			t.Errorf("two workloads are named %s", w.name)
		}
		seen[w.name] = true

		var names []string
		for _, c := range w.contenders {
			if slices.Contains(names, c.name) {
				t.Errorf("%s: two contenders are named %q", w.name, c.name)
			}
			names = append(names, c.name)
			if _, err := splitLine(w.lineOf(c), "input"); err != nil {
				t.Errorf("%s: %s: %v", w.name, c.name, err)
			}
		}
		for _, target := range w.targets {
			for _, name := range target.needs {
				if !slices.Contains(names, name) {
					t.Errorf("%s: a target needs %q, which is not among %q", w.name, name, names)
				}
			}
		}
	}
}

func TestVerdicts(t *testing.T) {
	took := func(name string, seconds time.Duration) *result {
		return &result{contender: contender{name: name}, times: []time.Duration{seconds * time.Second}}
	}
	results := []*result{took("gomap", 2), took("limit", 1), took("peer", 6), took("stopped", 10), took("absent", 1)}
	results[3].cutOff = true
	results[4].problem = errors.New("absent")

	for _, test := range []struct {
		target  target
		figure  string
		verdict verdict
	}{
		{within("gomap", 1.1, "limit"), "2.00×", missed},
		{within("gomap", 1.1, "absent"), "", unmeasured},
		{faster("gomap", 3, "stopped", "peer", "absent"), "3.00×", met},
		{faster("gomap", 4, "peer"), "3.00×", missed},
		{faster("gomap", 4, "stopped"), ">5.00×", met},
		{faster("gomap", 20, "stopped"), ">5.00×", unmeasured},
		{faster("gomap", 1, "absent"), "", unmeasured},
		{memoryUnder("gomap", mebibyte), "", unmeasured},
	} {
		if figure, v := test.target.check(results); figure != test.figure || v != test.verdict {
			t.Errorf("%s %s: got %q, %q; want %q, %q", test.target.what, test.target.goal, figure, v, test.figure, test.verdict)
		}
	}
}

func TestSplitGivesEvenPiecesOfWholeLines(t *testing.T) {
	path, err := store{dir: t.TempDir(), scale: 1}.file(t.Context(), short(200))
	if err != nil {
		t.Fatal(err)
	}
	pieces, err := split(path, 8)
	if err != nil {
		t.Fatal(err)
	}
	read := func(path string) []byte {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	var joined []byte
	for _, piece := range pieces {
		text := read(piece)
		if len(text) != 25*8 {
			t.Errorf("%s has %d bytes, want 25 lines of 8", piece, len(text))
		}
		joined = append(joined, text...)
	}
	if !bytes.Equal(joined, read(path)) {
		t.Error("the pieces do not add up to the file")
	}
}
