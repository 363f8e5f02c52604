package node

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gomap/gomap/internal/frame"
	"github.com/gomap/gomap/workerproc/protocol"
)

// These tests stand shell scripts in for nodes. Real ones are in test/cluster_test.go.

func TestMain(m *testing.M) {
	if GuardRequested() {
		os.Exit(Guard())
	}
	os.Exit(m.Run())
}

// nodeGreeting returns shell text that greets as a node of the given version.
func nodeGreeting(version int) string {
	var escaped strings.Builder
	ready := frame.Append(nil, frame.Ready, encodeNote(greeting{version, "far", 12}))
	for _, b := range frame.Append(ready, frame.Beat, nil) {
		fmt.Fprintf(&escaped, `\%03o`, b)
	}
	return "printf '" + escaped.String() + "'; "
}

func dialScript(ctx context.Context, script string, stderr io.Writer) (*Remote, error) {
	return Dial(ctx, []string{"sh", "-c", script}, "", stderr)
}

func TestDialSaysWhatIsWrong(t *testing.T) {
	const listen = "cat >/dev/null"
	for name, c := range map[string]struct{ script, want string }{
		"no gomap":           {"exit 127", "gomap was not found on the node: sh exited 127"},
		"no gomap on stdout": {"echo no such file; exit 127", `not found on the node: sh exited 127 and printed "no such file\n"`},
		"failure":            {"exit 255", "sh exited 255 before gomap answered"},
		"failure on stdout":  {"echo denied; exit 1", `sh exited 1 before gomap answered, and printed "denied\n"`},
		"signal":             {"kill -9 $$", "sh was killed by SIGKILL before"},
		"login text":         {`printf 'Restricted\033[0m\n'; ` + nodeGreeting(protocol.Version) + listen, `before gomap answered: "Restricted\x1b[0m\n" (`},
		"one blank line":     {"echo; " + nodeGreeting(protocol.Version) + listen, `before gomap answered: "\n" (`},
		"echo":               {"cat", "must not use a terminal"},
		"version":            {nodeGreeting(protocol.Version+1) + listen, fmt.Sprintf("protocol %d, and this one %d", protocol.Version+1, protocol.Version)},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := dialScript(t.Context(), c.script, io.Discard); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
	if _, err := Dial(t.Context(), []string{"/no/such/launcher"}, "", io.Discard); err == nil || !strings.Contains(err.Error(), "/no/such/launcher: command not found") {
		t.Errorf("a missing launcher gave %v", err)
	}
}

// launcherPID is a stderr that takes the pid which a script prints there.
type launcherPID func(pid int)

func (f launcherPID) Write(p []byte) (int, error) {
	if pid, err := strconv.Atoi(string(bytes.TrimSpace(p))); err == nil {
		f(pid)
	}
	return len(p), nil
}

func TestCancelledDialEndsTheLauncher(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pid int
	_, err := dialScript(ctx, "echo $$ >&2; exec sleep 1000", launcherPID(func(p int) { pid = p; cancel() }))
	if !errors.Is(err, context.Canceled) || syscall.Kill(pid, 0) == nil {
		t.Errorf("got %v, and launcher %d answers a signal with %v", err, pid, syscall.Kill(pid, 0))
	}
}

func TestCloseEndsAStoppedLauncherThatIgnoresTERM(t *testing.T) {
	var pid int
	script := "trap '' TERM; echo $$ >&2; " + nodeGreeting(protocol.Version) + "kill -STOP $$; exec sleep 1000"
	r, err := dialScript(t.Context(), script, launcherPID(func(p int) { pid = p }))
	if err != nil {
		t.Fatal(err)
	}
	if r.Hostname != "far" || r.CPUs != 12 || r.RoundTrip <= 0 {
		t.Errorf("got %q with %d CPUs, %v away", r.Hostname, r.CPUs, r.RoundTrip)
	}
	p, err := r.Spawn(nil)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = p.Write(make([]byte, 64<<20)) }()
	for range 100_000 { // more than the link holds
		p.Signal(syscall.SIGCONT)
	}
	r.Close()
	if status := p.Wait(); status != protocol.StatusError || r.Err() != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("status %d, Err %v, and launcher %d answers a signal with %v", status, r.Err(), pid, syscall.Kill(pid, 0))
	}
}

func TestDroppedLinkIsKnownBeforeWorkersFail(t *testing.T) {
	var stderr bytes.Buffer
	r, err := dialScript(t.Context(), nodeGreeting(protocol.Version)+"grep -qa Env; printf 'Broken pipe' >&2; exit 255", &stderr)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	p, err := r.Spawn(nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := p.Read(make([]byte, 1)); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("the worker's link gave %v", err)
	}
	if got, want := fmt.Sprint(r.Err()), "its link dropped: sh exited 255"; got != want || stderr.String() != "Broken pipe" {
		t.Errorf("got %q after %q, want %q after the launcher's last words", got, &stderr, want)
	}
	if pid, status := p.PID(), p.Wait(); pid != 0 || status != protocol.StatusError {
		t.Errorf("the worker has pid %d and status %d", pid, status)
	}
	if _, err := r.Spawn(nil); !errors.Is(err, r.Err()) {
		t.Errorf("a later Spawn gave %v", err)
	}
}

func TestASignalEndsTheWaitForAWorkerBehindAStalledLink(t *testing.T) {
	r, err := dialScript(t.Context(), nodeGreeting(protocol.Version)+`while printf 'b\0\0\0\0'; do sleep 0.1; done`, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	p, err := r.Spawn(nil)
	if err != nil {
		t.Fatal(err)
	}
	p.Signal(syscall.SIGTERM)
	if status := p.Wait(); status != protocol.StatusError || r.Err() != nil {
		t.Errorf("status %d, Err %v", status, r.Err())
	}
}
