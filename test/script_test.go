package test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var prebuilt = flag.String("gomap", "", "test this `binary` instead of building one")

// binDir comes first in the PATH of every test. It holds gomap and python3.
var binDir string

func TestMain(m *testing.M) {
	var err error
	binDir, err = os.MkdirTemp("", "gomap-test-")
	// Every path in these tests, and that of -gomap, starts at the top of the checkout.
	if err = errors.Join(err, os.Chdir("..")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// install fills binDir, the first time that a test needs it.
var install = sync.OnceValue(func() error {
	// The test cache missed the move in TestMain, and would watch the wrong files.
	_ = os.Chdir(".")
	// A version manager's shim is slow to start, and needs the real HOME.
	if python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output(); err == nil {
		if err := os.Symlink(string(python), filepath.Join(binDir, "python3")); err != nil {
			return err
		}
	}
	gomap := filepath.Join(binDir, "gomap")
	if *prebuilt != "" {
		path, err := filepath.Abs(*prebuilt)
		return errors.Join(err, os.Symlink(path, gomap))
	}
	// The test cache sees what this process opens, but not what the compiler does.
	for _, dir := range []string{"cmd", "hooks", "internal", "pipeline", "workerproc"} {
		_ = filepath.WalkDir(dir, func(string, fs.DirEntry, error) error { return nil })
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(racing()), "-o", gomap, ".")
	if !racing() {
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building gomap: %w\n%s", err, out)
	}
	return nil
})

// racing reports whether this test has the race detector.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// TestScript runs the transcripts in testdata/script. Each has a sandbox, so it
// fails if it leaves a process, a temporary file or a data race behind. Besides
// testscript's own commands they have these, where LINE is run by bash with pipefail:
//
//	run LINE                     LINE exits 0
//	exits STATUS LINE            LINE exits with STATUS, which is 128+n for signal n
//	prints [TEXT...]             the last stdout was exactly these lines
//	same FILE [FLAG...] COMMAND  gomap FLAG... COMMAND gives the bytes and status of
//	                             COMMAND alone, with FILE as stdin and through a pipe
//
// Files in the archive that start with #! are executable, and LINE can call
// "await COMMAND..." to wait until a condition holds.
func TestScript(t *testing.T) {
	needGomap(t)
	testscript.Run(t, testscript.Params{
		Dir:                filepath.Join("testdata", "script"),
		RequireUniqueNames: true,
		Setup:              setUpScript,
		Condition: func(name string) (bool, error) {
			switch name {
			case "root":
				return os.Geteuid() == 0, nil
			case "mounts":
				return exec.Command("unshare", "-rm", "mount", "-t", "ramfs", "none", binDir).Run() == nil, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"run":    command(1, func(ts *testscript.TestScript, args []string) { exits(ts, append([]string{"0"}, args...)) }),
			"exits":  command(2, exits),
			"prints": command(0, prints),
			"same":   command(2, same),
		},
	})
}

func setUpScript(env *testscript.Env) error {
	box := sandbox(env.WorkDir)
	env.Vars = append(env.Vars, box.environ()...)
	env.Defer(func() {
		if err := box.close(); err != nil {
			env.T().Fatal(err)
		}
	})
	// Wait out any fork that caught a script open for writing, which would make it busy.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	return filepath.WalkDir(env.WorkDir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(contents(path), "#!") {
			return os.Chmod(path, 0o755)
		}
		return err
	})
}

// command makes a script command that takes at least least arguments.
func command(least int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes %d or more arguments, and no !", least)
		}
		do(ts, args)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("the shell line must be quoted")
	}
	if got := shell(ts, args[1]); strconv.Itoa(got) != args[0] {
		ts.Fatalf("got status %d, want %s", got, args[0])
	}
}

func prints(ts *testscript.TestScript, lines []string) {
	if got, want := ts.ReadFile("stdout"), strings.Join(append(lines, ""), "\n"); got != want {
		ts.Fatalf("got %.500q, want %q", got, want)
	}
}

func same(ts *testscript.TestScript, args []string) {
	file, plain, gomap := args[0], args[len(args)-1], "gomap "+strings.Join(args[1:], " ")
	status := shell(ts, plain+" < "+file+" > .want")
	for _, line := range []string{gomap + " < " + file, gomap + " < <(cat " + file + ")"} {
		if got := shell(ts, line+" > .got"); got != status {
			ts.Fatalf("%s: got status %d, want %d", line, got, status)
		}
		if err := compare(ts.ReadFile(".got"), ts.ReadFile(".want")); err != nil {
			ts.Fatalf("%s: %v", line, err)
		}
	}
}

// shell runs a line of a transcript, and returns its status.
func shell(ts *testscript.TestScript, line string) int {
	watchdog := time.AfterFunc(patience, sandbox(ts.Getenv("WORK")).kill)
	err := ts.Exec("bash", bashArgs(line)...)
	if !watchdog.Stop() {
		ts.Fatalf("still running after %v", patience)
	}
	status, err := exitStatus(err)
	ts.Check(err)
	return status
}
