package supervise

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
	"github.com/gomap/gomap/workerproc/internal/process"
)

// pipes are the coordinator's ends of a local link. They are in Go's poller, so
// that thousands of workers need no thread each.
type pipes struct{ toWorker, fromWorker *os.File }

func (p pipes) Read(b []byte) (int, error)  { return p.fromWorker.Read(b) }
func (p pipes) Write(b []byte) (int, error) { return p.toWorker.Write(b) }
func (p pipes) close()                      { process.ClosePipes(p.toWorker, p.fromWorker) }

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

// Linux lets a user have pipes of 64 MiB in all, by default. Past that, the user's new
// pipes are tiny.
const (
	largestPipe = 1 << 20
	// wideSlots have the largest pipes at any width. Batches go to the first slot that is
	// free, and a command that is fast enough to need such pipes needs few slots.
	wideSlots = 4
	// inputPipes is for the stdin of all other commands. Their other pipes carry less.
	inputPipes, otherShare = 16 << 20, 4
	// Results wait in pipes of up to mostSpare, as far as allPipes allows, but leastSpare
	// is what the oldest needs to pass without a copy.
	allPipes, mostSpare, leastSpare = 48 << 20, 36 << 20, 4 << 20
)

// PipeSizes returns how large a worker should make its command's stdin, and its other
// three pipes, if it is in the given one (from 0) of so many slots on its machine.
func PipeSizes(slot, slots int) (input, others int) {
	if slot < wideSlots {
		return largestPipe, largestPipe
	}
	for input = largestPipe; input > fdio.DefaultPipeSize && (slots-wideSlots)*input > inputPipes; {
		input /= 2
	}
	return input, max(input/otherShare, fdio.DefaultPipeSize)
}

// SparePipes returns the capacity for results to wait in, while the first of so many slots
// have workers. That is none if descriptors are scarce, since the workers need them more.
func SparePipes(first, slots int) int {
	if machine.Descriptors() < 1024 {
		return 0
	}
	spare := allPipes
	for slot := range first {
		input, others := PipeSizes(slot, slots)
		spare -= input + 3*others
	}
	return min(max(spare, leastSpare), mostSpare)
}
