package template

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// runIn returns the output of argv, and fails if it leaves a file in dir.
func runIn(t rapid.TB, dir string, argv []string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if files, _ := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Fatalf("%.300s: error %v, files %v, output %q", Quote(argv), err, files, out)
	}
	return string(out)
}

// forEachShell calls f with a way to make templates for -c and for each shell
// that is installed.
func forEachShell(t *testing.T, f func(t *testing.T, shell string, template func(Options, string) *Template)) {
	for _, shell := range []string{"-c", "bash", "dash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Replace(shell, "-c", "bash", 1)); err != nil {
				t.Skip(err)
			}
			f(t, shell, func(o Options, text string) *Template {
				if o.Shell = shell == "-c"; o.Shell {
					return parse(t, o, text)
				}
				return parse(t, o, "env", shell, "-c", text)
			})
		})
	}
}

// quotings are scripts that each print the record between < and >.
var quotings = []string{
	`printf '<%s>' {}`,
	`printf '<%s>'`,
	`printf %s '<{}>'`,
	`printf %s "<{}>" | cat`,
	`printf %s "$(printf %s '<'{}\>)"`,
	"printf %s \"`printf '<%s>' {}`\"",
	"x=`printf %s \"<{}>\"`; printf %s \"$x\"",
	"printf %s \"$(cat <<E\n<{}>\nE\n)\"",
	`f() { printf '<%s>' {}; }; f other`,
	`set -- a b; shift; IFS=a; printf '<%s>' {} # {}`,
	`x={}; case {} in {}) printf '<%s>' "$x";; esac`,
	`x=; printf '<%s>' "${x:-{}}"`,
	`x=; printf '<%s>' $x{}`,
	`x={}'>'; printf '<%s%s' {} "${x#{}}"`,
}

func TestRecordIsData(t *testing.T) {
	records := []string{"$(touch pwned) `touch pwned` $HOME", "; touch pwned", "it's", `"`, ">chr1", "*", "a\nE\nb\\", "-n", ""}
	forEachShell(t, func(t *testing.T, shell string, template func(Options, string) *Template) {
		dir, scripts := t.TempDir(), quotings
		if shell != "dash" {
			scripts = append([]string{`printf %s $'\x3c{}\x3e'`, `a=({}); [[ {} == {} ]] && printf '<%s>' "${a[@]}"`}, scripts...)
		}
		for _, text := range scripts {
			if shell != "-c" && !strings.Contains(text, "{}") {
				text += ` "$0"` // as with xargs, the record follows the script
			}
			tmpl := template(Options{}, text)
			for _, record := range records {
				if got := runIn(t, dir, expand(t, tmpl, record)); got != "<"+record+">" {
					t.Errorf("%s on %q prints %q", text, record, got)
				}
			}
		}
	})
}

func TestAnyRecordIsDataWhenRunOrPasted(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	bits := rapid.SampledFrom(append(strings.Split("'\"\\$`!(){}[]<>|&;*?~#=%,- \t\n\r\x01\x7fa1é", ""), "\xff", "{}", "$(touch pwned)"))
	forEachShell(t, func(t *testing.T, shell string, template func(Options, string) *Template) {
		if shell != "-c" && shell != "dash" {
			return
		}
		dir := t.TempDir()
		rapid.Check(t, func(t *rapid.T) {
			record := strings.Join(rapid.SliceOfN(bits, 0, 8).Draw(t, "record"), "")
			tmpl := template(Options{}, rapid.SampledFrom(quotings[2:]).Draw(t, "script"))
			job := Job{Records: []string{record}}
			argv, _, err := tmpl.Expand(job, ample)
			line, _, showErr := tmpl.Show(job, ample)
			if err != nil || showErr != nil || strings.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("errors %v and %v, line %q", err, showErr, line)
			}
			for _, argv := range [][]string{argv, {"bash", "-c", line}} {
				if got := runIn(t, dir, argv); got != "<"+record+">" {
					t.Fatalf("%s prints %q", Quote(argv), got)
				}
			}
		})
	})
}

func TestScripts(t *testing.T) {
	many, pair := Options{Many: true}, Options{Sources: 2}
	forEachShell(t, func(t *testing.T, _ string, template func(Options, string) *Template) {
		for _, c := range []struct {
			options             Options
			text, records, want string
		}{
			{Options{}, `printf '<%s>' {} $# $(({%} - 1)) '{#}'; eval printf {#}`, "a", "<a><0><2><7>7"},
			{Options{}, `printf '<%s>' $(($(wc -c < {}) + 1))`, "/dev/null", "<1>"},
			{Options{}, `x={}; printf '<%s>' $(({} + 1)) $((x * 2)); eval printf {}`, "4", "<5><8>4"},
			{Options{}, "cat <<'E'\n$x {}\nE", "a.b", "$x a.b\n"},
			{many, `for x; do printf '<%s>' "$x"; done`, "a b|c", "<a b><c>"},
			{Options{}, `sh -c 'printf "<%s>" "$1"' _ {}`, "a;b", "<a;b>"},
			{pair, `x={}; printf '<%s>' {} "{}" "$x" {2}`, "a\x00b c", "<a><b c><a b c><a b c><b c>"},
			{many, `printf '<%s>' {} - "{}"`, "a b|*", "<a b><*><-><a b><*>"},
			{many, `printf '<%s>' 'x {}'{.}-{#} | cat`, "a.b|$c", "<x a.ba-7><x $c$c-7>"},
			{many, `for x in {}; do printf '<%s>' "$x"; done`, "a b|c", "<a b><c>"},
			{many, "f() { printf %s \"`printf '<%s>' \\\"a\\\" x{} {}`\"; }; f", "a b|c", "<a><xa b><xc><a b><c>"},
		} {
			if got := runIn(t, t.TempDir(), expand(t, template(c.options, c.text), strings.Split(c.records, "|")...)); got != c.want {
				t.Errorf("%s prints %q, want %q", c.text, got, c.want)
			}
		}
	})
}

