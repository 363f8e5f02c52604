package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A marker is an entry in the environment that every process of one run
// inherits, and no other has. It finds them wherever they were reparented.
type marker string

type process struct {
	pid  int
	args []string
}

func (p process) String() string { return fmt.Sprintf("%d %.60s", p.pid, strings.Join(p.args, " ")) }

func (p process) is(v victim) bool {
	if len(p.args) < 2 {
		return false
	}
	if v == theCommand {
		return p.args[1] == asCommand
	}
	// Between fork and exec a command looks like its worker, but leads no group.
	group, _ := syscall.Getpgid(p.pid)
	return p.args[1] == "(worker)" && group == p.pid
}

// processes lists those that are alive. One that cannot be read is dead, or not ours.
func (m marker) processes() (list []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && m.marks(pid) {
			args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			list = append(list, process{pid, strings.Split(string(args), "\x00")})
		}
	}
	return list
}

// marks reports whether pid has the marker. In the middle of an exec a process
// shows neither environment nor arguments, so such a one is asked again.
func (m marker) marks(pid int) bool {
	dir := fmt.Sprintf("/proc/%d/", pid)
	for settled := false; ; time.Sleep(100 * time.Microsecond) {
		env, err := os.ReadFile(dir + "environ")
		if err != nil || len(env) > 0 || settled {
			return bytes.Contains(env, []byte(m+"\x00"))
		}
		if _, err := os.Readlink(dir + "exe"); err != nil {
			return false // it has exited, or is the kernel's
		}
		args, _ := os.ReadFile(dir + "cmdline")
		settled = len(args) > 0
	}
}

// signal takes hold of pid before it looks for the marker, so that a number
// that has been reused cannot send the signal astray.
func (m marker) signal(pid int, sig syscall.Signal) error {
	p, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer func() { _ = p.Release() }()
	if !m.marks(pid) {
		return os.ErrProcessDone
	}
	return p.Signal(sig)
}

// survivors returns the processes that are still alive after the given time.
func (m marker) survivors(grace time.Duration) []process {
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if alive := m.processes(); len(alive) == 0 || time.Now().After(deadline) {
			return alive
		}
		time.Sleep(pause)
	}
}

// killAll ends every process of the run, and those that they start meanwhile.
func (m marker) killAll() {
	for range 100 {
		alive := m.processes()
		if len(alive) == 0 {
			return
		}
		for _, p := range alive {
			_ = m.signal(p.pid, syscall.SIGKILL) // it may have gone by itself
		}
		time.Sleep(10 * time.Millisecond)
	}
}
