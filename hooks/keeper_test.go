package hooks

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// TestMain doubles as a coordinator that runs its arguments as hooks, and then
// prints what they exported.
func TestMain(m *testing.M) {
	if os.Getenv("HOOKS_TEST_COORDINATOR") == "" {
		goleak.VerifyTestMain(m)
		return
	}
	var r Registry
	for _, command := range os.Args[1:] {
		r.Add(Shell(BeforeSpawn, command))
	}
	e := Event{Output: os.Stdout}
	err := r.Run(context.Background(), BeforeSpawn, &e)
	fmt.Println(e.Env, err)
}

func coordinator(commands ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], commands...)
	cmd.Env = append(os.Environ(), "HOOKS_TEST_COORDINATOR=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Commands that print the pid of a grandchild which ignores SIGTERM.
const (
	leaves = `(trap '' TERM; sleep 600 & echo $!; wait) &`
	hangs  = leaves + " wait"
)

// A process is one that a hook has started.
type process int

func readProcess(t *testing.T, r io.Reader) (p process) {
	t.Helper()
	_, err := fmt.Fscanln(r, &p)
	check(t, err)
	p.wantAlive(t)
	return p
}

// alive is false for a zombie too: not every init reaps promptly.
func (p process) alive() bool {
	if runtime.GOOS != "linux" {
		return syscall.Kill(int(p), 0) == nil
	}
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(int(p)) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func (p process) wantAlive(t *testing.T) {
	t.Helper()
	if !p.alive() {
		t.Fatalf("process %d has ended", p)
	}
}

func (p process) wantEnd(t *testing.T) {
	t.Helper()
	eventually(t, fmt.Sprintf("process %d has ended", p), func() bool { return !p.alive() })
}

// launch runs a phase in the background, and returns the process whose pid it prints.
func launch(ctx context.Context, t *testing.T, r *Registry, p Phase) (process, <-chan error) {
	t.Helper()
	out, w, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(out.Close(), w.Close())) })
	result := make(chan error, 1)
	go func() { result <- r.Run(ctx, p, &Event{Output: w}) }()
	return readProcess(t, out), result
}

func TestCancellingAHookEndsItsTreeAndNoOther(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, Shell(BeforeSpawn, hangs))
	ctx, cancel := context.WithCancelCause(t.Context())
	cancelled, result := launch(ctx, t, r, BeforeSpawn)
	other, otherResult := launch(t.Context(), t, r, BeforeSpawn)

	cancel(os.ErrDeadlineExceeded)
	if err := <-result; !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want the context's cause", err)
	}
	cancelled.wantEnd(t)
	other.wantAlive(t)

	r.Close()
	wantMessage(t, <-otherResult, "registry was closed")
	other.wantEnd(t)
}

func TestWhatAHookLeavesRunsUntilClose(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, Shell(AfterSpawn, leaves))
	for range 2 {
		ctx, cancel := context.WithCancel(t.Context())
		server, result := launch(ctx, t, r, AfterSpawn)
		check(t, <-result)
		cancel()
		guard := process(r.keeper.guard.Process.Pid)
		server.wantAlive(t)
		r.Close()
		server.wantEnd(t)
		guard.wantEnd(t)
	}
}

func TestNothingSurvivesAKilledCoordinator(t *testing.T) {
	for name, sign := range map[string]int{"process": 1, "group": -1} {
		t.Run(name, func(t *testing.T) {
			cmd := coordinator("true", leaves, ":", hangs)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			pipe, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			out := bufio.NewReader(pipe)
			left, running := readProcess(t, out), readProcess(t, out)
			check(t, syscall.Kill(sign*cmd.Process.Pid, syscall.SIGKILL))
			wantMessage(t, cmd.Wait(), "killed")
			left.wantEnd(t)
			running.wantEnd(t)
		})
	}
}

func TestTheGuardSparesAGroupTakenOffItsList(t *testing.T) {
	k, err := newKeeper()
	check(t, err)
	var sleepers []*exec.Cmd
	for range 3 {
		cmd := exec.Command("sleep", "600")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		check(t, cmd.Start())
		sleepers = append(sleepers, cmd)
		_, err = fmt.Fprintln(k.lifeline, "+", cmd.Process.Pid)
		check(t, err)
	}
	_, err = fmt.Fprintln(k.lifeline, "-", sleepers[1].Process.Pid)
	check(t, err)
	k.close()
	check(t, sleepers[1].Process.Signal(syscall.SIGTERM))
	for i, want := range []string{"killed", "terminated", "killed"} {
		wantMessage(t, sleepers[i].Wait(), want)
	}
}

func TestAWorkerInitHookStaysInTheCallersGroup(t *testing.T) {
	server, result := launch(t.Context(), t, newRegistry(t, Shell(WorkerInit, "sleep 600 & echo $!")), WorkerInit)
	check(t, <-result)
	if pgid, err := syscall.Getpgid(int(server)); pgid != syscall.Getpgrp() {
		t.Errorf("the server is in group %d (%v), want %d", pgid, err, syscall.Getpgrp())
	}
	check(t, syscall.Kill(int(server), syscall.SIGKILL))
}

func TestNothingPilesUp(t *testing.T) {
	r := newRegistry(t, Shell(BeforeBatch, `echo "A=$$" | tee $GOMAP_ENV`))
	e := Event{Output: io.Discard}
	descriptors := func() int {
		fds, err := os.ReadDir("/dev/fd")
		check(t, err)
		return len(fds)
	}
	check(t, r.Run(t.Context(), BeforeBatch, &e))
	fds, goroutines := descriptors(), runtime.NumGoroutine()
	for range 40 {
		check(t, r.Run(t.Context(), BeforeBatch, &e))
	}
	eventually(t, "descriptors and goroutines are released", func() bool {
		return descriptors() <= fds && runtime.NumGoroutine() <= goroutines
	})
	if len(e.Env) != 1 {
		t.Errorf("Env = %q", e.Env)
	}
}
