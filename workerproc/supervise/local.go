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

	// Reclaims makes each Process a Reclaimer. It is for filters, which leave the worker's stdin free.
	Reclaims bool

	// Sharing is how many workers are threads of one process, if more than one. They then
	// have one environment to start with, and whatever ends one ends them all.
	Sharing int

	mu        sync.Mutex
	inherited []int
	latest    *child // nil before the first
	room      room
}

// Spawn implements Host.
func (l *Local) Spawn(env []string) (Process, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil {
		l.inherited, l.latest = inheritedDescriptors(), new(child)
	}
	if err := l.room.enter(); err != nil {
		return nil, err
	}
	link, ok := l.latest.take()
	if !ok {
		c, err := l.start(env)
		if err != nil {
			l.room.leave()
			return nil, err
		}
		l.latest = c
		link, _ = c.take()
	}
	p := &local{pipes: link, child: l.latest, room: &l.room, drained: make(chan struct{})}
	go p.watch()
	return p, nil
}

// start starts a process whose links are all unused.
func (l *Local) start(env []string) (_ *child, err error) {
	var (
		c      = new(child)
		theirs []*os.File
	)
	for range max(l.Sharing, 1) {
		in, toWorker, errIn := os.Pipe()
		fromWorker, out, errOut := os.Pipe()
		c.unused, theirs, err = append(c.unused, pipes{toWorker, fromWorker}), append(theirs, in, out), cmp.Or(err, errIn, errOut)
	}
	defer process.ClosePipes(theirs...)
	stderr, errOut, errPipe := os.Pipe()
	stdin, errIn := l.stdinOf(c)
	defer process.ClosePipes(errOut, stdin)
	if err = cmp.Or(err, errPipe, errIn); err == nil {
		err = l.room.spares(fdio.Of(stdin))
	}
	if err == nil {
		c.pid, err = l.forkExec(env, []uintptr{stdin.Fd(), errOut.Fd(), errOut.Fd()}, theirs)
	}
	if err != nil {
		c.closeUnused()
		process.ClosePipes(stderr, c.requests)
		return nil, err
	}
	c.stderr, c.status = process.RelayLines(stderr, l.Stderr), sync.OnceValue(c.reap)
	return c, nil
}

func (l *Local) stdinOf(c *child) (stdin *os.File, err error) {
	if !l.Reclaims {
		return os.Open(os.DevNull)
	}
	stdin, c.requests, err = os.Pipe()
	return stdin, err
}

// forking lets one worker be forked at a time. A fork holds its scheduler slot, and
// another must be left for continueForks.
var forking sync.Mutex

// forkExec starts the worker. Descriptors that gomap itself inherited keep their
// numbers, since the command may name them (/dev/fd/63); ours fill the gaps.
func (l *Local) forkExec(env []string, files []uintptr, links []*os.File) (int, error) {
	const closed = ^uintptr(0)
	var ours []uintptr
	for _, end := range links {
		ours = append(ours, end.Fd()) // which puts it in blocking mode
	}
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
	env = slices.Concat(env, []string{process.LinkVariable + "=" + strings.Join(numbers[:len(links)], ",") + ";" + strings.Join(numbers[len(links):], ",")})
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
