package supervise

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
)

// pipes are the coordinator's ends of a local link. They are in Go's poller, so
// that thousands of workers need no thread each.
type pipes struct{ toWorker, fromWorker *os.File }

func (p pipes) Read(b []byte) (int, error)  { return p.fromWorker.Read(b) }
func (p pipes) Write(b []byte) (int, error) { return p.toWorker.Write(b) }

// Lend implements buffer.Lender.
func (p pipes) Lend(b []byte) (done int, err error) {
	if conn, err := p.toWorker.SyscallConn(); err == nil {
		_ = conn.Write(func(link uintptr) (finished bool) {
			for done < len(b) {
				n, err := fdio.Vmsplice(fdio.FD(link), b[done:])
				if n <= 0 {
					return !errors.Is(err, unix.EAGAIN)
				}
				done += n
			}
			return true
		})
	}
	n, err := p.Write(b[done:]) // reports any error, unless only lending failed
	return done + n, err
}

// SpliceTo implements buffer.Splicer.
func (p pipes) SpliceTo(dst fdio.FD, size int) (done int) {
	if conn, err := p.fromWorker.SyscallConn(); err == nil {
		_ = conn.Read(func(link uintptr) (finished bool) {
			for done < size {
				n, err := fdio.FD(link).SpliceTo(dst, size-done)
				if n <= 0 {
					return !errors.Is(err, unix.EAGAIN) || !dst.Writable()
				}
				done += n
			}
			return true
		})
	}
	return done
}

// pipeBudget is the capacity of all pipes of a run: half of what Linux lets a
// user have by default. Past that, the user's new pipes are tiny.
const pipeBudget = 32 << 20

// PipeSize returns how large to make the four pipes of each of so many workers.
func PipeSize(workers int) int {
	size := 1 << 20
	for size > fdio.DefaultPipeSize && 4*workers*size > pipeBudget {
		size /= 2
	}
	return size
}

// SparePipes returns the capacity that so many workers leave for other pipes.
// That is none if descriptors are scarce, since the workers need them more.
func SparePipes(workers int) int {
	if machine.Descriptors() < 1024 {
		return 0
	}
	return max(pipeBudget-4*workers*(1<<20), 0)
}
