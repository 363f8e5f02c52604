package test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestHabits runs each line of testdata/habits.txt with gomap in the place of xargs
// or GNU parallel. None may differ in silence.
func TestHabits(t *testing.T) {
	habit := regexp.MustCompile(`(?m)^([^#\n]*?)\b(xargs|parallel)( .*)(?:\n=> (.*))?`)
	habits := habit.FindAllStringSubmatch(contents("testdata/habits.txt"), -1)
	if len(habits) == 0 {
		t.Fatal("found no lines")
	}
	for i, h := range habits {
		program, advice := h[2], h[4]
		theirs, ours := h[1]+program+h[3], h[1]+"gomap"+h[3]
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			t.Parallel()
			needGNU(t, program)
			want := sortedLines(effect(t, theirs)) // they keep no order
			if advice == "" {
				if got := sortedLines(effect(t, ours+" 2>&1")); !slices.Equal(got, want) {
					t.Errorf("%s\n got %q\nwant %q", ours, got, want)
				}
			} else if said := effect(t, ours+" 2>&1 >/dev/null | grep ^gomap: || :"); !strings.Contains(said, advice) {
				t.Errorf("%s does not say %q:\n%s", ours, advice, said)
			}
		})
	}
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }
