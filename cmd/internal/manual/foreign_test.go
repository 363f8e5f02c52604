package manual

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestMigratingHasTheTable(t *testing.T) {
	page, err := os.ReadFile("../../../docs/migrating.md")
	if err != nil || !strings.HasSuffix(string(page), ForeignMarkdown()) {
		t.Errorf("docs/migrating.md must end with the output of go run ./cmd/gendoc foreign (%v)", err)
	}
}

func TestInstead(t *testing.T) {
	for flag, want := range map[string]string{
		"--pipepart": "leave it out, and write -i FILE for -a FILE", "-m": "write -X", "--dryrun": "write --dry-run",
		"--maxprocs": "write --max-procs", "--tmux": "gomap has nothing like it", "--m": "", "--wrokers": "",
	} {
		if got, ok := Instead(flag); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", flag, got, ok, want)
		}
	}
}

func TestEveryFlagInTheirHelpHasAnAnswer(t *testing.T) {
	ours := slices.AppendSeq(slices.Clone(Habits), Flags())
	for _, program := range []string{"xargs", "parallel"} {
		help, _ := exec.Command(program, "--help").Output()
		flags := regexp.MustCompile(`(?m)(?:^ *|, )(-\w|--[a-z-]+)\b`).FindAllStringSubmatch(string(help), -1)
		if len(flags) == 0 {
			t.Skipf("GNU %s is not installed", program)
		}
		for _, match := range flags {
			if _, ok := Instead(match[1]); !ok && !slices.ContainsFunc(ours, func(f Flag) bool { return "-"+f.Short == match[1] }) {
				t.Errorf("%s %s has no answer", program, match[1])
			}
		}
	}
}
