//go:build linux && (amd64 || arm64)

package trial

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const noLandlock = "TEST_WITHOUT_LANDLOCK"

// TestMain lets this binary be a keeper, or a command that has one effect.
func TestMain(m *testing.M) {
	switch {
	case Requested():
		os.Exit(Keep())
	case len(os.Args) == 4 && os.Args[1] == "effect":
		_ = effects[os.Args[2]].cause(os.Args[3]) // the test looks for itself
		os.Stdout.WriteString("went on\n")
		os.Exit(0)
	case len(os.Args) > 1 && os.Args[1] == noLandlock:
		hideLandlock()
		panic(syscall.Exec(os.Args[0], append(os.Args[:1], os.Args[2:]...), append(os.Environ(), noLandlock+"=1")))
	}
	_ = os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0") // or each keeper sleeps for a second
	m.Run()
}

// hideLandlock makes the kernel answer this thread as one without Landlock would.
func hideLandlock() {
	runtime.LockOSThread()
	code := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // else the next call fails
	program := &unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		panic(errno)
	}
}

var ample = Limits{Time: time.Minute, Idle: time.Minute, Output: 1 << 20}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// try runs a trial, and fails the test if that leaves anything in TMPDIR.
func try(ctx context.Context, t *testing.T, request Request, argv ...string) (r Result) {
	t.Helper()
	tmp := t.TempDir()
	r = must(DecodeResult(Run(ctx, argv, append(os.Environ(), "TMPDIR="+tmp), request.Encode())))
	if left := must(os.ReadDir(tmp)); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
	if hidden := os.Getenv(noLandlock) != ""; hidden != (r.End == NotRun) {
		if !hidden && strings.Contains(r.Why, "Landlock") {
			t.Skip(r.Why)
		}
		t.Fatalf("with Landlock hidden: %v; got %+v", hidden, r)
	}
	return r
}

func shell(t *testing.T, limits Limits, script string, args ...string) Result {
	t.Helper()
	return try(t.Context(), t, Request{Input: []byte("b\na\n"), Limits: limits}, append([]string{"bash", "-c", script, "bash"}, args...)...)
}

func TestWithoutPrivilege(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run without")
	}
	dir := must(os.MkdirTemp("", "unprivileged"))
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "test")
	_, _ = os.WriteFile(binary, must(os.ReadFile(os.Args[0])), 0o755), os.Chmod(dir, 0o777) // or it cannot start
	again := exec.Command(binary, "-test.run=TestEffects|TestScripts")
	again.Dir, again.Env = dir, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + dir}
	again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWithoutLandlock(t *testing.T) {
	if out, err := exec.Command(os.Args[0], noLandlock, "-test.run=TestEffects").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
