package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

//go:embed scripts
var scripts embed.FS

// A lab is the temporary folder in which contenders run. It holds the scripts
// and, first on PATH, the programs under test. Opening one changes this
// process's directory and environment, which every contender inherits.
type lab struct {
	options
	dir      string
	store    store
	digests  map[string]digest // of the plain commands' outputs, by script and input
	stopSSHD func()
}

func openLab(ctx context.Context, opts options, picked []workload) (*lab, error) {
	dir, err := os.MkdirTemp("", "gomap-bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{options: opts, dir: dir, digests: make(map[string]digest), stopSSHD: func() {}}
	if err := l.furnish(ctx, picked); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lab) close() {
	l.stopSSHD()
	os.RemoveAll(l.dir)
}

func (l *lab) furnish(ctx context.Context, picked []workload) error {
	data, err := filepath.Abs(cmp.Or(l.data, filepath.Join(l.dir, "data")))
	if err != nil {
		return err
	}
	l.store = store{dir: data, scale: l.scale}
	bin := filepath.Join(l.dir, "bin")
	if err := errors.Join(os.MkdirAll(data, 0o755), os.Mkdir(bin, 0o755)); err != nil {
		return err
	}
	if err := l.installPrograms(ctx, bin); err != nil {
		return err
	}
	if err := l.installScripts(ctx); err != nil {
		return err
	}

	if err := errors.Join(
		os.Chdir(l.dir),
		os.Setenv("PATH", strings.Join([]string{bin, os.Getenv("PATH"), "/usr/sbin"}, ":")),
		os.Setenv("TMPDIR", l.dir),
		os.Setenv("LC_ALL", "C"), // forkrun forces it, and it speeds up grep and sed
		os.Setenv("PARALLEL_HOME", l.dir),
		os.Unsetenv("PARALLEL"),
		os.Unsetenv("GOMAP_CPUS"),
		os.Unsetenv("PYTHONUNBUFFERED"),
	); err != nil {
		return err
	}

	remote := slices.ContainsFunc(picked, func(w workload) bool { return slices.Contains(w.needs, "sshd") })
	if !remote || installed(sshPrograms...) != nil {
		return nil
	}
	stop, err := startSSHD(ctx, l.dir, bin)
	if err != nil {
		return fmt.Errorf("starting a private sshd: %w", err)
	}
	l.stopSSHD = stop
	return nil
}

// installPrograms puts in bin the gomaps, the user of the Go API, and the simulator.
func (l *lab) installPrograms(ctx context.Context, bin string) error {
	for name, path := range map[string]string{"gomap": l.gomap, oldGomap: l.against} {
		if path == "" {
			continue
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if _, err := exec.LookPath(path); err != nil {
			return fmt.Errorf("%w (make build makes a gomap)", err)
		}
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			return err
		}
	}

	const module = "github.com/gomap/gomap/"
	build := exec.CommandContext(ctx, "go", "build", "-o", bin, module+"bench/library", module+"pipeline/internal/simulate")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := build.CombinedOutput(); err != nil {
		log.Printf("going on without the Go API and the simulator: %v\n%s", err, said)
	}
	return nil
}

// installScripts writes out the scripts. Python's name the real interpreter,
// since a version manager's shim adds tens of milliseconds to every start.
func (l *lab) installScripts(ctx context.Context) error {
	python, _ := exec.CommandContext(ctx, "python3", "-c", "import sys; print(sys.executable)").Output()
	entries, err := scripts.ReadDir("scripts")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		text, err := scripts.ReadFile("scripts/" + entry.Name())
		if err != nil {
			return err
		}
		text = bytes.Replace(text, []byte("/usr/bin/env python3"), bytes.TrimSpace(python), 1)
		if err := os.WriteFile(filepath.Join(l.dir, entry.Name()), text, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// expected returns the digest of what line prints for an input. For a repeated
// input it repeats the output, which is quicker and the same for a filter.
func (l *lab) expected(ctx context.Context, line, input string, repeat int) (digest, error) {
	if repeat > 1 {
		line += " >out; cat" + strings.Repeat(" out", repeat)
		defer removeOutputs()
	}
	key := line + " < " + input
	if d, ok := l.digests[key]; ok {
		return d, nil
	}
	file, err := os.Open(input)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()

	var d digest
	cmd := command(ctx, "sh", "-c", line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = file, &d, os.Stderr
	if err := cmd.Run(); err != nil {
		return digest{}, fmt.Errorf("%s: %w", key, err)
	}
	l.digests[key] = d
	return d, nil
}

// splitLine turns a contender's line into arguments.
func splitLine(line, input string) ([]string, error) {
	vars := map[string]string{"IN": input, "N": strconv.Itoa(cores)}
	return shell.Fields(line, func(name string) string { return vars[name] })
}

// installed returns an error that names the first of the programs that is not.
func installed(programs ...string) error {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not installed", name)
		}
	}
	return nil
}
