package trial

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/interrupt"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/internal/sandbox"
	"github.com/gomap/gomap/internal/script"
	"github.com/gomap/gomap/workerproc/internal/process"
	"github.com/gomap/gomap/workerproc/program"
	"github.com/gomap/gomap/workerproc/protocol"
)

// lookPeriod is how often a keeper looks at the memory and the state of the
// command's processes. A quick command has exited before the first look.
const lookPeriod = 20 * time.Millisecond

// notesPipe is the room for what a watched script writes to its notes, which are read at its end.
const notesPipe = 1 << 20

// Requested reports whether this process was started as a keeper.
func Requested() bool { return len(os.Args) > 3 && os.Args[1] == keeperArgument }

// Keep carries out the Request on stdin, prints the Result, and returns an exit status.
func Keep() int {
	request, err := readRequest(bufio.NewReader(os.Stdin))
	if err != nil || syscall.Getpgrp() != os.Getpid() {
		return protocol.StatusError
	}
	if request.Memory == 0 {
		request.Memory = machine.Memory() / 4
	}
	ctx, cancel := context.WithTimeout(context.Background(), request.Time)
	defer cancel()
	signals := make(chan os.Signal, 1)
	interrupt.Notify(signals)
	go func() { <-signals; cancel() }()
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); cancel() }()

	result, err := keep(ctx, os.Args[2], os.Args[3:], request)
	if err != nil {
		result = notRun(err)
	}
	if _, err := os.Stdout.Write(result.encode()); err != nil {
		return protocol.StatusError
	}
	return 0
}

func keep(ctx context.Context, tmp string, argv []string, request Request) (Result, error) {
	err := os.Mkdir(tmp, 0o700)
	if err == nil {
		defer remove(tmp)
		tmp, err = filepath.Abs(tmp)
	}
	if err != nil {
		return Result{}, err
	}
	process.AdoptOrphans()
	defer process.OwnSession().KillMembers()
	c, err := start(argv, tmp, request)
	if err != nil {
		return Result{}, err
	}
	result := c.await(ctx, request.Limits)
	result.Attempts = c.guard.Attempts()
	return result, nil
}

// A command is a confined process. What it has open ends with the keeper.
type command struct {
	pid    int
	stdout fdio.FD
	notes  fdio.FD
	guard  *sandbox.Guard
}

func start(argv []string, tmp string, request Request) (*command, error) {
	p, err := program.Find(argv[0])
	if err != nil {
		return nil, err
	}
	null, err := syscall.Open(os.DevNull, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	stdin, feed, err := fdio.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	printed, stdout, err := fdio.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	go func() {
		w := os.NewFile(uintptr(feed), "stdin")
		defer w.Close()
		_, _ = w.Write(request.Input) // it need not read all
	}()

	size := uint64(request.Memory)
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size}) // unless it is lower already
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	c := &command{stdout: printed, notes: fdio.None}
	c.guard, err = sandbox.Start(tmp, argv[1:], func() (err error) {
		env := []string{"TMPDIR=" + tmp}
		if os.Getenv(script.NotesVariable) != "" { // only a descriptor that is made now can be inherited
			var variable string
			if c.notes, _, variable, err = process.NotesPipe(); err != nil {
				return err
			}
			env = append(env, variable)
		}
		c.pid, err = p.Start(argv, process.Overlay(os.Environ(), env), stdin, stdout, fdio.FD(null))
		return err
	})
	return c, err
}

// await returns once the command has exited and its stdout is closed, or a limit is met.
func (c *command) await(ctx context.Context, limits Limits) Result {
	done := make(chan Result, 1)
	c.notes.Grow(notesPipe)
	go func() {
		stdout, _ := io.ReadAll(io.LimitReader(c.stdout, limits.Output+1)) // reading a pipe does not fail
		if int64(len(stdout)) > limits.Output {
			done <- Result{End: TooLarge}
			return
		}
		outcome := process.Reap(c.pid, c.pid)
		var noted script.NoteTaker
		_, _ = io.CopyN(&noted, c.notes, int64(c.notes.Pending())) // they are there
		done <- Result{Status: int(outcome.Exit), Notes: noted.Take(), Stdout: stdout, CPU: outcome.CPU}
	}()
	looks := time.NewTicker(lookPeriod)
	defer looks.Stop()
	for session, asked := process.OwnSession(), int64(0); ; {
		select {
		case result := <-done:
			return result
		case <-ctx.Done():
			return Result{End: TooSlow}
		case <-looks.C:
		}
		if session.Resident() > limits.Memory {
			return Result{End: TooLarge}
		}
		// A command that waits for the guard only seems idle.
		if now := c.guard.Asked(); now > asked {
			asked = now
		} else if !session.IsBusy() {
			if limits.Idle -= lookPeriod; limits.Idle < 0 {
				return Result{End: TooSlow}
			}
		}
	}
}

// remove removes a tree, whatever permissions its directories were made with.
func remove(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // they are ours
		}
		return nil
	})
	_ = os.RemoveAll(dir) // there is nobody to tell
}
