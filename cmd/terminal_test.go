package cmd

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// gated answers a record N once the file goN exists, and fails on the record "bad".
const gated = `echo "pid $$ has $1" >&2
until [ -e "go$1" ]; do sleep 0.02; done
[ "$1" != bad ] && echo "result $1"
`

func TestBar(t *testing.T) {
	for name, tt := range map[string]struct {
		last   string
		end    func(*session)
		status string
		out    string
	}{
		"success": {"3", func(s *session) { s.write("go3", "") }, "0", "result 1\nresult 2\nresult 3\n"},
		"failure": {"bad", func(s *session) { s.write("gobad", "") }, "1", "result 1\nresult 2\n"},
		"Ctrl-C":  {"3", func(s *session) { s.send("\x03") }, "130", "result 1\nresult 2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newBash(t)
			s.write("gated", gated)
			s.write("in", "1\n2\n"+tt.last+"\n")
			s.write("go1", "")
			s.send("gomap -j1 -x sh gated <in >out\n")
			s.expect(`\d\d% \[[=>]+\.+\] .*left`)
			s.write("go2", "")
			s.expect(`\r\x1b\[Kpid \d+ has ` + tt.last + `\r\n +\d\d% \[`)
			s.await("the second result", func() bool { return strings.Contains(s.read("out"), "result 2") })
			tt.end(s)
			s.expectStatus(tt.status)

			if screen := s.screen(); strings.ContainsAny(screen, "%\x1b") || strings.Count(screen, "\npid ") != 3 {
				t.Errorf("the screen is not clean:\n%s", screen)
			}
			if wide := regexp.MustCompile(`\d% [^\r^]{35,}`).FindString(s.transcript()); wide != "" {
				t.Errorf("the bar would wrap: %q", wide)
			}
			if got := s.read("out"); got != tt.out {
				t.Errorf("stdout is %q, want %q", got, tt.out)
			}
		})
	}
}

func TestBarBelowResults(t *testing.T) {
	s := newBash(t)
	s.write("halves", `printf 'result '; until [ -e "go$1" ]; do sleep 0.02; done; echo "$1"`)
	s.write("gated", gated)
	s.send("gomap -j1 sh -c 'sh gated {} 2>/dev/null; sh halves {}b' ::: 1 2\n")
	s.expect(`0 of 2`)
	s.write("go1", "")
	s.expect(`result 1\r\n(?s:.*)result `)
	s.write("go1b", "")
	s.expect(`1 of 2`)
	s.write("go2", "")
	s.write("go2b", "")
	s.expectStatus("0")
	if screen := s.screen(); !strings.Contains(screen, "\nresult 1\r\nresult 1b\r\nresult 2\r\nresult 2b\r\n") || strings.Contains(screen, " of ") {
		t.Errorf("the screen is not clean:\n%s", screen)
	}
}

func TestCtrlCStopsAShellLoop(t *testing.T) {
	s := newBash(t)
	s.write("gated", gated)
	s.send("bash -c 'for i in 1 2; do gomap sh gated ::: $i; done'\n")
	pid := s.expect(`pid (\d+) has 1`)
	s.send("\x03")
	s.expectStatus("130")
	s.awaitState(pid, "Z")
	if screen := s.screen(); strings.Contains(screen, "gomap:") {
		t.Errorf("gomap was not silent:\n%s", screen)
	}
}

func TestSecondCtrlCKills(t *testing.T) {
	s := newBash(t)
	s.write("stubborn", "trap 'echo no >refused' INT TERM\n"+gated)
	s.send("gomap sh stubborn ::: 1\n")
	pid := s.expect(`pid (\d+) has 1`)
	s.send("\x03")
	s.await("the first Ctrl-C", func() bool { return s.read("refused") != "" })
	s.send("\x03")
	s.expectStatus("130")
	s.awaitState(pid, "Z")
}

func TestCtrlZAndFg(t *testing.T) {
	s := newBash(t)
	s.write("waits", `mkfifo gate; echo "pid $$" >&2; read x <gate; echo "$x"`)
	s.send("gomap sh waits ::: 1 >out\n")
	pid := s.expect(`pid (\d+)\r`)
	s.expect(`0s`) // the bar
	s.send("\x1a")
	s.expect(`Stopped[^$]*\$ `)
	s.awaitState(pid, "T")
	if screen := s.screen(); strings.Contains(screen, "record") {
		t.Errorf("the bar was left behind:\n%s", screen)
	}
	s.send("fg\n")
	s.awaitState(pid, "SR")
	s.write("gate", "done\n")
	s.expectStatus("0")
	if got := s.read("out"); got != "done\n" {
		t.Errorf("stdout is %q", got)
	}
}

func TestCtrlZWithNobodyToContinue(t *testing.T) {
	s := newBash(t)
	s.send("exec gomap sed s/^/got/\n")
	s.expect("gomap: reading records from the terminal")
	s.send("\x1a")
	s.expect(`\^Z`)
	s.send("1\n\x04")
	s.expect("got1")
}

func TestCompletion(t *testing.T) {
	for shell, tt := range map[string]struct {
		args  []string
		setUp string
	}{
		"bash": {[]string{"--norc", "--noprofile"}, ". /usr/share/bash-completion/bash_completion; source <(gomap --completion bash)"},
		"zsh":  {[]string{"-f"}, "autoload compinit; compinit -uD; source <(gomap --completion zsh)"},
		"fish": {[]string{"--no-config"}, "set fish_autosuggestion_enabled 0; gomap --completion fish | source"},
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := os.Stat("/usr/share/bash-completion/bash_completion"); shell == "bash" && err != nil {
				t.Skip(err)
			}
			s := newSession(t, shell, tt.args...)
			s.write("records.txt", "@r\nA\n+\nI\n")
			s.send(tt.setUp + "; echo ready >ready\n")
			s.await("the set-up", func() bool { return s.read("ready") != "" })
			s.send("gomap --unord\t--format fastq\t--inp\trec\tgoma\t-q cat >out\n")
			s.await("the completed command to run", func() bool { return s.read("out") == s.read("records.txt") })
		})
	}
}
