package script

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func run(t *testing.T, argv []string) (stdout string, status int) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = strings.NewReader("a 1\nb 2\n")
	out, err := cmd.Output()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		return string(out), exit.ExitCode()
	} else if err != nil {
		t.Fatal(err)
	}
	return string(out), 0
}

func needBash(t *testing.T) {
	t.Helper()
	if !HasBash() {
		t.Skip("bash is not installed")
	}
}

// Where no part really fails, a script must do just what plain bash does.
func TestKeepsPlainMeaning(t *testing.T) {
	needBash(t)
	for _, text := range []string{
		"cat",
		"grep x | cat",
		"grep x | grep y | wc -l",
		"LC_ALL=C /usr/bin/env grep x | cat",
		"(cat | grep x) | cat",
		"{ grep x; } | cat",
		"cat |& grep x | cat",
		"2>/dev/null grep x | </dev/null cat",
		"yes | head -1",
		"while :; do echo y; done | head -1",
		"if yes | grep -q y; then echo yes; else echo no; fi",
		"if cat | grep -q x; then echo yes; else echo no; fi",
		"cat | grep x || echo none $?",
		"cat | grep a && echo some",
		"cat | grep x && echo some",
		"cat | grep x; echo $?",
		"! cat | grep x",
		"! cat | grep a",
		"cat | (exit 141)",
		"false; echo $? | cat",
		"x=$(grep x | cat); echo $?",
		"x=`grep x | cat`; echo $?",
		"echo \"`echo \\\"a\\\" \\$0 | grep x | wc -l`\" `echo \\`echo b | cat\\` | cat`",
		"f() { grep x | cat; }; f",
		"f() { cat | cat; }; export -f f; bash -c f",
		"cat <<E | grep x | wc -l\n$(echo a | cat)\nE\necho $?",
		"true | cat <<E # comment\nbody\nE",
		"grep x |\n  cat # comment\necho $LINENO",
		"time cat | cat",
		"grep x | cat & wait $!",
		"case a in a) grep x | cat;; esac",
		"cat | grep x; echo ${PIPESTATUS[*]}",
		"echo $0 $# | cat",
		"IFS=est; set -e; grep x | cat; false; echo unreachable",
		"set -eu; grep x | cat; echo after",
		"set -e; cat | grep x; echo unreachable",
		"set -e; cat | { false; echo unreachable; }; echo unreachable",
		"set -e; grep x | while read -r l; do echo $l; done; echo after",
		"set -e; yes | head -1; false; echo unreachable",
		"set -e; ! cat | grep a; echo after $?",
		"set -e; ! cat | grep x; echo after $?",
		"set -e; if cat | grep x; then :; fi; cat | grep x || echo $?; echo $-",
		"set -e; false || echo $? | cat",
		"set -u; grep x | cat; false; echo after",
		"echo 'unclosed | cat",
	} {
		want, wantStatus := run(t, []string{"bash", "-c", text})
		if got, status := run(t, PlainArgv(text)); got != want || status != wantStatus {
			t.Errorf("%s\ngot %q, status %d; want %q, status %d", text, got, status, want, wantStatus)
		}
	}
}

