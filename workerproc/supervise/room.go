package supervise

import (
	"fmt"
	"sync"
	"syscall"

	"github.com/gomap/gomap/internal/fdio"
	"github.com/gomap/gomap/internal/machine"
)

const (
	// tasksPerWorker is what a worker takes of a limit on processes: up to eight
	// threads of its own, and a pipeline of a few commands.
	tasksPerWorker = 12
	// spareTasks and spareDescriptors are kept for the coordinator's own threads
	// and files.
	spareTasks, spareDescriptors = 16, 16
	// ampleTasks is room for more workers than a run may have.
	ampleTasks = 1 << 16
)

// A room keeps workers from using up the machine's limits. If they did, none
// could fork its command, and any Go process that wanted a thread would crash.
type room struct {
	mu      sync.Mutex
	workers int
	tasks   int // free beside the first worker; 0 until a second is wanted
}

// enter takes a place for a worker. The first always gets one.
func (r *room) enter() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.workers > 0 {
		if r.tasks == 0 {
			r.tasks = max(machine.FreeTasks(ampleTasks), 1)
		}
		if r.workers*tasksPerWorker+spareTasks > r.tasks {
			return fmt.Errorf("the limit on processes is near: %w", syscall.EAGAIN)
		}
	}
	r.workers++
	return nil
}

// spares fails if a worker, other than the first, has taken descriptors up to last
// and so left too few.
func (r *room) spares(last fdio.FD) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.workers > 1 && int(last)+spareDescriptors > machine.Descriptors() {
		return syscall.EMFILE
	}
	return nil
}

func (r *room) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workers--
}
