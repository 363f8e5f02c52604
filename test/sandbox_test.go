package test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang is a failure with a name.
const patience = 60 * time.Second

// A sandbox is the folder of one test. A variable that names it marks the
// test's processes, wherever they end up in the process tree.
type sandbox string

// needGomap installs gomap, or skips the test where its shell lines cannot run.
func needGomap(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	must(t, install())
}

// newSandbox returns an empty sandbox that is closed when t ends.
func newSandbox(t *testing.T) sandbox {
	t.Helper()
	needGomap(t)
	s := sandbox(t.TempDir())
	must(t, os.Mkdir(s.path(".tmp"), 0o777))
	t.Cleanup(func() {
		if err := s.close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func (s sandbox) path(name string) string { return filepath.Join(string(s), name) }

func (s sandbox) mark() string { return "SANDBOX=" + string(s) }

// environ is a whole environment. Nothing else is inherited: PYTHONUNBUFFERED,
// for one, would hide faults.
func (s sandbox) environ() []string {
	return []string{
		s.mark(),
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TMPDIR=" + s.path(".tmp"),
		"LC_ALL=C",
		// A worker's status would not show a race, so reports go to files.
		"GORACE=atexit_sleep_ms=0 log_path=" + s.path(".race"),
	}
}

// command returns a command that runs a shell line in the sandbox.
func (s sandbox) command(line string) *exec.Cmd {
	cmd := exec.Command("bash", bashArgs(line)...)
	cmd.Dir, cmd.Env = string(s), s.environ()
	return cmd
}

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// run runs a shell line in the sandbox, and returns its status.
func (s sandbox) run(t tester, line string) int {
	t.Helper()
	cmd := s.command(line)
	s.start(t, cmd)
	return s.wait(t, cmd)
}

// start starts cmd in a process group of its own, and keeps its stderr for wait.
func (s sandbox) start(t tester, cmd *exec.Cmd) {
	t.Helper()
	stderr, err := os.Create(s.path(".stderr"))
	must(t, err)
	defer stderr.Close()
	cmd.Stderr, cmd.SysProcAttr = stderr, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
}

// wait logs the stderr of cmd, and returns its status.
func (s sandbox) wait(t tester, cmd *exec.Cmd) int {
	t.Helper()
	watchdog := time.AfterFunc(patience, s.kill)
	status, err := exitStatus(cmd.Wait())
	if stderr := contents(s.path(".stderr")); stderr != "" {
		t.Logf("stderr: %s", stderr)
	}
	if !watchdog.Stop() {
		t.Fatalf("still running after %v", patience)
	}
	must(t, err)
	return status
}

func bashArgs(line string) []string {
	const await = `await() { until "$@"; do sleep 0.01; done; }; `
	return []string{"--norc", "-o", "pipefail", "-c", await + line}
}

// processes lists the live processes of the sandbox. It finds none without /proc.
func (s sandbox) processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && strings.Contains(procFile(pid, "environ"), s.mark()+"\x00") {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procFile(pid int, name string) string {
	return contents(filepath.Join("/proc", strconv.Itoa(pid), name))
}

// survivors waits for the processes of the sandbox to end, and names those that don't.
func (s sandbox) survivors(wait time.Duration) (commands []string) {
	if eventually(wait, func() bool { return len(s.processes()) == 0 }) {
		return nil
	}
	for _, pid := range s.processes() {
		commands = append(commands, strings.TrimSpace(strings.ReplaceAll(procFile(pid, "cmdline"), "\x00", " ")))
	}
	return commands
}

// kill kills the processes of the sandbox.
func (s sandbox) kill() {
	eventually(patience, func() bool {
		pids := s.processes()
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return len(pids) == 0
	})
}

// close reports the processes, temporary files and data races that were left.
func (s sandbox) close() error {
	var faults []error
	for _, command := range s.survivors(patience / 4) {
		faults = append(faults, fmt.Errorf("a process was left: %s", command))
	}
	s.kill()
	files, _ := os.ReadDir(s.path(".tmp"))
	for _, file := range files {
		faults = append(faults, fmt.Errorf("a temporary file was left: %s", file.Name()))
	}
	reports, _ := filepath.Glob(s.path(".race.*"))
	for _, report := range reports {
		faults = append(faults, errors.New(contents(report)))
	}
	return errors.Join(faults...)
}

// eventually reports whether done becomes true within the wait.
func eventually(wait time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(wait); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// exitStatus turns the error of a command that ran into the status a shell would give.
func exitStatus(err error) (int, error) {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return exit.ExitCode(), nil
}

// compare describes the first difference between two outputs, if there is one.
func compare(got, want string) error {
	if got == want {
		return nil
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	return fmt.Errorf("got %d bytes, want %d; from byte %d, got %.40q, want %.40q", len(got), len(want), i, got[i:], want[i:])
}

// contents returns what is in a file, or nothing if it cannot be read.
func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
