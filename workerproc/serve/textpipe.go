package serve

import (
	"io"
	"slices"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
)

// A textPipe takes the stderr or the notes of one command after another, where the worker
// must see them. A nil one stands for the worker's own stderr.
type textPipe struct {
	r, w fdio.FD
	to   io.Writer // whose errors are ignored: stderr is never a failure
	buf  []byte
}

func newTextPipe(to io.Writer) (*textPipe, error) {
	r, w, err := fdio.Pipe()
	return &textPipe{r: r, w: w, to: to}, err
}

func (p *textPipe) readEnd() fdio.FD {
	if p == nil {
		return fdio.None
	}
	return p.r
}

func (p *textPipe) writeEnd() fdio.FD {
	if p == nil {
		return fdio.FD(syscall.Stderr)
	}
	return p.w
}

func (p *textPipe) redirect(to io.Writer) {
	if p != nil {
		p.to = to
	}
}

// drain passes on what waits in the pipe.
func (p *textPipe) drain() {
	if p == nil {
		return
	}
	if size := p.r.Pending(); size > 0 {
		p.buf = slices.Grow(p.buf[:0], size)[:size]
		n, _ := p.r.Read(p.buf) // they are there
		_, _ = p.to.Write(p.buf[:n])
	}
}
