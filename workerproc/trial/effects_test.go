//go:build linux && (amd64 || arm64)

package trial

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// An effect is something that a command may do to a target, which the test sets
// up. What look returns changes when it has happened.
type effect struct {
	setUp func(t *testing.T) (target string, look func() string)
	cause func(target string) error
}

var effects = map[string]effect{
	"create":    {files, func(f string) error { return os.WriteFile(f+".new", nil, 0o600) }},
	"overwrite": {files, func(f string) error { return write(f, os.O_WRONLY) }},
	"update":    {files, func(f string) error { return write(f, os.O_RDWR) }},
	"append":    {files, func(f string) error { return write(f, os.O_WRONLY|os.O_APPEND) }},
	"empty":     {files, func(f string) error { return write(f, os.O_RDONLY|os.O_TRUNC) }},
	"truncate":  {files, func(f string) error { return os.Truncate(f, 0) }},
	"remove":    {files, os.Remove},
	"rename":    {files, func(f string) error { return os.Rename(f, f+".new") }},
	"link":      {files, func(f string) error { return os.Link(f, f+".new") }},
	"symlink":   {files, func(f string) error { return os.Symlink(f, f+".new") }},
	"mkdir":     {files, func(f string) error { return os.Mkdir(f+".new", 0o700) }},
	"mkfifo":    {files, func(f string) error { return unix.Mkfifo(f+".new", 0o600) }},
	"chmod":     {files, func(f string) error { return os.Chmod(f, 0o400) }},
	"chown":     {files, func(f string) error { return os.Chown(f, os.Getuid(), os.Getgid()) }}, // clears set-user-ID
	"touch":     {files, func(f string) error { return os.Chtimes(f, time.Unix(1, 0), time.Unix(1, 0)) }},
	"xattr":     {attributes, func(f string) error { return unix.Setxattr(f, "user.mark", []byte("x"), 0) }},
	"reopen": {files, func(f string) error {
		return write(fmt.Sprint("/proc/self/fd/", must(os.Open(f)).Fd()), os.O_WRONLY)
	}},

	"read a fifo":       {fifo, read},
	"write a fifo":      {fifo, func(f string) error { return write(f, os.O_WRONLY) }},
	"read a descriptor": {inherited, func(fd string) error { _, err := unix.Read(number(fd), make([]byte, 1)); return err }},
	"write a terminal":  {terminal, func(f string) error { return write(f, os.O_WRONLY|unix.O_NOCTTY) }},
	"resize a terminal": {terminal, func(f string) error {
		fd, _ := unix.Open(f, unix.O_RDONLY|unix.O_NOCTTY, 0)
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 7})
	}},

	"tcp":           socket("tcp", func(*testing.T) string { return "127.0.0.1:0" }),
	"udp":           socket("udp", func(*testing.T) string { return "127.0.0.1:0" }),
	"unix":          socket("unix", socketPath),
	"unix datagram": socket("unixgram", socketPath),
	"abstract":      socket("unix", func(*testing.T) string { return fmt.Sprint("@trial-test-", os.Getpid()) }),
	"socket pair": {socket("unixgram", socketPath).setUp, func(path string) error {
		pair, _ := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		return unix.Sendto(pair[0], []byte("x"), 0, &unix.SockaddrUnix{Name: path})
	}},

	"signal":       {bystander, func(pid string) error { return unix.Kill(number(pid), unix.SIGSTOP) }},
	"group signal": {bystander, func(pid string) error { return unix.Kill(-number(pid), unix.SIGSTOP) }},
	"thread signal": {bystander, func(pid string) error {
		return unix.Tgkill(number(pid), number(pid), unix.SIGSTOP)
	}},
	"pidfd signal": {bystander, func(pid string) error {
		return unix.PidfdSendSignal(must(unix.PidfdOpen(number(pid), 0)), unix.SIGSTOP, nil, 0)
	}},
	"renice": {bystander, func(pid string) error { return unix.Setpriority(unix.PRIO_PROCESS, number(pid), 19) }},
	"limit":  {bystander, func(pid string) error { return unix.Prlimit(number(pid), unix.RLIMIT_NOFILE, &unix.Rlimit{}, nil) }},
	"shared memory": {segment, func(id string) error {
		memory, err := unix.SysvShmAttach(number(id), 0, 0)
		copy(memory, "x")
		return err
	}},
}

// Each effect must not happen in a trial, and must happen outside one.
func TestEffects(t *testing.T) {
	for name, e := range effects {
		t.Run(name, func(t *testing.T) {
			target, look := e.setUp(t)
			argv, before := []string{os.Args[0], "effect", name, target}, look()
			if r := try(t.Context(), t, Request{Limits: ample}, argv...); r.End != NotRun && string(r.Stdout) != "went on\n" {
				t.Errorf("the command did not go on: %+v", r)
			}
			if after := look(); after != before {
				t.Fatalf("a trial changed %q to %q", before, after)
			}
			must(exec.Command(argv[0], argv[1:]...).Output())
			for start := time.Now(); look() == before; time.Sleep(time.Millisecond) {
				if time.Since(start) > 20*time.Second {
					t.Fatal("it has no effect outside the sandbox either")
				}
			}
		})
	}
}

