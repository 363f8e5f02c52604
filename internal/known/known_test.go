package known

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/script"
)

// cases returns the lines of a file in testdata, without blanks and comments.
func cases(t *testing.T, name string) (lines []string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return lines
}

func split(t *testing.T, line string) []string {
	t.Helper()
	file, err := script.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return script.Words(file.Stmts[0].Cmd.(*syntax.CallExpr).Args)
}

func TestCommands(t *testing.T) {
	for name, whole := range map[string]bool{"commands-parallel.txt": false, "commands-whole.txt": true} {
		for _, line := range cases(t, name) {
			if got := Command(split(t, line)); (got.Whole != "") != whole {
				t.Errorf("%s: Command(%s) = %+v", name, line, got)
			}
			if got := Script(line); (got.Whole != "") != whole {
				t.Errorf("%s: Script(%s) = %+v", name, line, got)
			}
		}
	}
}

func TestScripts(t *testing.T) {
	for name, whole := range map[string]bool{"scripts-parallel.txt": false, "scripts-whole.txt": true} {
		for _, text := range cases(t, name) {
			if got := Script(text); (got.Whole != "") != whole {
				t.Errorf("%s: Script(%s) = %+v", name, text, got)
			}
		}
	}
}

// What the table calls per-record must be so when the real program runs.
func TestParallelCommandsConcatenate(t *testing.T) {
	batches := []string{"a 1 7\n\nb,c  2 3\n", "a 1 7\nx:y 9 9\n"}
	output := func(argv []string, input string) []byte {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin = strings.NewReader(input)
		out, _ := cmd.Output() // a grep may match nothing
		return out
	}
	for _, line := range cases(t, "commands-parallel.txt") {
		argv := split(t, line)
		if _, err := exec.LookPath(argv[0]); err != nil || !has("cat cut rev tr grep sed awk perl", argv[0]) {
			continue
		}
		whole := output(argv, batches[0]+batches[1])
		if parts := append(output(argv, batches[0]), output(argv, batches[1])...); !bytes.Equal(parts, whole) {
			t.Errorf("%s: batches give %q, the whole gives %q", line, parts, whole)
		}
	}
}

func TestTraits(t *testing.T) {
	for line, want := range map[string]Traits{
		`cat`:                                    {},
		`/usr/bin/sort -n`:                       {Whole: "sort needs its whole input"},
		`grep x`:                                 {NoMatch: 1},
		`nice egrep -ic x`:                       {Whole: "egrep -c needs its whole input", NoMatch: 1},
		`sed 1d`:                                 {Whole: "sed with a line address needs its whole input"},
		`awk '!seen[$0]++'`:                      {Whole: "awk carries seen from one record to the next"},
		`mlr --csv cut -f a`:                     {Header: "mlr takes its first line for a header"},
		`mlr --jsonl cut -f a`:                   {},
		`sh -c 'cut -f1 | grep x'`:               {NoMatch: 1},
		`sh -c 'grep x | cut -f1'`:               {},
		`bash -c 'cat > out'`:                    {Whole: "the script overwrites out"},
		`bash -o pipefail -c 'grep x | cut -f1'`: {Whole: "the script depends on whether grep matched anywhere in its input"},
	} {
		if got := Command(split(t, line)); got != want {
			t.Errorf("Command(%s) = %+v, want %+v", line, got, want)
		}
	}
	const text = "cut -f1 | grep x"
	if got, want := Script(text), (Traits{NoMatch: script.NoMatch(text)}); got != want || got.NoMatch == 0 {
		t.Errorf("Script(%s) = %+v, want %+v", text, got, want)
	}
}

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"map.awk": "# NR\n{ print $2 }\n", "sum.awk": "{ s += $1; print s }",
		"map.jq": ".a # input", "all.jq": "[inputs]",
		"map.sed": "s/a/b/\n/x/d\n", "last.sed": "$d",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Mkfifo("fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	for line, whole := range map[string]bool{
		"awk -f map.awk": false, "awk -f sum.awk": true, "awk -f missing": true, "awk -f fifo": true,
		"jq -cf map.jq": false, "jq -f all.jq": true,
		"sed -f map.sed": false, "sed -f map.sed -f last.sed": true,
		"grep -f map.sed": false, "grep -f fifo": true, "./tool --list=fifo": true, "./tool /dev/stdin": false,
		"sh -c 'grep -f fifo'": true,
	} {
		if got := Command(split(t, line)); (got.Whole != "") != whole {
			t.Errorf("Command(%s) = %+v", line, got)
		}
	}
}

// A program that is cut short, as by a typing mistake, must still get an answer.
func TestTruncatedPrograms(t *testing.T) {
	for _, line := range append(cases(t, "commands-parallel.txt"), cases(t, "commands-whole.txt")...) {
		argv := split(t, line)
		last := argv[len(argv)-1]
		for n := range len(last) {
			argv[len(argv)-1] = last[:n]
			if why := Command(argv).Whole; strings.ContainsAny(why, "\n\x00") {
				t.Errorf("Command(%q): the reason %q is not one line", argv, why)
			}
		}
	}
}

func BenchmarkCommand(b *testing.B) {
	for b.Loop() {
		Command([]string{"cat"})
	}
}