func TestScriptKeepsItsOwnArguments(t *testing.T) {
	tmpl := parse(t, Options{}, "sh", "-c", `echo {} "$0" "$@" ${#}`, "zero", "one", "{.}")
	if got, want := runIn(t, t.TempDir(), expand(t, tmpl, "a.b")), "a.b zero one a 2\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLargeScriptsRun(t *testing.T) {
	job := Job{Records: numbers(20000)}
	forEachShell(t, func(t *testing.T, _ string, template func(Options, string) *Template) {
		for _, text := range []string{"echo {}", "echo ''{}''"} {
			argv, used, err := template(Options{Many: true}, text).Expand(job, 200<<10)
			if size, longest := measure(argv); err != nil || used < 1000 || size > 200<<10 || longest > maxArgument() {
				t.Fatalf("%s: %d records take %d bytes, the longest argument %d; error %v", text, used, size, longest, err)
			}
			if got := runIn(t, t.TempDir(), argv); got != strings.Join(job.Records[:used], " ")+"\n" {
				t.Errorf("%s prints %.50q", text, got)
			}
		}
	})
}

func TestShellStatuses(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	for text, want := range map[string]int{"(exit {}) | cat": 3, "echo {} | grep x": 1, "echo {} | grep x | cat": 0} {
		argv, status := expand(t, parse(t, Options{Shell: true}, text), "3"), 0
		if exit := (*exec.ExitError)(nil); errors.As(exec.Command(argv[0], argv[1:]...).Run(), &exit) {
			status = exit.ExitCode()
		}
		if status != want {
			t.Errorf("%s exits %d, want %d", text, status, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	refused := func(o Options, want string, argv ...string) {
		t.Helper()
		tmpl, err := Parse(argv, o)
		if err == nil {
			_, _, err = tmpl.Expand(Job{Records: []string{"a[$(id)]"}}, ample)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want one with %q", argv, err, want)
		}
	}
	for want, scripts := range map[string][]string{
		"arithmetic":         {"echo $(({} + 1))", "(( {} ))", "let x={}", "[[ {} -eq 1 ]]", `echo $(( $(echo "{}") ))`, "for ((i={};;)); do :; done"},
		"subscript":          {"echo ${a[{}]}", "a[{}]=1", "a=([{}]=1)", "echo ${a:{}}"},
		"name of a variable": {"read {}", "unset {}", "printf -v {} x", "[ -v {} ]", "[[ -v {} ]]"},
		"in this":            {"declare {}", "declare -i x={}", "local -a x={}"},
		"eval":               {"eval echo {}", "command eval '{}'", "{}"},
		"nested shell":       {"sh -c 'echo {}'", "find . | xargs bash -ec \"echo {}\""},
		"another shell":      {"sh <<E\necho {}\nE", "bash <<< 'echo {}'", "echo rm {} | sh"},
		"trap":               {"trap 'rm {}' EXIT"},
		"here-document":      {"cat <<'E'\n{}\nE", "cat <<\\E\n{}\nE"},
		"after >&":           {"echo >&{}"},
		"backslash":          {`echo \{}`, `echo "\{}"`},
		"does not parse":     {"echo '{}", "if {}"},
	} {
		for _, text := range scripts {
			refused(Options{Shell: true}, want, text)
			refused(Options{}, want, "nice", "bash", "-c", text)
		}
	}
	for _, text := range []string{"echo a;", "echo # comment", "for x in a; do :; done", "eval"} {
		refused(Options{Shell: true}, "{}", text)
	}
	for _, text := range []string{"x={}", "cat > {}.out", `echo "{}$(cat {})"`} {
		refused(Options{Shell: true, Many: true}, "for x in {}", text)
	}
	refused(Options{}, "whole script", "sh", "-c")
	refused(Options{}, "not POSIX", "fish", "-c", "echo {}")
	refused(Options{}, "as a number", "zsh", "-c", "printf %d {}")
}

func TestShow(t *testing.T) {
	for _, c := range []struct{ record, want string }{
		{"d/a.txt", `sh -c 'gzip < d/a.txt > "a.gz"'`},
		{"d d/a.txt", `sh -c 'gomap_1=${1}; shift 1; gzip < "${gomap_1}" > "a.gz"' sh 'd d/a.txt'`},
	} {
		line, _, err := parse(t, Options{}, "sh", "-c", `gzip < {} > "{/.}.gz"`).Show(Job{Records: []string{c.record}}, ample)
		if line != c.want || err != nil {
			t.Errorf(" got %s, %v\nwant %s", line, err, c.want)
		}
	}
}