func TestStatus(t *testing.T) {
	needBash(t)
	const noMatch = -1
	for text, want := range map[string]int{
		"(exit 3) | cat":                         3,
		"(exit 3) | (exit 4) | cat":              4,
		"false | grep x":                         1,
		"(echo x; exit 3) | grep x":              3,
		"(false | grep x) | cat":                 1,
		"(exit 211) | grep x":                    1,
		"grep -E '(' | cat":                      2,
		"(exit 3) | cat && echo ok":              3,
		"set -e; (exit 3) | cat; echo after":     3,
		"set -e; (exit 3) | grep x":              3,
		"cd /nonexistent && grep x":              1,
		"grep a":                                 0,
		"grep a < /nonexistent | cat":            1,
		"cat | grep a > /nonexistent/out":        1,
		"grep \"$((1 / 0))\" | cat":              1,
		"sh -c 'kill -PIPE $$' | cat":            141,
		"(sh -c 'kill -PIPE $$' | cat) | grep x": 141,
		"set -e; (exit 141) | cat; echo after":   141,
		"yes | cat | head -1":                    0,
		"LC_ALL=C grep x < /dev/null":            noMatch,
		"cat | grep a":                           0,
		"grep x || true":                         0,
		"set -euo pipefail; grep x | cat":        0,
		"grep x":                                 noMatch,
		"exec grep x":                            noMatch,
		"cut -f1 | grep x":                       noMatch,
		"grep x | grep y":                        noMatch,
		"cd / && grep x":                         noMatch,
		"cat | { cat | grep x; }":                noMatch,
		"if true; then grep x; fi":               noMatch,
		"set -euo pipefail; cat | grep x":        noMatch,
	} {
		argv, statuses := Argv(text, AllRemarks)
		_, status := run(t, argv)
		if remarks, _ := statuses.Add(status).Exit(); remarks == NoMatch {
			status = noMatch
		}
		if status != want {
			t.Errorf("%s: Argv gave %d, want %d", text, status, want)
		}
		if _, status := run(t, PlainArgv(text)); status != max(want, -want) {
			t.Errorf("%s: PlainArgv gave %d, want %d", text, status, max(want, -want))
		}
	}
}

func TestLeavesTextAlone(t *testing.T) {
	for _, text := range []string{"grep x", "a; b && c", "a | (b", "a | b; exit ${PIPESTATUS[0]}"} {
		if argv, _ := Argv(text, AllRemarks); argv[len(argv)-1] != text {
			t.Errorf("Argv(%q) = %q", text, argv)
		}
	}
}

func TestWithoutBash(t *testing.T) {
	defer func(real func() bool) { HasBash = real }(HasBash)
	HasBash = func() bool { return false }

	const text = "cat | grep x"
	argv, statuses := Argv(text, AllRemarks)
	if want := []string{"sh", "-c", text}; !slices.Equal(argv, want) {
		t.Errorf("Argv = %q, want %q", argv, want)
	}
	if _, status := run(t, argv); status != 1 || !statuses.accepts(status) {
		t.Errorf("status %d is not taken for no match", status)
	}
}

func TestProgram(t *testing.T) {
	for line, want := range map[string]string{
		"":                                      "",
		"/usr/bin/sort -n":                      "sort",
		"env":                                   "env",
		"env -i -u A B=/c sort":                 "sort",
		"nice -n 5 timeout -s KILL 3 sort":      "sort",
		"stdbuf -oL -e 0 sudo -Eu root -- sort": "sort",
		"taskset -c 0-3 busybox sort":           "sort",
		"gomap -j 2 sort":                       "sort",
		"./tool sort":                           "tool",
	} {
		if got := Program(strings.Fields(line)); got != want {
			t.Errorf("Program(%s) = %q, want %q", line, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	for line, want := range map[string]Dialect{
		"sh -c SCRIPT":                        POSIX,
		"busybox sh -c -- SCRIPT x":           POSIX,
		"/bin/bash -ec SCRIPT":                Bash,
		"bash --norc -euo pipefail -c SCRIPT": Bash,
		"bash -c -O extglob +x SCRIPT":        Bash,
		"timeout 5 env A=b zsh -fc SCRIPT":    Zsh,
		"docker run image ksh93 -c SCRIPT":    Korn,
		"fish --command SCRIPT":               Foreign,
		"bash file -c x":                      0,
		"python3 -c x":                        0,
		"grep bash -c file":                   0,
	} {
		argv := strings.Fields(line)
		call, ok := Find(argv)
		if ok != (want != 0) || call.Dialect != want || ok && argv[call.Script] != "SCRIPT" {
			t.Errorf("Find(%s) = %+v, %v", line, call, ok)
		}
	}
}
