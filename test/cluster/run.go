//go:build linux

package cluster

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Run is one test's use of a cluster. It has a folder, which $RUN names on all
// nodes. That variable also marks its processes: the test fails if one is left.
type Run struct {
	*testing.T
	Cluster
	dir string
}

// NewRun returns a Run that ends with t.
func (c Cluster) NewRun(t *testing.T) *Run {
	r := &Run{t, c, t.TempDir()}
	t.Cleanup(func() {
		defer func() {
			for _, pid := range processes(r.dir) {
				t.Errorf("%q survived", contents(filepath.Join("/proc", strconv.Itoa(pid), "cmdline")))
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}()
		r.AwaitNoProcess()
	})
	return r
}

// AwaitNoProcess waits until gomap, its launchers, its nodes, their workers and
// their commands are all gone.
func (r *Run) AwaitNoProcess() {
	r.Helper()
	Await(r.T, "all processes to end", func() bool { return len(processes(r.dir)) == 0 })
}

// processes lists those that started with RUN=dir.
func processes(dir string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && strings.Contains(contents(filepath.Join("/proc", entry.Name(), "environ")), "RUN="+dir+"\x00") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Path returns the full name of a file in the folder.
func (r *Run) Path(name string) string { return filepath.Join(r.dir, name) }

// Read returns what is in a file in the folder, or nothing if there is none.
func (r *Run) Read(name string) string { return contents(r.Path(name)) }

// Write writes a file in the folder, and returns its full name.
func (r *Run) Write(name, text string) string {
	write(r.T, r.Path(name), text)
	return r.Path(name)
}

// Script writes a shell script in the folder, and returns its full name.
func (r *Run) Script(name, text string) string { return r.Write(name, "#!/bin/sh\n"+text+"\n") }

// A Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int // 128 + n for a signal
}

// A Job is a command that has been started.
type Job struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

// Start starts a command in the folder, in a process group of its own.
func (r *Run) Start(stdin string, argv ...string) *Job {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	r.Cleanup(cancel)
	argv = slices.Concat(r.enter, []string{"sh", "-c", `PATH=$0:$PATH exec "$@"`, r.bin}, argv)
	j := &Job{cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	j.cmd.Dir, j.cmd.Env = r.dir, slices.Concat(os.Environ(), r.env, []string{"RUN=" + r.dir})
	j.cmd.Stdin, j.cmd.Stdout, j.cmd.Stderr = strings.NewReader(stdin), &j.stdout, &j.stderr
	j.cmd.SysProcAttr, j.cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 10*time.Second
	must(r.T, j.cmd.Start())
	return j
}

// Gomap starts gomap on the cluster.
func (r *Run) Gomap(stdin string, args ...string) *Job {
	return r.Start(stdin, slices.Concat([]string{"gomap"}, r.Flags, args)...)
}

// PID returns the id of the job's process, and of its group.
func (j *Job) PID() int { return j.cmd.Process.Pid }

// Wait waits for the job to end.
func (j *Job) Wait() Result {
	_ = j.cmd.Wait() // the status says more
	result := Result{j.stdout.String(), j.stderr.String(), j.cmd.ProcessState.ExitCode()}
	if status := j.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		result.Status = 128 + int(status.Signal())
	}
	return result
}

// Expect waits for a job, and checks its status, its whole output, and that its
// stderr has each of the remarks.
func (r *Run) Expect(j *Job, status int, stdout string, remarks ...string) Result {
	r.Helper()
	got := j.Wait()
	if got.Status != status || got.Stdout != stdout {
		r.Fatalf("got status %d and %d bytes %.200q\nwant status %d and %d bytes %.200q\nstderr: %s",
			got.Status, len(got.Stdout), got.Stdout, status, len(stdout), stdout, got.Stderr)
	}
	r.Mentions(got.Stderr, remarks...)
	return got
}

// Mentions checks that text has each of the parts.
func (r *Run) Mentions(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
