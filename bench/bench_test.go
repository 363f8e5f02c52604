package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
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

func took(name string, seconds time.Duration) *result {
	return &result{contender: contender{name: name}, times: []time.Duration{seconds * time.Second}}
}

func TestFigures(t *testing.T) {
	results := []*result{took("gomap", 2), took("limit", 1), took("peer", 6), took("slow", 10), took("absent", 1)}
	results[4].problem = errors.New("absent")

	for _, test := range []struct {
		target target
		want   string
	}{
		{within("gomap", 1.1, "limit"), "**2.00× (miss)**"},
		{within("gomap", 2, "limit"), "2.00×"},
		{within("gomap", 1.1, "absent"), "not measured"},
		{faster("gomap", 3, "slow", "peer", "absent"), "3.00×"},
		{faster("gomap", 4, "peer"), "**3.00× (miss)**"},
		{faster("gomap", 1, "absent"), "not measured"},
		{faster("absent", 1, "peer", "slow"), "not measured"},
		{memoryUnder("gomap", 1), "not measured"},
	} {
		if got := test.target.judge(results).String(); got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.target.what, test.target.goal(), got, test.want)
		}
	}
}

func TestEveryRowOfTheSummaryHasFigures(t *testing.T) {
	unused := make(map[string]bool)
	for _, r := range rows {
		unused[r.name] = true
	}
	for _, w := range workloads() {
		if w.summarized() != strings.HasPrefix(w.name, "S") {
			t.Errorf("%s: -run ^S should pick just the workloads of the summary", w.name)
		}
		for _, target := range w.targets {
			if _, ok := unused[target.row]; !ok && target.row != "" {
				t.Errorf("%s: the summary has no row %s", w.name, target.row)
			}
			unused[target.row] = false
		}
	}
	for name, is := range unused {
		if is {
			t.Errorf("no target is in row %s", name)
		}
	}
}

func TestTheSummaryReplacesOnlyItsOwnTable(t *testing.T) {
	results := []*result{took("a", 3), took("b", 2), took("limit", 2)}
	var figures []figure
	for _, target := range []target{
		within("b", 1.05, "limit").in("S5", "file"), within("a", 1.05, "limit").in("S5", "file"), within("b", 1.05, "limit").in("S5", "piped"),
	} {
		figures = append(figures, target.judge(results))
	}
	const before, after = "# Speed\n\n| Other |\n|---|\n\n", "\nThe end.\n"
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte(before+summaryHeading+"| S1 | old |\n"+after), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := updateSummary(path, []outcome{{figures: figures}}); err != nil {
		t.Fatal(err)
	}
	want := before + summaryHeading + "| S5 | `jq`, medium | time over the limit | file **1.50× (miss)**; piped 1.00× | ≤ 1.05× |\n" + after
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOnlyAWholeRunIsPublished(t *testing.T) {
	for _, test := range []struct {
		pick  string
		scale float64
		quick bool
		want  bool
	}{{"", 1, false, true}, {"^S", 1, false, true}, {"^S1", 1, false, false}, {"", 0.5, false, false}, {"", 1, true, false}} {
		o := options{docs: "docs", pick: regexp.MustCompile(test.pick), scale: test.scale, quick: test.quick}
		if o.publishes() != test.want {
			t.Errorf("%+v: got %v", test, !test.want)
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
