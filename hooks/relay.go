package hooks

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// maxPipe is the most that a pipe holds.
const maxPipe = 1 << 20

// A relay copies a hook's output to a writer that is not a file. Unlike the
// copying of os/exec, it can catch up with a shell that has exited while a
// background process still holds the pipe. A nil *relay has nothing to do.
type relay struct {
	r, w   *os.File
	dst    io.Writer
	copied chan struct{} // closed when the current copy stops
}

// connect sends cmd's stdout and stderr to dst, through a relay if need be.
func connect(cmd *exec.Cmd, dst io.Writer) (*relay, error) {
	if _, isFile := dst.(*os.File); isFile || dst == nil {
		cmd.Stdout, cmd.Stderr = dst, dst
		return nil, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = w, w
	out := &relay{r: r, w: w, dst: dst}
	out.resume()
	return out, nil
}

// flush returns once everything written so far has been passed on. Call it when
// the shell has exited.
func (out *relay) flush() {
	if out == nil {
		return
	}
	_ = out.w.Close()
	out.pause()
	out.resume()
}

// finish relays until the last writer has gone or stop is closed, and then
// releases the pipe.
func (out *relay) finish(stop <-chan struct{}) {
	if out == nil {
		return
	}
	select {
	case <-out.copied:
	case <-stop:
		out.pause()
	}
	_ = out.r.Close()
}

func (out *relay) resume() {
	out.copied = make(chan struct{})
	go func() {
		defer close(out.copied)
		out.copyFrom(out.r)
	}()
}

// pause stops the copy, and passes on what the pipe holds. The limit keeps a
// process that never stops writing from holding it up.
func (out *relay) pause() {
	_ = out.r.SetReadDeadline(time.Unix(1, 0))
	<-out.copied
	_ = out.r.SetReadDeadline(time.Time{})
	if raw, err := out.r.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { out.copyFrom(io.LimitReader(impatient(fd), maxPipe)) })
	}
}

// copyFrom copies until src fails. Output that dst refuses is dropped: it is no
// reason to block or to fail a hook.
func (out *relay) copyFrom(src io.Reader) {
	buf := make([]byte, 4<<10)
	for {
		n, err := src.Read(buf)
		if n > 0 {
			_, _ = out.dst.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

// impatient reads a non-blocking descriptor, and ends where it would have to wait.
type impatient int

func (fd impatient) Read(p []byte) (int, error) {
	if n, _ := syscall.Read(int(fd), p); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}
