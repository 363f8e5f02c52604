package template

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const ample = 1 << 20

func parse(t testing.TB, o Options, argv ...string) *Template {
	t.Helper()
	tmpl, err := Parse(argv, o)
	if err != nil {
		t.Fatalf("Parse(%q): %v", argv, err)
	}
	return tmpl
}

func expand(t testing.TB, tmpl *Template, records ...string) []string {
	t.Helper()
	argv, _, err := tmpl.Expand(Job{Records: records, Number: 7, Slot: 3}, ample)
	if err != nil {
		t.Fatalf("Expand(%q): %v", records, err)
	}
	return argv
}

func commas(record string) []string { return strings.Split(record, ",") }

// paths gives each name's {.} {/} {//} {/.} {..} {/..}.
var paths = map[string]string{
	"a.tar.gz":     "a.tar|a.tar.gz|.|a.tar|a|a",
	"dir.d/file":   "dir.d/file|file|dir.d|file|dir.d/file|file",
	"d.x/a.b.c":    "d.x/a.b|a.b.c|d.x|a.b|d.x/a|a",
	"/abs/x.":      "/abs/x|x.|/abs|x|/abs/x|x",
	"my dir/a b.c": "my dir/a b|a b.c|my dir|a b|my dir/a b|a b",
	"a//b":         "a//b|b|a|b|a//b|b",
	"/a":           "/a|a|/|a|/a|a",
}

// For these, GNU parallel gives empty names.
var pathsOfOurOwn = map[string]string{
	".hidden":  ".hidden|.hidden|.|.hidden|.hidden|.hidden",
	"d/.a.b.c": "d/.a.b|.a.b.c|d|.a.b|d/.a|.a",
	"a.b/c.d/": "a.b/c.d/|c.d|a.b|c|a.b/c.d/|c",
	"d//":      "d//|d|.|d|d//|d",
	"..":       "..|..|.|..|..|..",
	"/":        "/|/|/|/|/|/",
}

func TestPaths(t *testing.T) {
	tmpl := parse(t, Options{}, "{.}|{/}|{//}|{/.}|{..}|{/..}")
	for _, table := range []map[string]string{paths, pathsOfOurOwn} {
		for name, want := range table {
			if got := expand(t, tmpl, name)[0]; got != want {
				t.Errorf("%s gives %s, want %s", name, got, want)
			}
		}
	}
}

