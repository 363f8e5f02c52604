package supervise

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/workerproc/internal/process"
)

// Local is the Host that is this machine.
type Local struct {
	Stderr io.Writer  // gets the workers' stderr in whole lines, from many goroutines
	Files  []*os.File // that every worker has open, so that a batch can be a range of one
	Procs  int        // GOMAXPROCS of a worker but not of its commands; 0 is Go's default

	once      sync.Once
	inherited []int
	room      room
}

// Spawn implements Host.
func (l *Local) Spawn(env []string) (Process, error) {
	l.once.Do(func() { l.inherited = inheritedDescriptors() })
	in, toWorker, err1 := os.Pipe()
	fromWorker, out, err2 := os.Pipe()
	stderr, errOut, err3 := os.Pipe()
	null, err4 := os.Open(os.DevNull)
	defer process.ClosePipes(in, out, errOut, null)
	p := &local{pipes: pipes{toWorker, fromWorker}, room: &l.room, drained: make(chan struct{})}
	err := cmp.Or(err1, err2, err3, err4)
	if err == nil {
		err = l.room.enter(fdio.Of(null))
	}
	if err == nil {
		// Fd puts the worker's ends in blocking mode, as commands expect.
		p.pid, err = l.forkExec(env, []uintptr{null.Fd(), errOut.Fd(), errOut.Fd()}, in.Fd(), out.Fd())
		if err != nil {
			l.room.leave()
		}
	}
	if err != nil {
		process.ClosePipes(toWorker, fromWorker, stderr)
		return nil, err
	}
	p.stderr = process.RelayLines(stderr, l.Stderr)
	go p.watch()
	return p, nil
}

// forking lets one worker be forked at a time. A fork holds its scheduler slot, and
// another must be left for continueForks.
var forking sync.Mutex

// forkExec starts the worker. Descriptors that gomap itself inherited keep their
// numbers, since the command may name them (/dev/fd/63); ours fill the gaps.
func (l *Local) forkExec(env []string, files []uintptr, ours ...uintptr) (int, error) {
	const closed = ^uintptr(0)
	for _, file := range l.Files {
		ours = append(ours, uintptr(fdio.Of(file)))
	}
	var numbers []string
	for kept := l.inherited; len(ours) > 0 || len(kept) > 0; {
		switch next := len(files); {
		case len(kept) > 0 && kept[0] == next:
			files, kept = append(files, uintptr(next)), kept[1:]
		case len(ours) > 0:
			files, ours = append(files, ours[0]), ours[1:]
			numbers = append(numbers, strconv.Itoa(next))
		default:
			files = append(files, closed)
		}
	}
	env = slices.Concat(env, []string{process.LinkVariable + "=" + strings.Join(numbers, ",")})
	if _, chosen := os.LookupEnv("GOMAXPROCS"); l.Procs > 0 && !chosen {
		env = append([]string{"GOMAXPROCS=" + strconv.Itoa(l.Procs), process.LeanVariable + "=1"}, env...)
	}
	self, err := process.Executable()
	if err != nil {
		return 0, err
	}
	attr := process.WakesWithParent()
	attr.Setsid = true
	forking.Lock()
	defer forking.Unlock()
	defer time.AfterFunc(time.Second, func() { continueForks(os.Getpid()) }).Stop()
	pid, err := syscall.ForkExec(self, []string{os.Args[0], "(worker)"}, &syscall.ProcAttr{
		Env: process.Overlay(os.Environ(), env), Files: files, Sys: attr,
	})
	return pid, process.SpawnError(err)
}

// inheritedDescriptors lists, in order, those above stderr that survive exec. One
// past a lowered limit cannot be named in a spawn, but is in nobody's way either.
func inheritedDescriptors() (fds []int) {
	for _, fd := range process.NumbersIn("/dev/fd") { // without it, no command can name one
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd > 2 && fd < machine.Descriptors() && err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	slices.Sort(fds)
	return fds
}
