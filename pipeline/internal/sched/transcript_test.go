package sched_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomap/gomap/pipeline/internal/sched/sim"
)

var update = flag.Bool("update", false, "rewrite the transcripts")

// Each file in testdata is some cases between blank lines. A case is comments, a
// line of flags for sim.Parse that starts with "run", and then what happens.
func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var cases []string
			for want := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
				got := replay(t, want)
				if cases = append(cases, got); got != want && !*update {
					t.Errorf("got\n%s\n\nwant\n%s", got, want)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func replay(t *testing.T, text string) string {
	comments, rest, _ := strings.Cut(text, "\nrun")
	flags, _, _ := strings.Cut(rest, "\n")
	s, err := sim.Parse(flags)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(comments + "\nrun" + flags + "\n" + sim.Run(s, true).Transcript)
}
