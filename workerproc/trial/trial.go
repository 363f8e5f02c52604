// Package trial runs a command once, within limits, where it can have no effect.
//
// Each trial has a keeper: the same binary, started again by a worker. The keeper
// confines the command and cleans up after it. It leads a session of its own, so
// that it can still do so when the worker has been killed.
package trial

import (
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gomap/gomap/internal/sandbox"
)

// keeperArgument, followed by a folder to make and the command, makes the binary a keeper.
const keeperArgument = "--gomap-trial"

// A Request is what the batch of a trial holds.
type Request struct {
	Input []byte
	Limits
}

// Limits end a trial.
type Limits struct {
	Time   time.Duration
	Idle   time.Duration // in all, with nothing computing or waiting for a CPU or a disk
	Output int64         // bytes of stdout
	Memory int64         // bytes resident, and bytes in one file; 0 is a quarter of the machine
}

// An End says how a trial ended.
type End int

// The ends of a trial.
const (
	Exited   End = iota
	TooSlow      // it met the limit on time, or on idle time
	TooLarge     // it met the limit on output or on memory
	NotRun       // the sandbox is missing, or the command could not start
)

// A Result is what the result of a trial holds.
type Result struct {
	End    End
	Why    string // it was not run
	Status int
	Notes  string // of a watched script
	Stdout []byte `json:"-"`
	CPU    time.Duration
	sandbox.Attempts
}

func notRun(err error) Result { return Result{End: NotRun, Why: err.Error()} }

// tempDir is os.TempDir for another environment.
func tempDir(env []string) string {
	for _, pair := range slices.Backward(env) {
		if dir, ok := strings.CutPrefix(pair, "TMPDIR="); ok && dir != "" {
			return dir
		}
	}
	return "/tmp"
}

// Run has a keeper try the command, and returns the Result. Both request and
// result are encoded. Cancelling ctx ends the trial as its time limit would.
func Run(ctx context.Context, argv, env []string, request []byte) (result []byte) {
	tmp := filepath.Join(tempDir(env), "gomap-trial-"+rand.Text())
	keeper := &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{os.Args[0], keeperArgument, tmp}, argv...),
		Env: env, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	// The end of its stdin tells the keeper to give up, also if this process dies.
	stdin, err := keeper.StdinPipe()
	if err == nil {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			defer stdin.Close()
			_, _ = stdin.Write(request) // a keeper that does not get it fails
			<-ctx.Done()
		}()
		result, err = keeper.Output()
	}
	if err != nil {
		remove(tmp) // a keeper that crashed has not
		result = notRun(sandbox.ErrUnavailable).encode()
	}
	return result
}