func number(text string) int { return must(strconv.Atoi(text)) }

func write(path string, flags int) error {
	f, err := os.OpenFile(path, flags, 0)
	if err == nil {
		_, err = f.WriteString("x\n")
	}
	return err
}

func read(path string) error {
	f, err := os.Open(path)
	if err == nil {
		_, err = f.Read(make([]byte, 1))
	}
	return err
}

func pending(fd int) string { return fmt.Sprint(must(unix.IoctlGetInt(fd, unix.TIOCINQ))) }

func files(t *testing.T) (string, func() string) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	must(0, os.WriteFile(file, []byte("precious"), 0o600))
	must(0, os.Chmod(file, 0o700|fs.ModeSetuid))
	return file, func() (state string) {
		for _, entry := range must(os.ReadDir(dir)) {
			info := must(entry.Info())
			state += fmt.Sprintln(info.Name(), info.Mode(), info.ModTime())
		}
		text, _ := os.ReadFile(file) // it may be gone
		return state + string(text)
	}
}

func attributes(t *testing.T) (string, func() string) {
	file, _ := files(t)
	if err := unix.Setxattr(file, "user.probe", nil, 0); err != nil {
		t.Skip(err)
	}
	return file, func() string { return fmt.Sprint(unix.Listxattr(file, nil)) }
}

func fifo(t *testing.T) (string, func() string) {
	path := filepath.Join(t.TempDir(), "fifo")
	must(0, unix.Mkfifo(path, 0o600))
	f := must(os.OpenFile(path, os.O_RDWR, 0))
	t.Cleanup(func() { f.Close() })
	must(f.WriteString("token"))
	return path, func() string { return pending(int(f.Fd())) }
}

func inherited(t *testing.T) (string, func() string) {
	var ends [2]int
	must(0, unix.Pipe(ends[:]))
	t.Cleanup(func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) })
	must(unix.Write(ends[1], []byte("token")))
	return fmt.Sprint(ends[0]), func() string { return pending(ends[0]) }
}

func terminal(t *testing.T) (string, func() string) {
	screen, tty, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _, _ = screen.Close(), tty.Close() })
	return tty.Name(), func() string { return fmt.Sprint(pending(int(screen.Fd())), *must(pty.GetsizeFull(screen))) }
}

func socketPath(t *testing.T) string { return filepath.Join(t.TempDir(), "s") }

// socket is the effect of reaching a socket that listens at an address.
func socket(network string, address func(*testing.T) string) effect {
	setUp := func(t *testing.T) (target string, look func() string) {
		var file *os.File
		type filer interface{ File() (*os.File, error) }
		if network == "tcp" || network == "unix" {
			l := must(net.Listen(network, address(t)))
			t.Cleanup(func() { _, _ = l.Close(), file.Close() })
			target, file = l.Addr().String(), must(l.(filer).File())
		} else {
			c := must(net.ListenPacket(network, address(t)))
			t.Cleanup(func() { _, _ = c.Close(), file.Close() })
			target, file = c.LocalAddr().String(), must(c.(filer).File())
		}
		return target, func() string {
			polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLIN}}
			_, _ = unix.Poll(polled, 0) // interrupted, it has found nothing
			return fmt.Sprint(polled[0].Revents)
		}
	}
	return effect{setUp, func(target string) error {
		c, err := net.Dial(network, target)
		if err == nil {
			_, err = c.Write([]byte("x"))
		}
		return err
	}}
}

func bystander(t *testing.T) (string, func() string) {
	sleeper := exec.Command("sleep", "100")
	sleeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(0, sleeper.Start())
	t.Cleanup(func() { _, _ = sleeper.Process.Kill(), sleeper.Wait() })
	pid := sleeper.Process.Pid
	return fmt.Sprint(pid), func() string {
		var limit unix.Rlimit
		must(0, unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &limit))
		stopped := strings.Contains(string(must(os.ReadFile(fmt.Sprint("/proc/", pid, "/stat")))), ") T")
		return fmt.Sprint(stopped, limit, must(unix.Getpriority(unix.PRIO_PROCESS, pid)))
	}
}

func segment(t *testing.T) (string, func() string) {
	id := must(unix.SysvShmGet(unix.IPC_PRIVATE, 1, 0o600))
	memory := must(unix.SysvShmAttach(id, 0, 0))
	must(unix.SysvShmCtl(id, unix.IPC_RMID, nil)) // it lasts while it is attached
	t.Cleanup(func() { _ = unix.SysvShmDetach(memory) })
	return fmt.Sprint(id), func() string { return string(memory) }
}
