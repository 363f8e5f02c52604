//go:build linux

package test

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// gomap shares the mode of its stdin and stdout with other processes. It must cope
// with either mode, on either kind of descriptor, and leave it as it was.
func TestStdioModes(t *testing.T) {
	input := strings.Repeat("a line of text\n", 300_000)
	for kind, connect := range map[string]func(*testing.T) (r, w *os.File){"pipe": pipe, "socket": socket} {
		for mode, nonblocking := range map[string]bool{"blocking": false, "non-blocking": true} {
			t.Run(mode+" "+kind, func(t *testing.T) {
				t.Parallel()
				box := newSandbox(t)
				stdin, feed := connect(t)
				results, stdout := connect(t)
				must(t, errors.Join(unix.SetNonblock(int(stdin.Fd()), nonblocking), unix.SetNonblock(int(stdout.Fd()), nonblocking)))
				gomap := box.command("exec gomap -j2 cat")
				gomap.Stdin, gomap.Stdout = stdin, stdout
				box.start(t, gomap)

				// Once a first line is through, gomap has found its input empty.
				_, err := feed.WriteString("first\n")
				must(t, err)
				if !eventually(patience, func() bool { return readable(results) }) {
					t.Fatal("the first line never came out")
				}
				go func() {
					defer feed.Close()
					_, _ = feed.WriteString(input) // the output shows whether it arrived
				}()
				if !eventually(patience, func() bool { return full(stdout) }) {
					t.Fatal("the output never backed up")
				}
				output := make(chan []byte, 1)
				go func() {
					all, _ := io.ReadAll(results)
					output <- all
				}()

				if status := box.wait(t, gomap); status != 0 {
					t.Errorf("got status %d", status)
				}
				for _, f := range []*os.File{stdin, stdout} {
					flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0)
					if err != nil || (flags&unix.O_NONBLOCK != 0) != nonblocking {
						t.Errorf("the %s was left with flags %#x (%v)", f.Name(), flags, err)
					}
					f.Close()
				}
				must(t, compare(string(<-output), "first\n"+input))
			})
		}
	}
}

// pipe returns a blocking pipe, whose mode os.File never changes.
func pipe(t *testing.T) (r, w *os.File) {
	var fds [2]int
	must(t, syscall.Pipe2(fds[:], syscall.O_CLOEXEC))
	return ends(t, fds)
}

// socket is like pipe. Node and ksh connect their children this way.
func socket(t *testing.T) (r, w *os.File) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	return ends(t, fds)
}

func ends(t *testing.T, fds [2]int) (r, w *os.File) {
	r, w = os.NewFile(uintptr(fds[0]), "read end"), os.NewFile(uintptr(fds[1]), "write end")
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

// readable reports whether a read of f would not have to wait.
func readable(f *os.File) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLIN}}, 0)
	return n > 0
}

// full reports whether a write to f would have to wait.
func full(f *os.File) bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLOUT}}, 0)
	return n == 0 && err == nil
}
