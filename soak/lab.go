package main

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
)

const module = "github.com/gomap/gomap"

// A lab is the temporary folder of a campaign. It holds a folder for each run,
// and copies of both programs that any user can execute.
type lab struct {
	options
	abilities
	dir string
}

// abilities say which of the more demanding faults can be injected here.
type abilities struct {
	changeUser  bool
	limitMemory bool // the race detector maps terabytes
}

func newLab(ctx context.Context, o options) (*lab, error) {
	dir, err := os.MkdirTemp("", "gomap-soak-")
	if err != nil {
		return nil, err
	}
	l := &lab{options: o, dir: dir}
	if err := l.install(ctx); err != nil {
		l.remove()
		return nil, err
	}
	probe := exec.CommandContext(ctx, l.path("gomap"), "--version")
	probe.SysProcAttr = &syscall.SysProcAttr{Credential: stranger(0)}
	if l.changeUser = probe.Run() == nil; !l.changeUser {
		fmt.Println("skipping the unprivileged user and the process limit, which need root")
	}
	info, err := buildinfo.ReadFile(l.path("gomap"))
	l.limitMemory = err == nil && !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return l, nil
}

func (l *lab) install(ctx context.Context) error {
	if err := os.Chmod(l.dir, 0o755); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := copyProgram(l.path("soak"), self); err != nil {
		return err
	}
	if l.gomap != "" {
		return copyProgram(l.path("gomap"), l.gomap)
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", l.path("gomap"), module)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building gomap: %w\n%s", err, out)
	}
	return nil
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) remove() { _ = os.RemoveAll(l.dir) }

func copyProgram(to, from string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, program, 0o755)
}

// stranger returns a user for run n alone, since the limit on processes counts
// all of a user's. No distribution hands out these numbers.
func stranger(n int) *syscall.Credential {
	id := uint32(60600 + n%500)
	return &syscall.Credential{Uid: id, Gid: id}
}
