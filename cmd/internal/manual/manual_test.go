package manual

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMarkdownIsCurrent(t *testing.T) {
	have, err := os.ReadFile("../../../docs/flags.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(have) != Markdown() {
		t.Error("docs/flags.md is stale: go run ./cmd/gendoc markdown > docs/flags.md")
	}
}

func TestHelpFitsTheScreen(t *testing.T) {
	if lines := strings.Count(Usage(), "\n"); lines > 23 {
		t.Errorf("-h has %d lines, and the prompt needs one", lines)
	}
	for line := range strings.SplitSeq(Usage()+Help(), "\n") {
		if len(line) > 80 {
			t.Errorf("%d columns: %s", len(line), line)
		}
	}
}

func TestManRenders(t *testing.T) {
	if _, err := exec.LookPath("groff"); err != nil {
		t.Skip(err)
	}
	var warnings strings.Builder
	groff := exec.Command("groff", "-man", "-ww", "-Tascii", "-P-cbou")
	groff.Stdin, groff.Stderr = strings.NewReader(Man()), &warnings
	page, err := groff.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	want := []string{`\x1e`, `'^\d{4}-'`, "{s/old/new/}", examples[1].term}
	for f := range Flags() {
		want = append(want, f.usage())
	}
	for _, text := range want {
		if !strings.Contains(string(page), text) {
			t.Errorf("the page lacks %s", text)
		}
	}
}
