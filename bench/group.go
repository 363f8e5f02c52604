package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A group owns the processes of one run, and the pipes that they write to.
// They are killed, with all they started, when its time is up or it is closed.
type group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running []*exec.Cmd
	outputs []*os.File // the read end of each command's own pipe
	stderr  *os.File
}

func newGroup(ctx context.Context, patience time.Duration) (*group, error) {
	stderr, err := os.Create("stderr")
	if err != nil {
		return nil, err
	}
	g := &group{stderr: stderr}
	g.ctx, g.cancel = context.WithTimeout(ctx, patience)
	return g, nil
}

func (g *group) start(argv []string, stdin, stdout *os.File) (*exec.Cmd, error) {
	cmd := command(g.ctx, argv...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, g.stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g.running = append(g.running, cmd)
	return cmd, nil
}

// startPiped starts a command, closes stdin, and adds what it prints to g.outputs.
func (g *group) startPiped(argv []string, stdin *os.File) (*exec.Cmd, error) {
	defer stdin.Close()
	r, w, err := blockingPipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	g.outputs = append(g.outputs, r)
	return g.start(argv, stdin, w)
}

func (g *group) wait(cmd *exec.Cmd) error {
	g.running = slices.DeleteFunc(g.running, func(c *exec.Cmd) bool { return c == cmd })
	return cmd.Wait()
}

func (g *group) expired() bool {
	return errors.Is(g.ctx.Err(), context.DeadlineExceeded)
}

// explain adds the last line of the commands' stderr to err, unless it is nil.
func (g *group) explain(err error) error {
	if err == nil {
		return nil
	}
	text, _ := os.ReadFile(g.stderr.Name())
	said := strings.TrimSpace(string(text))
	if said == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, said[strings.LastIndexByte(said, '\n')+1:])
}

func (g *group) close() {
	g.cancel()
	for _, cmd := range g.running {
		_ = cmd.Wait() // a feeder, or just killed
	}
	for _, output := range g.outputs {
		output.Close()
	}
	g.stderr.Close()
}

// command is exec.CommandContext for a process that is killed with its whole tree.
func command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		// GNU parallel and gomap both move their children to other process groups.
		tree := processTree(cmd.Process.Pid)
		err := syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		for _, pid := range tree[1:] {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended since
		}
		return err
	}
	return cmd
}

// blockingPipe returns a pipe like a shell's. Those of os.Pipe go through the
// runtime's poller, which would add its wake-ups to what is measured.
func blockingPipe() (r, w *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := syscall.Pipe(fds[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "|0"), os.NewFile(uintptr(fds[1]), "|1"), nil
}
