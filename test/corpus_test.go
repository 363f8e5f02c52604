package test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/internal/template"
)

// TestCorpus checks the promise, and how much is split, on the commands in corpus.txtar.
func TestCorpus(t *testing.T) {
	commands, files := readCorpus(t)
	for i, c := range commands {
		t.Run(fmt.Sprint(c.input, "-", i), func(t *testing.T) {
			t.Parallel()
			if !c.isInstalled() {
				t.Skip("a program is not installed")
			}
			box := newSandbox(t)
			box.write(t, files)
			if got := c.verdict(t, box); got != c.want {
				t.Errorf("%s: is %s, want %s", c.text, got, c.want)
			}
			input := sample(c.input)
			for _, locale := range []string{"C", "C.UTF-8"} {
				c.compare(t, box, locale, input, []int{1, 45, len(input) / 3, len(input) - 60})
			}
		})
	}
}

// TestRandomPipelines joins stages of the corpus at random.
func TestRandomPipelines(t *testing.T) {
	defaultFlag(t, "rapid.seed", "1")
	defaultFlag(t, "rapid.checks", "80")
	defaultFlag(t, "rapid.nofailfile", "true")
	commands, files := readCorpus(t)
	// What is left takes any text, and fails on none.
	commands = slices.DeleteFunc(commands, func(c corpusCommand) bool {
		return !c.isInstalled() || c.want == "checked" || c.input == "json" || c.mentions("mlr", "iconv", "rev", "-CS", "pipefail", "top.sh", "errors.sh", "sh -c", "echo")
	})
	box := newSandbox(t)
	box.write(t, files)
	rapid.Check(t, func(t *rapid.T) {
		var stages []string
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 1<<20), 2, 4).Draw(t, "stages") {
			// Most stages that come first should be split, or little would be tested.
			random := rand.New(rand.NewPCG(uint64(i), uint64(len(stages))))
			c := commands[random.IntN(len(commands))]
			for c.want == "whole" && len(stages) == 0 {
				c = commands[random.IntN(len(commands))]
			}
			stages = append(stages, c.text)
		}
		input := sample(rapid.SampledFrom([]string{"log", "prose", "table", "reads"}).Draw(t, "input"))
		input = input[:rapid.SampledFrom([]int{20_000, 20_001, 300, 0}).Draw(t, "size")]
		pauses := rapid.SliceOfN(rapid.IntRange(0, len(input)), 3, 3).Draw(t, "pauses")
		slices.Sort(pauses)
		locale := rapid.SampledFrom([]string{"C", "C.UTF-8"}).Draw(t, "locale")
		corpusCommand{text: strings.Join(stages, " | ")}.compare(t, box, locale, input, pauses)
	})
}

type corpusCommand struct{ input, want, text string }

func readCorpus(t *testing.T) (commands []corpusCommand, files []txtar.File) {
	archive, err := txtar.ParseFile("testdata/corpus.txtar")
	must(t, err)
	for _, file := range archive.Files {
		input, ok := strings.CutSuffix(file.Name, ".commands")
		if !ok {
			files = append(files, file)
			continue
		}
		for line := range strings.Lines(string(file.Data)) {
			want, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			commands = append(commands, corpusCommand{input, want, text})
		}
	}
	return commands, files
}

func (s sandbox) write(t tester, files []txtar.File) {
	syscall.ForkLock.Lock() // a fork that caught a script open for writing would make it busy
	defer syscall.ForkLock.Unlock()
	for _, file := range files {
		must(t, os.WriteFile(s.path(file.Name), file.Data, 0o777))
	}
}

func (c corpusCommand) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.text, word) })
}

func (c corpusCommand) isInstalled() bool {
	return !slices.ContainsFunc([]string{"jq", "mlr", "perl", "python3", "rev", "iconv"}, func(program string) bool {
		_, err := exec.LookPath(program)
		return err != nil && c.mentions(program+" ")
	})
}

// arguments returns what a user would put after gomap: the command, or -c and a script.
func (c corpusCommand) arguments() string {
	if file, err := script.Parse(c.text); err == nil && len(file.Stmts) == 1 && len(script.Pipeline(file.Stmts[0])) == 1 {
		return c.text
	}
	return template.Quote([]string{"-c", c.text})
}

