package known

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gomap/gomap/internal/known/scan"
	"github.com/gomap/gomap/internal/known/stage"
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

// kind returns how far all of c can be split as it is.
func kind(c Command) stage.Kind {
	s := c.asOne()
	if s.Kind <= stage.Unknown && !s.IsPlain() {
		return stage.Mergeable
	}
	return s.Kind
}

func isPlain(c Command) bool { return kind(c) <= stage.Unknown }

func TestCommands(t *testing.T) {
	for name, plain := range map[string]bool{"commands-parallel.txt": true, "commands-whole.txt": false} {
		for _, line := range cases(t, name) {
			if got := Read(split(t, line), '\n'); isPlain(got) != plain {
				t.Errorf("%s: Read(%s) = %+v", name, line, got.Stages)
			}
			if got := ReadScript(line, '\n'); isPlain(got) != plain {
				t.Errorf("%s: ReadScript(%s) = %+v", name, line, got.Stages)
			}
		}
	}
}

func TestScripts(t *testing.T) {
	for name, plain := range map[string]bool{"scripts-parallel.txt": true, "scripts-whole.txt": false} {
		for _, text := range cases(t, name) {
			if got := ReadScript(text, '\n'); isPlain(got) != plain {
				t.Errorf("%s: ReadScript(%s) = %+v", name, text, got.Stages)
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
		if _, err := exec.LookPath(argv[0]); err != nil || !scan.Has("cat cut rev tr grep sed awk perl", argv[0]) {
			continue
		}
		whole := output(argv, batches[0]+batches[1])
		if parts := append(output(argv, batches[0]), output(argv, batches[1])...); !bytes.Equal(parts, whole) {
			t.Errorf("%s: batches give %q, the whole gives %q", line, parts, whole)
		}
	}
}

func TestStagesThatMayMakeNULs(t *testing.T) {
	for want, stages := range map[bool][]string{
		false: {
			`cut -f2`, `tr a-z A-Z`, `jq -c .a`, `sed 's/\x1b\[[0-9;]*m//g; s/\\0//'`, `awk '{printf "%-9s count %d\n", $1, $2}'`,
			`awk '{print sprintf("%5.2f", $1)}'`,
		},
		true: {
			`cut -f1,2 --output-delimiter=`, `tr ' ' '\0'`, `tr 0-9 '\0-\t'`, `tr a-z '[:cntrl:]'`, `jq -r .a`, `sed 's/x/\x00/'`, `sed 's/x/\o000/'`,
			`sed 'y/x/\d0/'`, `sed 's/x/\c@/'`, `awk '{printf "%3c\n", $1}'`, `awk '{print sprintf($1, $2)}'`, `awk '{print $1 "\0"}'`,
			`awk -v OFS='\0' '{print $1, $2}'`, `perl -lpe y/a/b/`, `./unknown`, `while read -r x; do printf '%b\n' "$x"; done`,
		},
	} {
		for _, text := range stages {
			stages := ReadScript(text+` | grep x | grep -a x | tr -d '\0' | grep y`, '\n').Stages
			for i, want := range []bool{false, want, false, false, false} {
				if got := stage.MeetsNULs(stages, i); got != want {
					t.Errorf("behind %s, MeetsNULs of %s = %t", text, stages[i].Text, got)
				}
			}
		}
	}
}

func TestOnlyAProgramThatLooksAtItsInputExaminesIt(t *testing.T) {
	for script, want := range map[string]bool{
		"grep x": true, "nice /usr/bin/sed s/a/b/ | cat": true, "cat | grep x": false, "pv -q": false, "./tool": false, "tail -n +2": false,
	} {
		if got := ReadScript(script, '\n').Stages[0].Examines; got != want {
			t.Errorf("%s: %t", script, got)
		}
	}
}

func TestOnlyAGrepThatPrintsItsLinesSelects(t *testing.T) {
	for script, want := range map[string]bool{
		"grep -vi x": true, "nice fgrep x": true,
		"grep -o x": false, "grep -s x": false, "grep -H x": false, "rg x": false, "grep x 2>/dev/null": false, "grep x | rev": false, "rev | grep x": false,
	} {
		if got := stage.Together(ReadScript(script, '\n').Stages).Selects; got != want {
			t.Errorf("%s: %t", script, got)
		}
	}
}

// withoutShortcuts leaves out the traits that have tests of their own.
func withoutShortcuts(t stage.Traits) stage.Traits {
	t.Examines, t.Selects = false, false
	return t
}

func TestTraits(t *testing.T) {
	for line, want := range map[string]stage.Traits{
		`cat`:                                   {Light: true},
		`grep x`:                                {OnlyText: true, Light: true},
		`grep -a x`:                             {Light: true},
		`/usr/bin/sort -n`:                      {Kind: stage.Whole, Merge: stage.Sorts, Why: "sort needs its whole input"},
		`nice egrep -m1 x`:                      {Kind: stage.Whole, Why: "egrep -m needs its whole input", StopsEarly: true},
		`sed '$d'`:                              stage.Because("sed with a line address needs its whole input"),
		`awk '{print ++n}'`:                     stage.Because("awk carries n from one record to the next"),
		`awk '{print foo($1)}'`:                 stage.Because(`awk has "foo()", which gomap does not know to be per record`),
		`awk '!seen[$0]++'`:                     stage.Merged(stage.Repeat, "awk drops the lines that it has seen"),
		`flock lock sort -u`:                    stage.Because("sort -u keeps one of each line"),
		`./tool --output=x`:                     stage.Because("tool is told to write x"),
		`./tool -o -`:                           {Kind: stage.Unknown, Why: "tool is not a program that gomap can read"},
		`bash -c 'cat > out'`:                   stage.Because("the script overwrites out"),
		`zsh -o pipefail -c 'grep x | cut -f1'`: {Kind: stage.Whole, OnlyText: true, Why: "the script depends on whether grep matched anywhere in its input"},

		`jq -j .`:                            {Unended: true, NULs: stage.MakesNULs, JSON: true},
		`tr '\n' ,`:                          {Unended: true, Light: true},
		`tr ' ' '\n'`:                        {Light: true},
		`tr -cd 'a-z\12'`:                    {Light: true, NULs: stage.DropsNULs},
		`awk '{printf "%s ", $1}'`:           {Unended: true},
		`awk '{printf "%s ", $1; print ""}'`: {},

		`awk '{while (1) {printf "x"; if ($1) break; print ""}; print > "/dev/stderr"}'`: {Unended: true},
		`awk 'NR>010'`: stage.Because("awk with NR needs its whole input"),

		`tail -n +3`:          {Lead: 2},
		`sed 1d`:              {Lead: 1},
		`sed '1,2s/a/b/'`:     {Lead: 2, Header: 2},
		`sed -n '1p;/a/p'`:    {Lead: 1, Header: stage.Uncounted},
		`sed '1i title'`:      {Lead: 1, Header: 2},
		`sed -n 2~4p`:         {Stride: 4},
		`sed -n 5~2p`:         {Lead: 3, Stride: 2},
		`sed 'N;s/\n/ /'`:     {Stride: 2},
		`paste - - -`:         {Stride: 3},
		`awk 'NR>1'`:          {Lead: 1},
		`awk 'NR==1 || $2>5'`: {Lead: 1, Header: 1},
		`awk 'NR==1 && $2>5'`: {Lead: 1, Header: stage.Uncounted},
		`awk 'NR==1 {for (i=1; i<=NF; i++) h[$i]=i; next} {print $h["a"]}'`: {Lead: 1},
		`awk 'BEGIN {print "a"; printf "b\nc\n"} 1'`:                        {Header: 3},
		`awk 'BEGIN {print "a\nb"} 1'`:                                      {Header: stage.Uncounted},
		`awk 'NR%4==1 {h=$0} NR%6==2 {print}'`:                              {Stride: 12},
		`awk 'NR%4==1 {h=$0} NR%4==2 {print h, $0}'`:                        {Stride: 4},
		`awk 'NR%4==2 {h=$0} NR%4==1 {print h, $0}'`:                        stage.Because("awk carries h from one record to the next"),
		`perl -lne 'print if $. > 1'`:                                       {NULs: stage.MakesNULs, Lead: 1, Header: stage.Uncounted},
		`mlr --jsonl cut -f a`:                                              {JSON: true, NULs: stage.MakesNULs},
		`mlr --csv cut -f a`:                                                {NULs: stage.MakesNULs, Lead: 1, Format: "csv", Header: 1},
		`mlr --itsv --ojsonl cat`:                                           {NULs: stage.MakesNULs, Lead: 1, Format: "tsv"},
	} {
		if got := Read(split(t, line), '\n').asOne().Traits; withoutShortcuts(got) != want {
			t.Errorf("Read(%s) = %+v, want %+v", line, got, want)
		}
	}
}

func TestOtherLineEnds(t *testing.T) {
	for line, plain := range map[string]bool{
		"grep -iz a": true, "sed -E -z s/a/b/": true, "cat": true, "tr a b": true, "./tool": true,
		"grep a": false, "awk 1": false, "sed -z 1d": false, `tr -s '\0'`: false,
	} {
		if got := Read(split(t, line), 0); isPlain(got) != plain {
			t.Errorf("Read(%s) = %+v", line, got.Stages)
		}
	}
}

func TestSettings(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", ".")
	t.Setenv("RIPGREP_CONFIG_PATH", "rgrc")
	write(t, map[string]string{".mlrrc": "# mine\nojson\n", ".jq": "def next: input;"})
	for _, line := range []string{"mlr cat", "jq .", "rg a", "env XZ_OPT=-d xz", "env PERL5OPT=-Mfoo perl -pe 1"} {
		if got := Read(split(t, line), '\n'); kind(got) != stage.Whole {
			t.Errorf("Read(%s) = %+v", line, got.Stages)
		}
	}
}

func TestRoles(t *testing.T) {
	for line, want := range map[string]Role{
		"awk -F, {}": Text, "env A=b grep -i -e x -e {}": Text, "tr -d {}": Text, "perl -lane {}": Text, "jq -c {}": Text,
		"python3 -c {}": Text, "xargs -n1 echo {}": Text, "mlr --csv put $a={}": Text,
		"echo {}": Operand, "gzip -9 {}": Operand, "grep x {}": Operand, "sed -e p {}": Operand, "md5sum {}": Operand,
		"./tool {}": Other, "awk -v a={} 1": Value, "grep -f {}": TextFile, "awk -F {} 1": Separator, "ssh host {}": Other, "{}": Other, "python3 x.py {}": Other,
	} {
		argv := strings.Fields(line)
		if got := RoleOf(argv, slices.IndexFunc(argv, func(arg string) bool { return strings.Contains(arg, "{}") })); got != want {
			t.Errorf("RoleOf(%s) = %d, want %d", line, got, want)
		}
	}
}

func TestGathers(t *testing.T) {
	for want, lines := range map[string][]string{
		"once": {
			"tar cf all.tar", "nice zip -", "cc -o prog", "gcc -shared", "./tool -oall.obj", "sort -o all", "sort -uo all", "sort -oall", "iconv -t latin1 -o all",
			"python3 -m zipfile -c z.zip", "samtools merge -f m.bam", `awk '{print > "all"}'`, `sed -n '/a/w all'`,
			`sh -c 'cat "$@" > all' sh`, `sh -c 'cat "$@" | tee all' sh`, `sh -c 'cat "$@" | dd of=all' sh`, `sh -c 'tar cf all.tar'`,
			`sh -c 'cat {} > "$OUT"'`, `sh -c 'sort -o "$OUT" {}'`, `sh -c 'cat {} > out_$(date +%F)'`, `sh -c 'for f; do cat "$f"; done > "$1"' sh`,
			`sh -c 'to=$1; shift; cat "$@" | sort > "$to"' sh out`, `sh -c ': > "$OUT"; for f; do cat "$f" >> "$OUT"; done' sh`,
			`sh -c 't=$(mktemp); cat "$@" > "$t"; mv "$t" all' sh`,
		},
		"in turn": {
			"tar rf all.tar", "nice zip all", "mlr --csv cat", "awk 'NR == 1 || FNR > 1'", "awk -v o=all '{print > o}'", "paste", "wc -l {}",
			"sort", "jq -s add", "head -n1", `sh -c 'sed 1d "$@"' sh`, `sh -c 'sort -r'`, `sh -c 'cat "$@" | wc -l' sh`,
			`sh -c 'for f; do tar xf "$f"; done' sh`, `sh -c 'exec 9> lock; flock 9; ./tool "$@"' sh`, `sh -c 'cd "$(mktemp -d)"; echo "$@" > list' sh`,
			`sh -c 'echo "$@" | xargs grep a' sh`, "du -sch", "ls -t", "ls -o x", "nl", "gzip -l", "grep -H -A1 x",
		},
		"spread": {
			"gzip", "md5sum", "cat", "grep -Ho x", "grep -Hn merge", "./tool", "./tool -o .", "gcc -c", "du -sh", "jq .a {}", "awk '{print $1}'", "head -qn1",
			"sed 's/new /x/'", "sed -i 1d", "perl -pi -e 's/a/$n++/e'", "perl tool.pl", "mlr -I --csv sort -f a", `awk '$1 > "a" {print > "/dev/stderr"}'`,
			`sh -c 'cat "$@" >> all' sh`, `sh -c 'cut -f1 "$@" | grep a' sh`, `sh -c 'for f; do sort "$f"; done' sh`, `sh -c 'cat {} > part.$$'`,
			`sh -c 'for f; do to=$f.out; cat "$f" > "$to"; done' sh`, `sh -c 't=$(mktemp); cat "$@" > "$t"' sh`, `sh -c './tool -o "$HOME" "$@"' sh`,
			`sh -c 'one() { sort -o "$1.out" "$1"; }; for f in {}; do one "$f"; done'`, `sh -c 'for f; do jq "{id}" "$f" > "$f.out"; done' sh`,
		},
	} {
		for _, line := range lines {
			got, once := Gathers(split(t, line))
			if (got == "") != (want == "spread") || once != (want == "once") {
				t.Errorf("Gathers(%s) = %q, %t; want %s", line, got, once, want)
			}
		}
	}
}

func TestEffects(t *testing.T) {
	for line, want := range map[string]bool{
		"tar rf all.tar": true, "zip -q all.zip {}": true, `sh -c 'zip all.zip "$1"' sh`: true,
		"zip -P secret all {}": true, "tar -C src -rvf all {}": true, "tar --append --file=all.tar {}": true, "tar rfv all.tar": true,
		"ar rcs lib.a {}": true, "7z a -bd all.7z {}": true, "jar uf all.jar {}": true, "ar t lib.a {}": false, "7z x all.7z {}": false, "zip - {}": false,
		"zip {.}.zip {}": false, "tar xf all.tar": false, `sh -c 'cd "$1"; zip all.zip *' sh`: false, "zip -T": false,
	} {
		if got := SharedArchive(split(t, line)); (got != "") != want {
			t.Errorf("SharedArchive(%s) = %q", line, got)
		}
	}
	for line, want := range map[string]bool{
		"sed -i.bak s/a/b/": true, "perl -pi -e 1": true, "gzip -9": true, "rm": true, `sh -c 'for f; do gzip "$f"; done' sh`: true, `sh -c 'mv "$@" old' sh`: true,
		"sed s/a/b/": false, "gzip -t": false, "./tool -i": false, `sh -c 'mkdir -p out; cat "$@" | gzip >> out/all' sh`: false,
	} {
		if got := AltersFiles(split(t, line)); got != want {
			t.Errorf("AltersFiles(%s) = %t", line, got)
		}
	}
}

func TestNamingFiles(t *testing.T) {
	for text, want := range map[string]string{
		`for f; do grep a "$f"; done`:       `for f; do grep a "$f"; done`,
		`grep a <(cat "$@")`:                `grep a <(cat "$@")`,
		`grep a`:                            `grep -H a`,
		`nice grep a {} | grep b`:           `nice grep -H a {} | grep b`,
		`x=1; egrep a "$@" || true`:         `x=1; egrep -H a "$@" || true`,
		`for f; do grep a "$f"; done; : {}`: `for f; do grep a "$f"; done; : {}`,
		`g() { grep a "$@"; }; g "$1"`:      `g() { grep a "$@"; }; g "$1"`,
	} {
		if got := NamingFiles([]string{"sh", "-c", text})[2]; got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func write(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{
		"map.awk": "# NR\n{ print $2 }\n", "sum.awk": "{ s += $1; print s }",
		"map.jq": ".a # input", "all.jq": "[inputs]",
		"map.sed": "s/a/b/\n/x/d\n", "last.sed": "$d",
		"fields": "#!/usr/bin/awk -f\n{ print $2 }", "count": "#!/usr/bin/env -S awk -f\nEND { print NR }",
		"find": "#!/bin/sh -\nexec grep \"$@\"", "cut": "#!/usr/bin/env bash\nsort",
		"loop":  "#!/bin/bash\nwhile read -r l; do echo \"$l\"; done < \"${1:-/dev/stdin}\"",
		"total": "#!/bin/bash\nwhile read -r l; do n=$l; done; echo $n >&2", "self": "#!/bin/sh\n./self",
	})
	if err := syscall.Mkfifo("fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	for line, whole := range map[string]bool{
		"awk -f map.awk": false, "awk -f sum.awk": true, "awk -f missing": true, "awk -f fifo": true,
		"jq -cf map.jq": false, "jq -f all.jq": true,
		"sed -f map.sed": false, "sed -f map.sed -f last.sed": true,
		"grep -f map.sed": false, "grep -f fifo": true, "./tool --list=fifo": true, "./tool /dev/stdin": false,
		"sh -c 'grep -f fifo'": true, "sh -c 'cd / && awk -f map.awk'": true,
		"sh -c 'if [ -e a ]; then ./tool; else grep a; fi'": true, "sh -c 'cd / && grep a'": false,
		"./fields": false, "./fields map.awk": true, "nice ./count": true, "./cut -f1": true, "bash cut": true,
		"./find -i a": false, "./find -n a": true, "./loop": false, "./total": true, "./self": false,
		`awk 'NR==FNR {a[$1]; next} $1 in a' map.sed -`: false, `awk 'NR==FNR {a[$1]} $1 in a' map.sed -`: true,
		`awk 'BEGIN {while ((getline l < "map.sed") > 0) a[l]} $1 in a'`: false, `awk 'BEGIN {getline l < "-"} 1'`: true,
	} {
		if got := Read(split(t, line), '\n'); isPlain(got) == whole {
			t.Errorf("Read(%s) = %+v", line, got.Stages)
		}
	}
}

func TestScriptsNamedLikeKnownPrograms(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir)
	write(t, map[string]string{"rev": "#!/usr/bin/env python3\n", "join": "#!/usr/bin/node\n"})
	write(t, map[string]string{"grep": "#!/bin/sh\nexec /usr/bin/grep -I \"$@\""})
	if got := Read([]string{"grep", "a"}, '\n').Stages[0]; got.Kind != stage.PerRecord || got.Selects {
		t.Errorf("a wrapper of grep: got %+v", got)
	}
	for _, name := range []string{"./rev", "rev", "./join"} {
		if got := Read([]string{name}, '\n').Stages[0]; got.Kind != stage.Unknown {
			t.Errorf("%s: got %+v", name, got)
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
			if why := Read(argv, '\n').asOne().Why; strings.ContainsAny(why, "\n\x00") {
				t.Errorf("Read(%q): the reason %q is not one line", argv, why)
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for b.Loop() {
		Read([]string{"cat"}, '\n')
	}
}