func TestAgreesWithGNUParallel(t *testing.T) {
	if version, _ := exec.Command("parallel", "--version").Output(); !strings.Contains(string(version), "GNU parallel") {
		t.Skip("GNU parallel is not installed")
	}
	var names, pairs []string
	for name := range paths {
		names, pairs = append(names, name), append(pairs, name+"\x00d/e.f")
	}
	for _, c := range []struct {
		options       Options
		words, source string
		records       []string
	}{
		{Options{}, "{} {.} {/} {//} {/.} {1} x{}y", "", names},
		{Options{Many: true}, "a{}b {/}-{//} c", "-X", names},
		{Options{Sources: 2}, "{} x{.}y {1/.} {2//} {-1}", "", pairs},
		{Options{Sources: 2, Many: true}, "x{}y", "-X", pairs},
	} {
		argv := append([]string{"printf", "[%s]"}, strings.Fields(c.words)...)
		args := slices.Concat(strings.Fields("-k -j1 "+c.source), []string{"printf '[%s]' " + c.words, ":::"}, names)
		if c.options.Sources > 1 {
			args = append(args, ":::", "d/e.f")
		}
		cmd := exec.Command("parallel", args...)
		cmd.Env = append(cmd.Environ(), "PARALLEL_HOME="+t.TempDir())
		want, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		got, tmpl := "", parse(t, c.options, argv...)
		for records := c.records; len(records) > 0; {
			argv, used, err := tmpl.Expand(Job{Records: records}, ample)
			if err != nil {
				t.Fatal(err)
			}
			got, records = got+"["+strings.Join(argv[2:], "][")+"]", records[used:]
		}
		if got != string(want) {
			t.Errorf("%s\n got %s\nwant %s", c.words, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	columns := Options{Split: commas, Columns: []string{"id", "path"}}
	for _, c := range []struct {
		options                Options
		command, records, want string // arguments and records are parted by |
	}{
		{Options{}, "echo", "a b|c", "echo|a b"},
		{Options{}, "echo|{#}-{%}", "a", "echo|7-3"},
		{Options{}, "echo||{{}}|{1}|out_{1.}", "a.b", "echo||{a.b}|a.b|out_a"},
		{Options{}, "echo|{}", "{.}", "echo|{.}"},
		{Options{}, "x|${HOME}|${1}|${#}|[0-9]{1}|{0}|{a,b}|{", "r", "x|${HOME}|${1}|${#}|[0-9]{1}|{0}|{a,b}|{|r"},
		{Options{}, `x|{s/a/b/}|{s/A/b/gi}|{s/(a){2}\/(.)/$2_\1$/}|{s/z/y/}`, "aa/c", "x|ba/c|bb/c|c_a$|aa/c"},
		{Options{}, "sed|/x/{s/a/b/}|out/{s/a/b/}", "a", "sed|/x/{s/a/b/}|out/b"},
		{Options{}, "perl|-pe|if (/x/) {s/a/b/}", "a", "perl|-pe|if (/x/) {s/a/b/}|a"},
		{Options{Many: true}, "echo", "a|b", "echo|a|b"},
		{Options{Many: true}, "cp|x{}y|{#}|dir", "a|b", "cp|xay|xby|7|dir"},
		{Options{Sources: 2}, "echo", "a\x00b", "echo|a|b"},
		{Options{Sources: 2}, "echo|{2}{1}|{-2}", "a\x00b", "echo|ba|a"},
		{Options{Sources: 2, Many: true}, "echo|{1}={2}", "a\x00b|c\x00d", "echo|a=b|c=d"},
		{columns, "echo", "1,a", "echo|1|a"},
		{columns, "echo|{id}|{path/.}", "1,d/a.b", "echo|1|a"},
		{Options{}, `sh|-c|echo "$0"`, "a", `sh|-c|echo "$0"|a`},
		{Options{Many: true}, `sh|-c|echo "$@"`, "a|b", `sh|-c|echo "$@"|sh|a|b`},
		{Options{Many: true}, `sh|-c|echo $0 $1`, "a|b", `sh|-c|echo $0 $1|a|b`},
		{Options{}, `sh|-c|echo "$1"|_|{}`, "a", `sh|-c|echo "$1"|_|a`},
	} {
		tmpl := parse(t, c.options, strings.Split(c.command, "|")...)
		if got := strings.Join(expand(t, tmpl, strings.Split(c.records, "|")...), "|"); got != c.want {
			t.Errorf("%s on %q gives %s, want %s", c.command, c.records, got, c.want)
		}
	}
}

func numbers(n int) []string {
	records := make([]string, n)
	for i := range records {
		records[i] = strconv.Itoa(i)
	}
	return records
}

func TestManyFillsTheRoom(t *testing.T) {
	job := Job{Records: numbers(1000)}
	tmpl := parse(t, Options{Many: true}, "echo", "{}", "x{}")
	for room := 40; room < 4000; room += 37 {
		argv, used, err := tmpl.Expand(job, room)
		size, _ := measure(argv)
		oneMore, _ := measure(expand(t, tmpl, job.Records[:used+1]...))
		if err != nil || size > room || oneMore <= room {
			t.Fatalf("room %d: %d records take %d, one more %d; error %v", room, used, size, oneMore, err)
		}
	}
}

func TestUnpassableRecords(t *testing.T) {
	bad := map[string]error{"a\x00b": errNUL, strings.Repeat("x", ample): errTooLong}
	if runtime.GOOS == "linux" {
		bad[strings.Repeat("x", 128<<10)] = errTooLong
	}
	for _, shell := range []bool{false, true} {
		tmpl := parse(t, Options{Many: true, Shell: shell}, "echo")
		for record, want := range bad {
			if _, _, err := tmpl.Expand(Job{Records: []string{record, "a"}}, ample); !errors.Is(err, want) {
				t.Errorf("%.10q first: error %v, want %v", record, err, want)
			}
			if _, used, err := tmpl.Expand(Job{Records: []string{"a", "b", record, "c"}}, ample); used != 2 || err != nil {
				t.Errorf("%.10q third: used %d, error %v", record, used, err)
			}
		}
	}
}

func TestManyDoesNotAllocatePerRecord(t *testing.T) {
	job := Job{Records: numbers(10000)}
	for _, tmpl := range []*Template{
		parse(t, Options{Many: true}, "echo"),
		parse(t, Options{Many: true}, "cp", "{}", "dir"),
		parse(t, Options{Many: true, Shell: true}, "echo {}"),
	} {
		if n := testing.AllocsPerRun(1, func() { expand(t, tmpl, job.Records...) }); n > 100 {
			t.Errorf("%v allocations for %d records", n, len(job.Records))
		}
	}
}

func TestProgram(t *testing.T) {
	for command, want := range map[string]string{"gzip -9": "gzip true", "./{/} x": "./{/} false"} {
		if name, fixed := parse(t, Options{}, strings.Fields(command)...).Program(); fmt.Sprint(name, " ", fixed) != want {
			t.Errorf("%s: Program() = %s, %v", command, name, fixed)
		}
	}
}

func TestQuote(t *testing.T) {
	got := Quote([]string{"a=b", "--c=d", "", "e f", "it's", "it's!", "\x1b[0m\n", "\xff", "é"})
	if want := `'a=b' --c=d '' 'e f' "it's" 'it'\''s!' $'\x1b[0m\n' $'\xff' é`; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func BenchmarkMany(b *testing.B) {
	job, tmpl := Job{Records: numbers(50000)}, parse(b, Options{Many: true}, "echo")
	for b.Loop() {
		expand(b, tmpl, job.Records...)
	}
}
