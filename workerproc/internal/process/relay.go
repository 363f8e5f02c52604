package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/gomap/gomap/internal/fdio"
)

// longestLine is how much of an unfinished line a Relay holds back.
const longestLine = 1 << 20

// A Relay copies a pipe to a writer, with whole lines in each write.
type Relay struct {
	pipe *os.File
	done chan struct{}
}

// RelayLines starts a Relay, which owns the read end of an os.Pipe. Write
// errors are ignored: stderr is never a failure.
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
	var held []byte
	for room := 512; ; room = min(2*room, fdio.DefaultPipeSize) {
		held = slices.Grow(held, room)
		n, err := r.pipe.Read(held[len(held):cap(held)])
		fresh := len(held)
		held = held[:fresh+n]
		if errors.Is(err, os.ErrDeadlineExceeded) {
			fd := fdio.Of(r.pipe)
			rest, _ := io.ReadAll(io.LimitReader(fd, int64(fd.Pending()))) // they are there to be read
			held = append(held, rest...)
		}
		whole := len(held)
		if err == nil && whole < longestLine {
			whole = wholeLines(held, fresh)
		}
		if whole > 0 {
			_, _ = w.Write(held[:whole])
			held = held[:copy(held, held[whole:])]
		}
		if err != nil {
			return
		}
	}
}

// wholeLines returns the length of the finished lines in text, none of which
// ends before from. A carriage return finishes the line of a progress meter.
func wholeLines(text []byte, from int) int {
	for _, end := range []byte{'\n', '\r'} {
		if i := bytes.LastIndexByte(text[from:], end); i >= 0 {
			return from + i + 1
		}
	}
	return 0
}
