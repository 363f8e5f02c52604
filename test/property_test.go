package test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestSameAsAlone checks the promise: gomap COMMAND gives the bytes and the status
// of COMMAND. Its cases are fixed unless -rapid.seed or -rapid.checks asks for others.
func TestSameAsAlone(t *testing.T) {
	defaultFlag(t, "rapid.seed", "1")
	defaultFlag(t, "rapid.checks", "80")
	defaultFlag(t, "rapid.nofailfile", "true")
	box := newSandbox(t)
	filters := installedFilters()
	rapid.Check(t, func(t *rapid.T) {
		input := drawInput(t)
		must(t, os.WriteFile(box.path("in"), input, 0o666))
		f := rapid.SampledFrom(filters).Draw(t, "filter")
		stdio := rapid.SampledFrom([]string{
			"%s < in > out",
			"%s < <(cat in) > out",
			"%s < in | cat > out",
			"%s < <(dd bs=997 < in 2> /dev/null) | cat > out",
			": > out; %s < in >> out",
		}).Draw(t, "stdio")
		line := fmt.Sprintf(stdio, "gomap "+drawFlags(t, f, input)+" "+f.command)

		want := box.run(t, f.command+" < in > out")
		wantOut := contents(box.path("out"))
		if got := box.run(t, line); got != want {
			t.Fatalf("%s: got status %d, want %d", line, got, want)
		}
		if err := compare(contents(box.path("out")), wantOut); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	})
}

// defaultFlag sets a flag that the command line left alone.
func defaultFlag(t *testing.T, name, value string) {
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if !given {
		must(t, flag.Set(name, value))
	}
}

// A filter is a command whose output for a record depends on that record alone.
type filter struct {
	command   string
	oneForOne bool // so it can be persistent
}

func installedFilters() (installed []filter) {
	for _, f := range []filter{
		{"cat", true},
		{"tr a-z A-Z", true},
		{"sed s/a/b/", true},
		{"sed p", false},
		{"grep -a a", false},
		{"grep -a abc", false},
		{"grep -a nothing", false},
		{`awk '/abcd/ { exit 3 } 1'`, false}, // fails midway
		{"gomap -j2 cat", true},
		{`python3 -Sc 'import sys; sys.stdout.buffer.writelines(l * (len(l) % 3) for l in sys.stdin.buffer)'`, false},
	} {
		program, _, _ := strings.Cut(f.command, " ")
		if _, err := exec.LookPath(program); err == nil || program == "gomap" {
			installed = append(installed, f)
		}
	}
	return installed
}

// drawInput draws the shape of an input, and fills it from a seed, which is
// quicker to draw and to shrink than its bytes.
func drawInput(t *rapid.T) []byte {
	var (
		lines    = rapid.SampledFrom([]int{30_000, 1000, 9, 2, 1, 0}).Draw(t, "lines")
		width    = rapid.SampledFrom([]int{40, 3, 70_000}).Draw(t, "width")
		alphabet = rapid.SampledFrom([]string{"abcdefgh ", "abc\x00\xff\xc3\r"}).Draw(t, "alphabet")
		ending   = rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		random   = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	)
	var input []byte
	for ; lines > 0 && len(input) < 1<<20; lines-- {
		for range random.IntN(width) {
			input = append(input, alphabet[random.IntN(len(alphabet))])
		}
		input = append(input, ending...)
	}
	if rapid.Bool().Draw(t, "unterminated") {
		return bytes.TrimSuffix(input, []byte(ending))
	}
	return input
}

// drawFlags draws flags that must not change the output. Its batches are large
// enough to keep the number of processes small.
func drawFlags(t *rapid.T, f filter, input []byte) string {
	batches := rapid.IntRange(1, 12).Draw(t, "batches")
	choices := [][]string{
		{"-j2", "-j1", "-j8", "-j64"},
		{"", fmt.Sprint("--block ", len(input)/batches+1), fmt.Sprint("-n ", bytes.Count(input, []byte("\n"))/batches+1)},
		{"", "--round-robin"},
		{"", "--max-memory 256K"},
	}
	if f.oneForOne {
		choices = append(choices, []string{"", "-p"})
	}
	var flags []string
	for _, choice := range choices {
		flags = append(flags, rapid.SampledFrom(choice).Draw(t, "flag"))
	}
	return strings.Join(flags, " ")
}
