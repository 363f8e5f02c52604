//go:build linux

package test

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// A tree is a run of gomap with two workers. Each has a command, and each command
// has a child that only SIGKILL ends.
type tree struct {
	*testing.T
	box     sandbox
	gomap   *exec.Cmd
	workers []int // by slot; each leads a process group
}

// What the commands of a tree do once their children are running.
const (
	idling   = "wait"
	flooding = "yes"
	copying  = "until [ -e go ]; do sleep 0.01; done; cat"
)

// growTree runs prefix, which ends in gomap and its flags, until the tree is whole.
// Nothing reads its output.
func growTree(t *testing.T, prefix, activity string) *tree {
	if signal.Ignored(syscall.SIGHUP) || signal.Ignored(syscall.SIGINT) {
		// A signal that is caught here is back to its default in a child.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT)
	}
	tr := &tree{T: t, box: newSandbox(t)}
	script := `(trap '' HUP INT TERM; echo $PPID > worker.$GOMAP_SLOT; exec sleep 1000) > /dev/null & ` + activity
	must(t, os.WriteFile(tr.box.path("command"), []byte(script), 0o666))
	must(t, os.WriteFile(tr.box.path("in"), []byte("1\n2\n"), 0o666))
	tr.gomap = tr.box.command("exec " + prefix + " -j2 -n1 --round-robin sh command < in")
	_, stdout := pipe(t)
	tr.gomap.Stdout = stdout
	tr.box.start(t, tr.gomap)

	for _, file := range []string{"worker.1", "worker.2"} {
		var pid int
		tr.await("a command to start", func() bool {
			_, err := fmt.Sscan(contents(tr.box.path(file)), &pid)
			return err == nil
		})
		tr.workers = append(tr.workers, pid)
	}
	if activity == flooding {
		tr.await("the output to back up", func() bool { return full(stdout) })
	}
	return tr
}

func (tr *tree) await(what string, done func() bool) {
	tr.Helper()
	if !eventually(patience, done) {
		tr.Fatalf("gave up waiting for %s; stderr: %s", what, contents(tr.box.path(".stderr")))
	}
}

func (tr *tree) pid() int { return tr.gomap.Process.Pid }

func (tr *tree) signal(pid int, sig syscall.Signal) {
	tr.Helper()
	must(tr, syscall.Kill(pid, sig))
}

// stop stops the workers and all that they started.
func (tr *tree) stop() {
	for _, worker := range tr.workers {
		tr.signal(-worker, syscall.SIGSTOP)
		tr.await("a worker to stop", func() bool { return stopped(worker) })
	}
}

// expectEnd checks the status of gomap, and that it leaves nothing.
func (tr *tree) expectEnd(status int) {
	tr.Helper()
	if got := tr.box.wait(tr, tr.gomap); got != status {
		tr.Errorf("got status %d, want %d", got, status)
	}
	if left := tr.box.survivors(patience / 4); left != nil {
		tr.Errorf("these survived: %q", left)
	}
}

func TestNothingSurvives(t *testing.T) {
	deaths := []struct {
		name   string
		strike func(*tree)
		status int
	}{
		{"TERM", func(tr *tree) { tr.signal(tr.pid(), syscall.SIGTERM) }, 143},
		{"HUP", func(tr *tree) { tr.signal(tr.pid(), syscall.SIGHUP) }, 129},
		{"KILL", func(tr *tree) { tr.signal(tr.pid(), syscall.SIGKILL) }, 137},
		{"KILL of the group", func(tr *tree) { tr.signal(-tr.pid(), syscall.SIGKILL) }, 137},
	}
	states := []struct {
		name string
		grow func(*testing.T) *tree
	}{
		{"idle", func(t *testing.T) *tree { return growTree(t, "gomap", idling) }},
		{"persistent", func(t *testing.T) *tree { return growTree(t, "gomap -p", idling) }},
		{"back-pressure", func(t *testing.T) *tree { return growTree(t, "gomap --max-memory 1M", flooding) }},
		{"stopped", func(t *testing.T) *tree {
			tr := growTree(t, "gomap", idling)
			tr.stop()
			return tr
		}},
	}
	for _, state := range states {
		for _, death := range deaths {
			t.Run(state.name+"/"+death.name, func(t *testing.T) {
				t.Parallel()
				tr := state.grow(t)
				death.strike(tr)
				tr.expectEnd(death.status)
			})
		}
	}
}

func TestKilledWorkerFailsTheRun(t *testing.T) {
	for name, prefix := range map[string]string{"filter": "gomap", "persistent": "gomap -p"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := growTree(t, prefix, idling)
			tr.signal(tr.workers[0], syscall.SIGKILL)
			tr.expectEnd(125)
			if stderr := contents(tr.box.path(".stderr")); !strings.Contains(stderr, "killed by SIGKILL") {
				t.Errorf("the message is %q", stderr)
			}
		})
	}
}

// The run cannot end while its reader takes nothing, but the dead worker's tree can.
func TestKilledWorkerUnderBackPressure(t *testing.T) {
	t.Parallel()
	tr := growTree(t, "gomap --max-memory 1M", flooding)
	victim := tr.workers[1]
	tr.signal(victim, syscall.SIGKILL)
	tr.await("the worker's tree to end", func() bool {
		return !slices.ContainsFunc(tr.box.processes(), func(pid int) bool {
			group, _ := syscall.Getpgid(pid)
			return group == victim
		})
	})
	tr.signal(tr.pid(), syscall.SIGKILL)
	tr.expectEnd(137)
}

func TestNohup(t *testing.T) {
	t.Parallel()
	tr := growTree(t, "nohup gomap", copying)
	for _, group := range append(tr.workers, tr.pid()) {
		tr.signal(-group, syscall.SIGHUP)
	}
	must(t, os.WriteFile(tr.box.path("go"), nil, 0o666))
	tr.expectEnd(0)
}

func TestAfterExitHookRunsOnInterrupt(t *testing.T) {
	t.Parallel()
	tr := growTree(t, "gomap --after-exit 'echo exit >> exits'", idling)
	tr.signal(-tr.pid(), syscall.SIGINT)
	tr.expectEnd(130)
	if got := contents(tr.box.path("exits")); got != "exit\nexit\n" {
		t.Errorf("the hooks wrote %q", got)
	}
}

// With gomap stopped and its workers dead nobody can clean up, and the check must see that.
func TestLeakCheckCanFail(t *testing.T) {
	t.Parallel()
	tr := growTree(t, "gomap", idling)
	tr.signal(tr.pid(), syscall.SIGSTOP)
	tr.await("gomap to stop", func() bool { return stopped(tr.pid()) })
	for _, pid := range append(tr.workers, tr.pid()) {
		tr.signal(pid, syscall.SIGKILL)
	}
	tr.box.wait(t, tr.gomap)
	tr.await("the leak to show", func() bool { return slices.Contains(tr.box.survivors(0), "sleep 1000") })
	tr.box.kill()
}

func stopped(pid int) bool { return strings.Contains(procFile(pid, "status"), "State:\tT") }
