//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// devices are those that a command may open.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// Start calls start on a confined thread, so that the processes which it starts
// are confined. They may write beneath tmp, and signal the members of this
// process's session, which it must lead. args are the command's arguments.
//
// The thread and the Guard last as long as this process, which should therefore
// exist for this one command.
func Start(tmp string, args []string, start func() error) (*Guard, error) {
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return nil, fmt.Errorf("%w (Landlock: %w)", ErrUnavailable, err)
	}
	if err := unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return nil, fmt.Errorf("%w (close_range: %w)", ErrUnavailable, err)
	}
	g := newGuard(tmp, args)
	// To stop the world the confined thread would have to ask the guard, a goroutine.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		listener, err := confineThread(tmp)
		if err == nil {
			go g.serve(listener)
			err = start()
		}
		started <- err
		select {} // the command may be set to die with this thread
	}()
	return g, <-started
}

// confineThread returns the descriptor on which the guard hears of system calls.
func confineThread(tmp string) (listener int, err error) {
	rules, _, err := landlock.V5.BestEffort().NewRulesetFD(
		landlock.RODirs("/"), landlock.RWDirs(tmp), landlock.RWFiles(devices...).IgnoreIfMissing())
	if err == nil {
		defer unix.Close(rules)
		err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	}
	if err == nil {
		err = ll.LandlockRestrictSelf(rules, 0)
	}
	if err != nil {
		return -1, fmt.Errorf("%w (Landlock: %w)", ErrUnavailable, err)
	}
	if listener, err = install(policy()); err != nil {
		return -1, fmt.Errorf("%w (seccomp: %w)", ErrUnavailable, err)
	}
	return listener, nil
}
