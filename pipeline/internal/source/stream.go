package source

import (
	"os"
	"sync/atomic"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/pipeline/internal/failure"
	"github.com/gomap/gomap/pipeline/internal/span"
)

// A stream reads a pipe, a socket or a terminal, blocking or not. It reads only
// when there is something to read and the input is still open, and it holds the
// file while it uses the descriptor. So once a run is over, its caller's next bytes
// are not taken, nor those of another file that gets the same number.
type stream struct {
	file   *os.File
	closed *atomic.Bool

	waiter   fdio.Waiter
	nap      fdio.Nap
	capacity int  // of a pipe
	grown    bool // capacity is known
	bulk     bool // the last read was not just a few lines
}

func (s *stream) Read(p []byte) (n int, err error) {
	for ready := false; !ready; {
		held := withDescriptor(s.file, func(fd fdio.FD) {
			if !s.grown {
				s.capacity, s.grown = fd.Grow(span.Size), true
			}
			if s.bulk && s.capacity > 0 { // let the small writes of a fast producer gather
				s.nap.WhileFilling(&s.waiter, fd, s.capacity)
			}
			ready = fd.Readable(closeCheck)
			if s.closed.Load() {
				ready, err = true, failure.ErrOver
			} else if ready {
				n, err = fd.Read(p)
			}
			s.bulk = n >= bufferedRun
		})
		if held != nil {
			return 0, held
		}
	}
	return n, err
}

// withDescriptor calls use, unless file is closed, and keeps it open meanwhile.
func withDescriptor(file *os.File, use func(fdio.FD)) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	return conn.Control(func(fd uintptr) { use(fdio.FD(fd)) })
}
