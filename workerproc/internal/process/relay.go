package process

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/gomap/gomap/internal/fdio"
)

// A Relay copies a pipe to a writer, with whole lines in each write.
type Relay struct {
	pipe *os.File
	done chan struct{}
}

// RelayLines starts a Relay, which owns the read end of an os.Pipe.
func RelayLines(pipe *os.File, w io.Writer) *Relay {
	r := &Relay{pipe: pipe, done: make(chan struct{})}
	go r.copy(w)
	return r
}

// Finish passes on what is in the pipe and closes it. It does not wait for a
// daemon that holds the other end.
func (r *Relay) Finish() {
	_ = r.pipe.SetReadDeadline(time.Unix(0, 1)) // fails only if the copy is over
	<-r.done
}

func (r *Relay) copy(w io.Writer) {
	defer close(r.done)
	defer ClosePipes(r.pipe)
	lines := Lines{To: w}
	defer lines.Flush()
	for buf := make([]byte, 512); ; { // most workers never need more
		n, err := r.pipe.Read(buf)
		_, _ = lines.Write(buf[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			fd := fdio.Of(r.pipe)
			_, _ = io.CopyN(&lines, fd, int64(fd.Pending())) // they are there to be read
		}
		if err != nil {
			return
		}
		if n == len(buf) && n < fdio.DefaultPipeSize {
			buf = make([]byte, 2*n)
		}
	}
}
