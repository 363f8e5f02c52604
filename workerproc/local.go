package workerproc

import (
	"errors"
	"fmt"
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
)

// marker is the variable that makes a re-exec'd binary a worker. It lists the
// descriptors of the link, in and out, and then those of the shared files.
const marker = "GOMAP_LINK"

// Local is the Host that is this machine.
type Local struct {
	Stderr   io.Writer  // gets the workers' stderr in whole lines, from many goroutines
	Files    []*os.File // that every worker has open, so that a batch can be a range of one
	PipeSize int        // see PipeSize

	once      sync.Once
	inherited []int
}

// PipeSize returns how large to make the four pipes of each of so many workers,
// so that together they take half of a user's usual quota at most.
func PipeSize(workers int) int {
	size := 1 << 20
	for size > fdio.DefaultPipeSize && 4*workers*size > 32<<20 {
		size /= 2
	}
	return size
}

// Spawn implements Host.
func (l *Local) Spawn(env []string) (Process, error) {
	l.once.Do(func() { l.inherited = inheritedDescriptors() })
	in, toWorker, err1 := os.Pipe()
	fromWorker, out, err2 := os.Pipe()
	stderr, errOut, err3 := os.Pipe()
	null, err4 := os.Open(os.DevNull)
	defer closeAll(in, out, errOut, null)
	p := &local{toWorker: toWorker, fromWorker: fromWorker}
	err := firstError(err1, err2, err3, err4)
	if err == nil {
		fdio.Of(in).Grow(l.PipeSize)
		fdio.Of(out).Grow(l.PipeSize)
		// Fd puts the worker's ends in blocking mode, as commands expect.
		p.pid, err = l.forkExec(env, []uintptr{null.Fd(), errOut.Fd(), errOut.Fd()}, in.Fd(), out.Fd())
	}
	if err != nil {
		closeAll(toWorker, fromWorker, stderr)
		return nil, err
	}
	p.stderr = RelayLines(stderr, l.Stderr)
	go p.watch()
	return p, nil
}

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
	env = slices.Concat(env, []string{marker + "=" + strings.Join(numbers, ",")})
	self, err := executable()
	if err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(self, []string{os.Args[0], "(worker)"}, &syscall.ProcAttr{
		Env: overlay(os.Environ(), env), Files: files, Sys: workerAttr(),
	})
	if errors.Is(err, syscall.EBADF) { // it moves descriptors above the highest, and met the limit
		err = syscall.EMFILE
	}
	return pid, err
}

// inheritedDescriptors lists, in order, those above stderr that survive exec.
func inheritedDescriptors() (fds []int) {
	entries, _ := os.ReadDir("/dev/fd") // without it, no command can name one
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	slices.Sort(fds)
	return fds
}

// overlay returns env with each NAME=value of extra in place of any earlier one.
func overlay(env, extra []string) []string {
	env = slices.Clone(env)
	for _, pair := range extra {
		prefix := pair[:strings.IndexByte(pair, '=')+1]
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, prefix) }), pair)
	}
	return env
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a pipe has nothing to lose, and nil is harmless
	}
}

// local is a worker that this process started. It leads a session and a process
// group, which its commands share.
type local struct {
	pid                  int
	toWorker, fromWorker *os.File
	stderr               *Relay

	mu     sync.Mutex
	reaped bool        // from here on, pid may be someone else's
	force  *time.Timer // kills a worker that does not heed a signal
}

func (p *local) PID() int                    { return p.pid }
func (p *local) Read(b []byte) (int, error)  { return p.fromWorker.Read(b) }
func (p *local) Write(b []byte) (int, error) { return p.toWorker.Write(b) }

// Lend implements buffer.Lender.
func (p *local) Lend(b []byte) (done int, err error) {
	conn, err := p.toWorker.SyscallConn()
	if err != nil {
		return 0, err
	}
	var lendErr error
	err = conn.Write(func(fd uintptr) (finished bool) {
		for lendErr = nil; done < len(b) && lendErr == nil; {
			var n int
			n, lendErr = fdio.Vmsplice(fdio.FD(fd), b[done:])
			done += max(n, 0)
		}
		return !errors.Is(lendErr, unix.EAGAIN)
	})
	if err != nil || lendErr == nil {
		return done, err
	}
	n, err := p.Write(b[done:]) // reports the error again, unless only lending failed
	return done + n, err
}

func (p *local) Signal(sig syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reaped {
		return
	}
	// These fail only if there is nobody left to signal.
	switch sig {
	case syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGCONT:
		_ = syscall.Kill(-p.pid, sig)
	default:
		_ = syscall.Kill(p.pid, sig) // the worker passes it on; see endTree
		_ = syscall.Kill(-p.pid, syscall.SIGCONT)
		if p.force == nil {
			p.force = time.AfterFunc(grace(sig)+termGrace/4, func() { p.Signal(syscall.SIGKILL) })
		}
	}
}

// watch kills the commands of a worker as soon as it dies. Its reader would find
// out only after all results that back-pressure is holding up.
func (p *local) watch() {
	if conn, err := p.toWorker.SyscallConn(); err == nil {
		// A write end becomes "readable" only when its reader is gone.
		_ = conn.Read(func(fd uintptr) bool { return fdio.FD(fd).HungUp(0) })
		if fdio.Of(p.toWorker).HungUp(0) {
			p.Signal(syscall.SIGKILL)
		}
	}
}

func (p *local) Wait() int {
	_, _ = io.Copy(io.Discard, p.fromWorker) // only its end matters
	p.Signal(syscall.SIGKILL)
	p.mu.Lock()
	p.reaped = true
	if p.force != nil {
		p.force.Stop()
	}
	p.mu.Unlock()
	status, _ := reap(p.pid, 0)
	closeAll(p.toWorker, p.fromWorker)
	p.stderr.Finish()
	return int(status.Exit)
}

// reap waits for the child pid, unless options say otherwise.
func reap(pid, options int) (outcome Outcome, exited bool) {
	var (
		status syscall.WaitStatus
		usage  syscall.Rusage
	)
	reaped, err := syscall.Wait4(pid, &status, options, &usage)
	for errors.Is(err, syscall.EINTR) {
		reaped, err = syscall.Wait4(pid, &status, options, &usage)
	}
	outcome = Outcome{Exit: int32(status.ExitStatus()), CPU: time.Duration(usage.Utime.Nano() + usage.Stime.Nano())}
	switch {
	case err != nil: // someone else reaped it, so success is unproven
		outcome.Exit = StatusError
	case status.Signaled():
		outcome.Signal = int32(status.Signal())
		outcome.Exit = 128 + outcome.Signal
	}
	return outcome, reaped != 0
}

// Describe says how a process with the given status ended: "exited 3".
func Describe(status, signal int) string {
	if signal != 0 {
		return fmt.Sprintf("was killed by %s", unix.SignalName(syscall.Signal(signal)))
	}
	return fmt.Sprintf("exited %d", status)
}
