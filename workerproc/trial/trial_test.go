//go:build linux && (amd64 || arm64)

package trial

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestScriptsWorkUnhindered(t *testing.T) {
	for name, script := range map[string]string{
		"sort":    `sort`,
		"bash":    `f=$(mktemp); trap 'rm "$f"' EXIT; cat /dev/stdin >"$f"; touch "$f"; cat <(sort "$f") >/dev/stdout; echo noise >/dev/stderr`,
		"mkdir":   `mkdir -m 300 "$TMPDIR/d" && cat >"$TMPDIR/d/f" && mv "$TMPDIR"/d/{f,g} && sort "$TMPDIR/d/g"`,
		"timeout": `timeout 0.01 sleep 100; [ $? = 124 ] && sort`,
		"flock":   `flock / sort`,
		"perl":    `perl -e 'print sort <>'`,
		"python3": `python3 -B -c 'import subprocess, threading; threading.Thread(target=subprocess.run, args=["sort"]).start()'`,
		"node":    `node -e 'process.stdin.pipe(require("child_process").spawn("sort", {stdio: ["pipe", 1]}).stdin)'`,
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				t.Skip(err)
			}
			t.Setenv("SHELL", "/bin/sh") // or bash asks the name service, by a socket
			t.Setenv("HOME", "/")
			if r := shell(t, ample, script); r.End != Exited || r.Status != 0 || string(r.Stdout) != "a\nb\n" || r.Hindered {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestAttempts(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(dir)
	for script, overwrites := range map[string]bool{
		`cat >other; cat >out`:          true,
		`cat 1<>"${1#*=}"`:              true,
		`cat >>new; mv new out`:         true,
		`unlink out; cat >>out`:         true,
		`cat >>out; cat out; touch new`: false,
	} {
		must(0, os.WriteFile("new", nil, 0o600))
		r := shell(t, ample, script, "--to=out")
		if !r.Hindered || slices.Contains(r.Overwrote, filepath.Join(dir, "out")) != overwrites {
			t.Errorf("%s: got %+v", script, r)
		}
	}
}

func TestScratchFilesElsewhere(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, script := range []string{
		`f=$(mktemp ./XXXXXX); tac >"$f"; cat "$f"; unlink "$f" && ! cat "$f"`,
		`python3 -B -c 'import multiprocessing, sys; sys.stdout.writelines(multiprocessing.Pool(2).map(str, sorted(sys.stdin)))'`,
	} {
		if r := shell(t, ample, script); r.Status != 0 || string(r.Stdout) != "a\nb\n" || len(r.Overwrote) > 0 {
			t.Errorf("%s: got %+v", script, r)
		}
	}
	if made := must(os.ReadDir(dir)); len(made) > 0 {
		t.Errorf("%v was made", made)
	}
}

func TestLocksAreNotTaken(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock")
	must(0, os.WriteFile(file, nil, 0o600))
	const script = `flock "$1" flock -n "$1" true`
	if r := shell(t, ample, script, file); r.Status != 0 {
		t.Errorf("the first lock held: %+v", r)
	}
	if exec.Command("bash", "-c", script, "bash", file).Run() == nil {
		t.Error("it does not hold outside the sandbox either")
	}
}

func TestLimits(t *testing.T) {
	for script, tt := range map[string]struct {
		limit func(*Limits)
		want  End
	}{
		`while :; do :; done`:                  {func(l *Limits) { l.Time = 100 * time.Millisecond }, TooSlow},
		`sleep 1000`:                           {func(l *Limits) { l.Idle, l.Time = 50*time.Millisecond, time.Hour }, TooSlow},
		`yes`:                                  {func(*Limits) {}, TooLarge},
		`perl -e '$x = "x" x 5e7; sleep 1000'`: {func(l *Limits) { l.Memory = 30 << 20 }, TooLarge},
	} {
		limits := ample
		tt.limit(&limits)
		if r := shell(t, limits, script); r.End != tt.want {
			t.Errorf("%s: got %+v, want the end %v", script, r, tt.want)
		}
	}
	limits := ample
	limits.Memory = 30 << 20
	if r := shell(t, limits, `head -c 40M /dev/zero >"$TMPDIR/large"`); r.Status != 128+int(unix.SIGXFSZ) {
		t.Errorf("a large file: got %+v", r)
	}
}

func TestShortSleepsAreSkipped(t *testing.T) {
	for _, script := range []string{
		`for i in {1..100}; do sleep 4; done`,
		`perl -e 'sleep 4, select undef, undef, undef, 4 for 1..100'`,
		`python3 -B -c 'import time; [time.sleep(4) for _ in range(100)]'`,
	} {
		if r := shell(t, ample, script); r.End != Exited || r.Status != 0 {
			t.Errorf("%s: got %+v", script, r)
		}
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	r := shell(t, ample, `setsid sleep 1000 >/dev/null & echo $!; set -m; sleep 1000 >/dev/null & echo $!`)
	pids := strings.Fields(string(r.Stdout))
	if len(pids) != 2 {
		t.Fatalf("got %+v", r)
	}
	for _, pid := range pids {
		if _, err := os.Stat(fmt.Sprint("/proc/", pid)); err == nil {
			t.Errorf("process %s is still there", pid)
		}
	}
}

func TestKeeperCleansUpWhenLeftAlone(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	endless := Limits{Time: time.Hour, Idle: time.Hour}
	if r := try(ctx, t, Request{Limits: endless}, "sh", "-c", `: >"$TMPDIR/f"; sleep 1000`); r.End != TooSlow {
		t.Errorf("got %+v", r)
	}
}
