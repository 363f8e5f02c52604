package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// patience is how long a test waits for what should come at once.
const patience = 30 * time.Second

// binDir holds the real gomap, which is built when a test first needs it.
var binDir string

var build = sync.OnceValue(func() error {
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-X github.com/gomap/gomap/cmd.version=v9.9.9", "-o", binDir+"/gomap", "..")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "gomap-cmd-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// program returns a command that runs in an empty directory, with gomap on its
// PATH. It makes the test parallel.
func program(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	t.Cleanup(cancel)
	c := exec.CommandContext(ctx, name, args...)
	c.Dir = t.TempDir()
	c.Env = []string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "HOME=" + c.Dir, "TERM=vt100", "PS1=$ ", "HISTFILE="}
	return c
}

// A session is an interactive shell on a pseudo-terminal of 40 columns.
type session struct {
	t   *testing.T
	dir string
	tty *os.File

	mu     sync.Mutex
	output []byte
	seen   int // how much of output has been expected
}

func newSession(t *testing.T, shell string, args ...string) *session {
	t.Helper()
	c := program(t, shell, args...)
	tty, err := pty.StartWithSize(c, &pty.Winsize{Rows: 24, Cols: 40})
	if err != nil {
		t.Fatal(err)
	}
	s := &session{t: t, dir: c.Dir, tty: tty}
	go func() { _, _ = tty.WriteTo(s) }() // it ends with an error, when the shell does
	t.Cleanup(func() {
		_ = c.Process.Signal(syscall.SIGHUP) // a shell passes it on to its jobs
		_ = c.Wait()                         // and dies of it
		tty.Close()
	})
	return s
}

func newBash(t *testing.T) *session {
	t.Helper()
	s := newSession(t, "bash", "--norc", "--noprofile", "--noediting")
	s.expect(`\$ $`)
	return s
}

func (s *session) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(s.output, p...)
	return len(p), nil
}

func (s *session) transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

func (s *session) send(keys string) {
	s.t.Helper()
	if _, err := s.tty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never came: %s\n%q", what, s.transcript())
		}
	}
}

// expect waits for pattern, after whatever was last expected, and returns its
// last group.
func (s *session) expect(pattern string) string {
	s.t.Helper()
	re := regexp.MustCompile(pattern)
	var group string
	s.await(pattern, func() bool {
		text := s.transcript()[s.seen:]
		at := re.FindStringSubmatchIndex(text)
		if at != nil {
			s.seen += at[1]
			group = text[at[len(at)-2]:at[len(at)-1]]
		}
		return at != nil
	})
	return group
}

// expectStatus waits for a prompt, and checks the status of the last command.
func (s *session) expectStatus(want string) {
	s.t.Helper()
	s.expect(`\$ $`)
	s.send("echo status=$?\n")
	if got := s.expect(`status=(\d+)\r`); got != want {
		s.t.Errorf("the status is %s, want %s\n%q", got, want, s.transcript())
	}
}

// screen returns the transcript without the lines that were erased.
func (s *session) screen() string {
	return regexp.MustCompile(`[^\n]*\r\x1b\[K`).ReplaceAllString(s.transcript(), "")
}

func (s *session) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name)) // not there yet: empty
	return string(text)
}

// awaitState waits until the state that ps gives for pid is one of states. That
// of a process that is gone is Z.
func (s *session) awaitState(pid, states string) {
	s.t.Helper()
	s.await("state "+states+" of process "+pid, func() bool {
		out, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
		if errors.Is(err, exec.ErrNotFound) {
			s.t.Skip(err)
		}
		return strings.Contains(states, (strings.TrimSpace(string(out)) + "Z")[:1])
	})
}
