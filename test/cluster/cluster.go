//go:build linux

// Package cluster starts real clusters of two nodes on this machine, for
// cluster_test.go. Their keys and configuration are private and temporary, their
// servers listen only on loopback, and they stop when their test ends.
package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// A Cluster is two nodes and the way to reach them.
type Cluster struct {
	// Flags make gomap use the nodes.
	Flags []string

	bin   string   // the folder that gomap is in
	enter []string // runs its arguments where the nodes can be reached
	env   []string
}

// Build builds the main package in dir, and returns a folder that has it as gomap.
func Build(t *testing.T, dir string) (bin string) {
	bin = t.TempDir()
	build := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(bin, "gomap"), dir)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	mustRun(t, build)
	return bin
}

// Plain returns a cluster whose launcher is env, which needs no server.
func Plain(_ *testing.T, bin string) Cluster {
	return Cluster{Flags: []string{"--launcher", "env", "--launcher", "env"}, bin: bin}
}

// patience bounds every wait, so that a hang is a failure with a name.
const patience = 30 * time.Second

// Await waits until done reports true.
func Await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// need skips the test unless the programs are installed. It returns the path of
// the first.
func need(t *testing.T, programs ...string) string {
	var paths []string
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil {
			path, err = exec.LookPath("/usr/sbin/" + program)
		}
		if err != nil {
			t.Skipf("%s is not installed", program)
		}
		paths = append(paths, path)
	}
	return paths[0]
}

// needNamespaces skips the test unless unshare works with these options.
func needNamespaces(t *testing.T, options ...string) {
	if out, err := exec.Command(need(t, "unshare"), append(options, "true")...).CombinedOutput(); err != nil {
		t.Skipf("private namespaces are not available: %s", out)
	}
}

// serve keeps cmd running until the test ends, and logs its output if that fails.
func serve(t *testing.T, cmd *exec.Cmd) (log string) {
	out, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("the servers printed:\n%s", contents(out.Name()))
		}
	})
	return out.Name()
}

// contents returns what is in a file, or nothing if it cannot be read.
func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// write writes a file that may be a script. No fork can catch it open, which
// would make it busy.
func write(t *testing.T, path, text string) {
	t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

func mustRun(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