// verdict sums up what --dry-run says.
func (c corpusCommand) verdict(t tester, box sandbox) string {
	box.run(t, "gomap --dry-run "+c.arguments()+" < /dev/null > plan")
	var places []string
	for line := range strings.Lines(contents(box.path("plan"))) {
		places = append(places, strings.Fields(line)[0])
	}
	for _, verdict := range []string{"checked", "merged"} {
		if slices.Contains(places, verdict) {
			return verdict
		}
	}
	return map[string]string{"split": "split", "split once": "piped", "once": "whole"}[strings.Join(slices.Compact(places), " ")]
}

// compare runs c alone, and then under gomap: on a file, and on a pipe that pauses at the
// given offsets.
func (c corpusCommand) compare(t tester, box sandbox, locale string, input []byte, pauses []int) {
	must(t, os.WriteFile(box.path("in"), input, 0o666))
	prefix := "set +o pipefail; export LC_ALL=" + locale + "; "
	want := box.run(t, prefix+"{ "+c.text+"; } < in > want 2> /dev/null")
	line := prefix + "gomap -q -j3 " + c.arguments() + " > got"
	check := func(how string, status int) {
		if err := compare(contents(box.path("got")), contents(box.path("want"))); err != nil || status != want {
			t.Fatalf("%s, %s, in %s: got status %d, want %d; %v", c.text, how, locale, status, want, err)
		}
	}
	check("from a file", box.run(t, line+" < in"))

	r, w, err := os.Pipe()
	must(t, err)
	cmd := box.command(line)
	cmd.Stdin = r
	box.start(t, cmd)
	r.Close()
	go func() {
		defer w.Close()
		from := 0
		for _, to := range append(pauses, len(input)) {
			pause(w)
			_, _ = w.Write(input[from:to]) // the command may stop reading
			from = to
		}
	}()
	check("from a pipe", box.wait(t, cmd))
}

// pause waits until a pipe has been read, and then long enough for its reader to notice
// that no more is coming. Were it too short, only less would be tested.
func pause(w *os.File) {
	for fd := fdio.Of(w); fd.Pending() > 0 && !fd.HungUp(time.Millisecond); {
	}
	time.Sleep(15 * time.Millisecond)
}

// sample returns 3,000 records of the named kind.
func sample(kind string) []byte {
	var b bytes.Buffer
	r := rand.New(rand.NewPCG(1, 2))
	one := func(choices string) string {
		list := strings.Split(choices, "|")
		return list[r.IntN(len(list))]
	}
	some := func(n int, choices string) (s string) {
		for range n {
			s += one(choices)
		}
		return s
	}
	const names, cities = "ann|Bob|cy|Zoë|élan|Ann", "Oslo|Lima|Åre|São Paulo"
	b.WriteString(map[string]string{"table": "id,name,city,amount\n", "quoted": "id,city,note\n"}[kind])
	for i := range 3000 {
		switch kind {
		case "log":
			fmt.Fprintf(&b, "10.0.0.%d - - [04/Jan/2027:%02d:%02d:00 +0000] \"%s /item/%d HTTP/1.1\" %s %d \"-\" \"%s\"\n",
				r.IntN(40), i/125, i%60, one("GET|GET|GET|POST|PUT"), i, one("200|200|200|404|500"), r.IntN(90000), one("curl/8|Firefox/140"))
		case "prose":
			fmt.Fprintln(&b, strings.TrimSpace(some(r.IntN(9), "the |The |a |élan |Élan |über |zoo |Zoo |東京 |it's |42 | |\t")))
		case "json":
			fmt.Fprintf(&b, `{"id":%d,"level":"%s","user":{"name":"%s"},"score":%s,"tags":["%s","%s"]}`+"\n",
				i, one("info|info|error"), one(names), one(`1|2|3|4|5|6|7|8|9.5|"none"`), one("a|b|c"), one("b|d"))
		case "table":
			fmt.Fprintf(&b, "%d,%s,%s,%d\n", i, one(names), one(cities), r.IntN(999)+1)
		case "quoted":
			fmt.Fprintf(&b, "%d,%s,%s\n", i, one(cities), one("plain|\"a, b\"|\"two\n7,lines\"|\"say \"\"hi\"\"\""))
		case "reads":
			n := 20 + r.IntN(9)
			fmt.Fprintf(&b, "@r%d\n%s\n+\n%s\n", i, some(n, "A|C|G|T"), some(n, "@|+|I|F"))
		}
	}
	return b.Bytes()
}
