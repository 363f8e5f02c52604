package serve

import (
	"bytes"
	"io"
	"slices"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
)

// A stderrPipe is the stderr of one command after another, where the worker must
// see what they write there. A nil one stands for the worker's own stderr.
type stderrPipe struct {
	r, w fdio.FD
	to   io.Writer // whose errors are ignored: stderr is never a failure
	buf  []byte
}

func newStderrPipe(to io.Writer) (*stderrPipe, error) {
	r, w, err := fdio.Pipe()
	return &stderrPipe{r: r, w: w, to: to}, err
}

func (p *stderrPipe) readEnd() fdio.FD {
	if p == nil {
		return fdio.None
	}
	return p.r
}

func (p *stderrPipe) writeEnd() fdio.FD {
	if p == nil {
		return fdio.FD(syscall.Stderr)
	}
	return p.w
}

func (p *stderrPipe) redirect(to io.Writer) {
	if p != nil {
		p.to = to
	}
}

// drain passes on what waits in the pipe.
func (p *stderrPipe) drain() {
	if p == nil {
		return
	}
	if size := p.r.Pending(); size > 0 {
		p.buf = slices.Grow(p.buf[:0], size)[:size]
		n, _ := p.r.Read(p.buf) // they are there
		_, _ = p.to.Write(p.buf[:n])
	}
}

// A prefixWatcher passes text on, and notes whether a line of it starts with a prefix.
type prefixWatcher struct {
	w      io.Writer
	prefix []byte
	start  []byte // of the current line, no longer than prefix
	seen   bool
}

func (p *prefixWatcher) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		p.start = append(p.start, line[:min(len(line), len(p.prefix)-len(p.start))]...)
		p.seen = p.seen || bytes.Equal(p.start, p.prefix)
		if line[len(line)-1] == '\n' {
			p.start = p.start[:0]
		}
	}
	return p.w.Write(text)
}

// take reports whether the prefix has been seen, and starts afresh.
func (p *prefixWatcher) take() (seen bool) {
	seen, p.seen, p.start = p.seen, false, p.start[:0]
	return seen
}
