package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// shell returns the path of the program that runs shell hooks.
var shell = sync.OnceValue(func() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
})

// A script is one run of a shell hook, ready to start.
type script struct {
	command string
	env     []string
	envFile *os.File // nil in the phases that have no $GOMAP_ENV
	output  io.Writer
}

// runShell has run execute a shell hook, and adds to e what the hook exported.
func runShell(ctx context.Context, h *Hook, e *Event, run func(context.Context, script) error) error {
	s := script{command: h.name, env: environ(h.phase, e), output: e.Output}
	if h.phase == AfterSpawn || h.phase == AfterExit {
		return run(ctx, s)
	}
	f, err := unnamedFile()
	if err != nil {
		return fmt.Errorf("cannot create $GOMAP_ENV (set TMPDIR to a writable directory): %w", err)
	}
	defer func() { _ = f.Close() }()
	s.envFile = f
	s.env = append(s.env, "GOMAP_ENV=/dev/fd/"+strconv.Itoa(envFD))
	if err := run(ctx, s); err != nil {
		return err
	}
	return importEnv(f, e)
}

// environ returns the environment of a shell hook, without $GOMAP_ENV.
func environ(p Phase, e *Event) []string {
	// When gomap runs inside gomap, these describe a worker of the outer one.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GOMAP_NODE" || name == "GOMAP_PID" || name == "GOMAP_EXIT" || name == "GOMAP_ENV"
	})
	env = append(env, e.Env...)
	env = append(env, "GOMAP_SLOT="+strconv.Itoa(e.Slot), "GOMAP_WORKERS="+strconv.Itoa(e.Workers))
	if e.Node != "" {
		env = append(env, "GOMAP_NODE="+e.Node)
	}
	if e.PID != 0 {
		env = append(env, "GOMAP_PID="+strconv.Itoa(e.PID))
	}
	if p == AfterExit {
		env = append(env, "GOMAP_EXIT="+strconv.Itoa(e.Exit))
	}
	return env
}

// cmd returns a shell with the given arguments and the script's environment.
func (s script) cmd(ctx context.Context, args ...string) *exec.Cmd {
	if filepath.Base(shell()) == "bash" { // which, started by sshd, would read ~/.bashrc
		args = append([]string{"--norc"}, args...)
	}
	cmd := exec.CommandContext(ctx, shell(), args...)
	cmd.Env = s.env
	cmd.ExtraFiles = make([]*os.File, envFD-2) // descriptors 3 to envFD
	cmd.ExtraFiles[envFD-3] = s.envFile
	return cmd
}

// execute runs cmd until the shell exits and its output has been passed on. The
// caller must finish the relay, also after an error.
func (s script) execute(ctx context.Context, cmd *exec.Cmd) (*relay, error) {
	out, err := connect(cmd, s.output)
	if err != nil {
		return nil, err
	}
	err = spawnError(cmd.Run())
	out.flush()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return out, err
}

// runAttached runs a script in this process's own group.
func runAttached(ctx context.Context, s script) error {
	out, err := s.execute(ctx, s.cmd(ctx, "-c", "--", s.command))
	go out.finish(nil)
	return err
}

// spawnError corrects the error of a spawn that met the limit on descriptors,
// which speaks of a bad one.
func spawnError(err error) error {
	if errors.Is(err, syscall.EBADF) {
		return syscall.EMFILE
	}
	return err
}
